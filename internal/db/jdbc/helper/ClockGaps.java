package sqoop;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/** Guards against a driver that passes a time through the local zone, which moves one that the local clock skipped. */
final class ClockGaps {
  private final ZoneRules rules = ZoneId.systemDefault().getRules();
  private final boolean hasGaps = !rules.isFixedOffset();

  boolean isSkipped(LocalDateTime wall) {
    return hasGaps && rules.getValidOffsets(wall).isEmpty();
  }

  /** Returns the stored time. If the one that was read may have been moved, the driver is asked again in two other ways. */
  LocalDateTime confirm(LocalDateTime read, ResultSet rows, int column, OldTimes oldTimes) throws SQLException {
    if (!hasGaps || isSkipped(read)) {
      return read;
    }
    ZoneOffset offset = rules.getOffset(read);
    ZoneOffsetTransition change = rules.previousTransition(read.toInstant(offset).plusNanos(1));
    if (change == null || !change.isGap() || !read.isBefore(change.getDateTimeAfter().plus(change.getDuration()))) {
      return read;
    }
    LocalDateTime skipped = read.minus(change.getDuration());
    String digits = String.valueOf(rows.getString(column)).replaceAll("\\D", "");
    boolean wasMoved = digits.startsWith(skipped.withSecond(0).withNano(0).toString().replaceAll("\\D", ""))
        || skipped.equals(oldTimes.read(rows, Kind.TIMESTAMP, column));
    return wasMoved ? skipped : read;
  }
}
