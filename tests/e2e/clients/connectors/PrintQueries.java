import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Prints what Connector/J reads, and prints it again each time that the driver has reconnected.
 * See ../cdc_client.h for the settings.
 */
public final class PrintQueries {
  public static void main(String[] arguments) throws Exception {
    String url = "jdbc:mysql://127.0.0.1:" + System.getenv("CDC_PORT") + "/"
        + System.getenv("CDC_DATABASE") + "?useServerPrepStmts=true&useCursorFetch=true"
        + "&autoReconnect=true&maxReconnects=120&initialTimeout=1";
    try (var connection = DriverManager.getConnection(
             url, System.getenv("CDC_USER"), System.getenv("CDC_PASSWORD"))) {
      while (true) {
        printSession(connection);
        printTable(connection);
        System.out.println("done");
        while (answers(connection)) Thread.sleep(100);
      }
    }
  }

  private static boolean answers(Connection connection) {
    try (var statement = connection.createStatement()) {
      return statement.execute("SELECT 1");
    } catch (SQLException error) {
      return false;
    }
  }

  // The relay answers all of this itself.
  private static void printSession(Connection connection) throws SQLException {
    try (var statement = connection.createStatement()) {
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      print(statement.executeQuery("SELECT VERSION(), DATABASE(), @@character_set_results"));
      print(statement.executeQuery("SHOW BINARY LOGS"));
      System.out.println(connection.getTransactionIsolation() + " " + connection.isReadOnly());
    }
  }

  private static void printTable(Connection connection) {
    try (var select = connection.prepareStatement("SELECT * FROM items WHERE id > ?")) {
      select.setInt(1, 0);
      select.setFetchSize(1);
      print(select.executeQuery());
      print(connection.getMetaData().getPrimaryKeys(connection.getCatalog(), null, "items"));
    } catch (SQLException error) {
      System.out.println("error " + error.getErrorCode());
    }
  }

  private static void print(ResultSet rows) throws SQLException {
    var columns = rows.getMetaData();
    while (rows.next()) {
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        System.out.print(columns.getColumnLabel(i) + "=" + rows.getString(i) + " ");
      }
      System.out.println();
    }
  }
}
