import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import java.util.Arrays;

/** Prints what mysql-binlog-connector-java decodes. See ../cdc_client.h for the settings. */
public final class PrintEvents {
  public static void main(String[] arguments) throws Exception {
    var client = new BinaryLogClient("127.0.0.1", Integer.parseInt(System.getenv("CDC_PORT")),
        System.getenv("CDC_USER"), System.getenv("CDC_PASSWORD"));
    client.setServerId(Long.parseLong(System.getenv("CDC_SERVER_ID")));
    if (System.getenv("CDC_GTID_SET") != null) {
      client.setGtidSet(System.getenv("CDC_GTID_SET"));
    } else {
      client.setBinlogFilename(System.getenv("CDC_FILE"));
      client.setBinlogPosition(Long.parseLong(System.getenv("CDC_POSITION")));
    }
    client.setKeepAlive(false);
    client.registerEventListener(event -> print(client.getBinlogFilename(), event));
    while (true) {
      try {
        client.connect(); // Returns when the connection ends. The client keeps its place.
      } catch (java.io.IOException error) {
        System.err.println(error);
      }
      Thread.sleep(200);
    }
  }

  private static void print(String file, Event event) {
    EventHeaderV4 header = event.getHeader();
    String place = file + ":" + header.getNextPosition() + " " + header.getEventType() + " ";
    Object data = event.getData();
    if (data instanceof QueryEventData query && !query.getSql().equals("BEGIN")) {
      System.out.println(place + query.getSql());
    } else if (data instanceof WriteRowsEventData rows) {
      rows.getRows().forEach(row -> System.out.println(place + Arrays.deepToString(row)));
    } else if (data instanceof DeleteRowsEventData rows) {
      rows.getRows().forEach(row -> System.out.println(place + Arrays.deepToString(row)));
    } else if (data instanceof UpdateRowsEventData rows) {
      for (var row : rows.getRows()) {
        System.out.println(
            place + Arrays.deepToString(new Object[] {row.getKey(), row.getValue()}));
      }
    }
  }
}
