import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.Properties;
import java.util.logging.Logger;

/** Wraps another driver, under jdbc:padding:, with two habits of DB2's. It pads the schema's name, and passes times through the local zone. */
public final class PaddingDriver implements Driver {
  private static final String PREFIX = "jdbc:padding:";

  @Override
  public Connection connect(String url, Properties info) throws SQLException {
    return acceptsURL(url) ? (Connection) wrap(Connection.class, DriverManager.getConnection("jdbc:" + url.substring(PREFIX.length()), info)) : null;
  }

  private static Object wrap(Class<?> type, Object real) {
    InvocationHandler handler = (proxy, method, arguments) -> call(real, method, arguments);
    return Proxy.newProxyInstance(PaddingDriver.class.getClassLoader(), new Class<?>[] {type}, handler);
  }

  private static Object call(Object real, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("setObject") && arguments[1] instanceof LocalDateTime) {
      arguments[1] = throughLocalZone(arguments[1]);
    }
    Object result;
    try {
      result = method.invoke(real, arguments);
    } catch (InvocationTargetException failure) {
      throw failure.getCause();
    }
    if (method.getName().equals("getSchema")) {
      return String.format("%-8s", result);
    }
    if (result instanceof LocalDateTime) {
      return throughLocalZone(result);
    }
    boolean isWrapped = result != null && method.getReturnType().getName().matches("java\\.sql\\.(\\w*Statement|ResultSet)");
    return isWrapped ? wrap(method.getReturnType(), result) : result;
  }

  private static LocalDateTime throughLocalZone(Object time) {
    return Timestamp.valueOf((LocalDateTime) time).toLocalDateTime();
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.startsWith(PREFIX);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
