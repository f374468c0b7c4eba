package sqoop;

import java.lang.reflect.Method;
import java.sql.ResultSetMetaData;

/** Knows where getBytes gives the very bytes that getString would decode. JDBC promises no such thing. */
final class RawText {
  private static final String POSTGRES_METADATA = "org.postgresql.jdbc.PgResultSetMetaData";
  private static final Integer POSTGRES_TEXT_FORMAT = 0;

  private RawText() {
  }

  /** Marks such columns, counting from 1. They are those that PostgreSQL's own driver has received as text. */
  static boolean[] find(ResultSetMetaData columns, int count) {
    boolean[] isRaw = new boolean[count + 1];
    if (!columns.getClass().getName().equals(POSTGRES_METADATA)) {
      return isRaw;
    }
    Failures.ignore(() -> {
      Method getFormat = columns.getClass().getMethod("getFormat", int.class);
      for (int i = 1; i <= count; i++) {
        isRaw[i] = POSTGRES_TEXT_FORMAT.equals(getFormat.invoke(columns, i));
      }
    });
    return isRaw;
  }
}
