package sqoop;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Gives a request's values to a statement. */
final class Binder {
  private final OldTimes oldTimes = new OldTimes();
  private final ClockGaps gaps = new ClockGaps();
  private boolean isOld;

  /** A null is followed by the kind that it stands for. */
  void bind(PreparedStatement statement, int parameter, Request values) throws SQLException {
    byte kind = values.kind();
    switch (kind) {
      case Kind.NULL:
        bindNull(statement, parameter, values.kind());
        break;
      case Kind.STRING:
        statement.setString(parameter, values.stringContent());
        break;
      case Kind.NATIONAL:
        statement.setNString(parameter, values.stringContent());
        break;
      case Kind.BYTES:
        statement.setBytes(parameter, values.bytesContent());
        break;
      case Kind.DECIMAL:
        statement.setBigDecimal(parameter, new BigDecimal(values.stringContent()));
        break;
      case Kind.LONG:
        statement.setLong(parameter, values.longContent());
        break;
      case Kind.BOOLEAN:
        statement.setBoolean(parameter, values.longContent() != 0);
        break;
      case Kind.FLOAT:
        statement.setFloat(parameter, (float) Double.longBitsToDouble(values.longContent()));
        break;
      case Kind.DOUBLE:
        statement.setDouble(parameter, Double.longBitsToDouble(values.longContent()));
        break;
      default:
        bindMoment(statement, parameter, kind, LocalDateTime.ofEpochSecond(values.longContent(), (int) values.longContent(), ZoneOffset.UTC));
    }
  }

  private static void bindNull(PreparedStatement statement, int parameter, byte kind) throws SQLException {
    switch (kind) {
      case Kind.STRING:
        statement.setString(parameter, null);
        break;
      case Kind.NATIONAL:
        statement.setNString(parameter, null);
        break;
      case Kind.BYTES:
        statement.setBytes(parameter, null);
        break;
      case Kind.BOOLEAN:
        statement.setNull(parameter, Types.BOOLEAN);
        break;
      case Kind.DATE:
        statement.setNull(parameter, Types.DATE);
        break;
      case Kind.TIME:
        statement.setNull(parameter, Types.TIME);
        break;
      case Kind.TIMESTAMP:
      case Kind.INSTANT:
        statement.setNull(parameter, Types.TIMESTAMP);
        break;
      default:
        statement.setNull(parameter, kind == Kind.LONG ? Types.BIGINT : kind == Kind.DECIMAL ? Types.DECIMAL : Types.DOUBLE);
    }
  }

  private void bindMoment(PreparedStatement statement, int parameter, byte kind, LocalDateTime wall) throws SQLException {
    // A calendar in UTC is the one way that JDBC promises for a time that the local clock skipped.
    boolean needsCalendar = kind == Kind.TIMESTAMP && gaps.isSkipped(wall);
    if (!isOld && !needsCalendar) {
      try {
        statement.setObject(parameter, kind == Kind.DATE ? wall.toLocalDate() : kind == Kind.TIME ? wall.toLocalTime()
            : kind == Kind.TIMESTAMP ? wall : wall.atOffset(ZoneOffset.UTC));
      } catch (SQLException beforeJava8) {
        isOld = true;
      }
    }
    if (isOld || needsCalendar) {
      oldTimes.bind(statement, parameter, kind, wall);
    }
  }
}
