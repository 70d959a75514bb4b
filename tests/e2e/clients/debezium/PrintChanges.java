import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * Prints the records of Debezium's connector for CDC_FLAVOR, which begins with a snapshot and keeps
 * its offsets in CDC_FOLDER. See ../cdc_client.h for the settings.
 */
public final class PrintChanges {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Map<String, String> CONNECTORS =
      Map.of("mysql", "io.debezium.connector.mysql.MySqlConnector", "mariadb",
          "io.debezium.connector.mariadb.MariaDbConnector");

  public static void main(String[] arguments) {
    var engine = DebeziumEngine.create(Json.class)
                     .using(settings())
                     .notifying(record -> print(record.value()))
                     .build();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      try {
        engine.close();
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }));
    engine.run();
  }

  private static Properties settings() {
    var settings = new Properties();
    settings.put("name", "test");
    settings.put("topic.prefix", "test");
    settings.put("connector.class", CONNECTORS.get(System.getenv("CDC_FLAVOR")));
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", System.getenv("CDC_PORT"));
    settings.put("database.user", System.getenv("CDC_USER"));
    settings.put("database.password", System.getenv("CDC_PASSWORD"));
    settings.put("database.server.id", System.getenv("CDC_SERVER_ID"));
    settings.put("database.include.list", System.getenv("CDC_DATABASE"));
    settings.put("offset.storage.file.filename", System.getenv("CDC_FOLDER") + "/offsets");
    settings.put("offset.flush.interval.ms", "0");
    settings.put("schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory");
    settings.put("schema.history.internal.file.filename", System.getenv("CDC_FOLDER") + "/schema");
    settings.put("schema.history.internal.store.only.captured.databases.ddl", "true");
    settings.put("converter.schemas.enable", "false");
    settings.put("tombstones.on.delete", "false");
    settings.put("record.processing.threads", "1");
    settings.put("poll.interval.ms", "50");
    // Debezium notices a closed connection only after one or two of these intervals.
    settings.put("connect.keep.alive.interval.ms", "10000");
    settings.put("retriable.restart.connector.wait.ms", "500");
    return settings;
  }

  // Leaves out the times at which Debezium read the record, which differ from run to run.
  private static void print(String value) {
    try {
      var record = (ObjectNode) JSON.readTree(value);
      var source = (ObjectNode) record.get("source");
      var times = List.of("ts_ms", "ts_us", "ts_ns");
      record.remove(times);
      if (!source.path("snapshot").asText().equals("false"))
        source.remove(times);
      System.out.println(record);
    } catch (JsonProcessingException error) {
      throw new UncheckedIOException(error);
    }
  }
}
