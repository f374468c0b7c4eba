package sqoop;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A frame being written. One serves all of a session's replies.
 *
 * <p>It fills a plain array, since ByteBuffer's layers of calls are slow until they are compiled, and slow to compile.
 */
final class Reply {
  private static final int HEADER = 2 * Integer.BYTES;
  /**
   * The most that one write passes on, since the JVM copies all of a write to memory outside its heap. It is also the size of a
   * large value. That exceeds a batch of rows, so such a value is sent before the driver moves on and could reuse its array.
   */
  private static final int CHUNK = 256 << 10;

  /** A value that is too large to be worth a copy, and the place in the buffer where it belongs. */
  private static final class LargeValue {
    private final int at;
    private final byte[] bytes;

    LargeValue(int at, byte[] bytes) {
      this.at = at;
      this.bytes = bytes;
    }
  }

  private byte[] buffer = new byte[1024];
  private int used = HEADER;
  private final List<LargeValue> largeValues = new ArrayList<>();
  private int largeBytes;

  void clear() {
    used = HEADER;
    largeValues.clear();
    largeBytes = 0;
  }

  /** Fails if the frame has outgrown what its header can describe. */
  int size() {
    return Math.addExact(used, largeBytes);
  }

  void writeTo(OutputStream out, int session) throws IOException {
    putInt(0, session);
    putInt(Integer.BYTES, size() - HEADER);
    int written = 0;
    for (LargeValue value : largeValues) {
      writeChunks(out, buffer, written, value.at);
      writeChunks(out, value.bytes, 0, value.bytes.length);
      written = value.at;
    }
    writeChunks(out, buffer, written, used);
  }

  private static void writeChunks(OutputStream out, byte[] bytes, int from, int to) throws IOException {
    int at = from;
    while (at < to) {
      int length = Math.min(CHUNK, to - at);
      out.write(bytes, at, length);
      at += length;
    }
  }

  /** Writes a value's first byte, and returns where its content goes. */
  private int begin(int tag, int length) {
    int at = used + 1;
    if (length > buffer.length - at) {
      int end = Math.addExact(at, length);
      buffer = Arrays.copyOf(buffer, Math.max(end, end + end / 2));
    }
    buffer[used] = (byte) tag;
    used = at + length;
    return at;
  }

  private void putInt(int at, int value) {
    byte[] bytes = buffer;
    bytes[at] = (byte) (value >>> 24);
    bytes[at + 1] = (byte) (value >>> 16);
    bytes[at + 2] = (byte) (value >>> 8);
    bytes[at + 3] = (byte) value;
  }

  private void putLong(int at, long value) {
    putInt(at, (int) (value >>> Integer.SIZE));
    putInt(at + Integer.BYTES, (int) value);
  }

  void nothing() {
    begin(Kind.NULL, 0);
  }

  Reply string(String value) {
    return bytes(value == null ? null : value.getBytes(StandardCharsets.UTF_8));
  }

  /** The array must not change until the frame has been written. */
  Reply bytes(byte[] value) {
    if (value == null) {
      nothing();
    } else if (value.length <= Kind.LONGEST_SHORT) {
      int at = begin(Kind.SHORT_BYTES + value.length, value.length);
      System.arraycopy(value, 0, buffer, at, value.length);
    } else if (value.length < CHUNK) {
      int at = begin(Kind.BYTES, Integer.BYTES + value.length);
      putInt(at, value.length);
      System.arraycopy(value, 0, buffer, at + Integer.BYTES, value.length);
    } else {
      putInt(begin(Kind.BYTES, Integer.BYTES), value.length);
      largeValues.add(new LargeValue(used, value));
      largeBytes = Math.addExact(largeBytes, value.length);
    }
    return this;
  }

  /** Writes a short value that is all ASCII. For any other it writes nothing, and returns false. */
  boolean shortAscii(byte[] value) {
    if (value.length > Kind.LONGEST_SHORT) {
      return false;
    }
    int start = used;
    int at = begin(Kind.SHORT_BYTES + value.length, value.length);
    byte[] bytes = buffer;
    int allBits = 0;
    for (int i = 0; i < value.length; i++) {
      bytes[at + i] = value[i];
      allBits |= value[i];
    }
    if (allBits < 0) {
      used = start;
      return false;
    }
    return true;
  }

  Reply integer(long value) {
    putLong(begin(Kind.LONG, Long.BYTES), value);
    return this;
  }

  Reply flag(boolean value) {
    return integer(value ? 1 : 0);
  }

  /** Writes a flag that is not set, and returns its place for raiseFlag. */
  int loweredFlag() {
    flag(false);
    return used - Long.BYTES;
  }

  void raiseFlag(int at) {
    putLong(at, 1);
  }

  void real(double value) {
    putLong(begin(Kind.DOUBLE, Long.BYTES), Double.doubleToRawLongBits(value));
  }

  /** Takes seconds since 1970, on the value's own clock or in UTC. */
  void moment(long seconds, int nanos) {
    int at = begin(Kind.TIMESTAMP, Long.BYTES + Integer.BYTES);
    putLong(at, seconds);
    putInt(at + Long.BYTES, nanos);
  }
}
