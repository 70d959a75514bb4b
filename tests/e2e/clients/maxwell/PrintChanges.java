import com.zendesk.maxwell.Maxwell;
import com.zendesk.maxwell.MaxwellConfig;

/**
 * Runs Maxwell with its stdout producer. Maxwell reads the binlog from CDC_PORT, and keeps its own
 * database on the primary. See ../cdc_client.h for the settings.
 */
public final class PrintChanges {
  public static void main(String[] arguments) throws Exception {
    String user = System.getenv("CDC_USER");
    String password = System.getenv("CDC_PASSWORD");
    String primary = System.getenv("CDC_PRIMARY_PORT");
    String id = System.getenv("CDC_SERVER_ID");
    String[] options = {"--host=127.0.0.1", "--port=" + primary, "--user=root",
        "--schema_host=127.0.0.1", "--schema_port=" + primary, "--schema_user=" + user,
        "--schema_password=" + password, "--replication_host=127.0.0.1",
        "--replication_port=" + System.getenv("CDC_PORT"), "--replication_user=" + user,
        "--replication_password=" + password, "--replica_server_id=" + id,
        "--schema_database=maxwell" + id, "--producer=stdout", "--bootstrapper=none",
        "--output_binlog_position=true", "--gtid_mode=" + (System.getenv("CDC_GTID_SET") != null),
        "--filter=exclude: *.*, include: " + System.getenv("CDC_DATABASE") + ".*"};
    new Maxwell(new MaxwellConfig(options)).run();
    System.exit(1); // Maxwell ends only on an error, such as the loss of its connection.
  }
}
