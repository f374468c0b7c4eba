package sqoop;

/** The letters that say how a column is read or bound, and how a value is sent. The file wire.go has the same. */
final class Kind {
  static final byte NULL = 'N';
  static final byte STRING = 's';
  static final byte RAW_TEXT = 'r';
  static final byte NATIONAL = 'u';
  static final byte BYTES = 'x';
  static final byte DECIMAL = 'n';
  static final byte LONG = 'i';
  static final byte BOOLEAN = 'b';
  static final byte FLOAT = 'f';
  static final byte DOUBLE = 'd';
  static final byte DATE = 'D';
  static final byte TIME = 'T';
  static final byte TIMESTAMP = 'S';
  static final byte INSTANT = 'Z';

  /** A reply's short string of bytes has no letter. It starts with one byte, which is SHORT_BYTES plus its length. */
  static final int SHORT_BYTES = 0x80;
  static final int LONGEST_SHORT = 0x7f;

  private Kind() {
  }
}
