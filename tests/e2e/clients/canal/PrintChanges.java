import com.alibaba.otter.canal.common.AbstractCanalLifeCycle;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser;
import com.alibaba.otter.canal.parse.index.MemoryLogPositionManager;
import com.alibaba.otter.canal.parse.support.AuthenticationInfo;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.position.EntryPosition;
import com.alibaba.otter.canal.sink.CanalEventSink;
import com.alibaba.otter.canal.sink.exception.CanalSinkException;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.TextFormat;
import java.net.InetSocketAddress;
import java.util.List;

/** Prints the changes that Canal's parser delivers. See ../cdc_client.h for the settings. */
public final class PrintChanges
    extends AbstractCanalLifeCycle implements CanalEventSink<List<CanalEntry.Entry>> {
  private PrintChanges() {}

  @SuppressWarnings("unchecked") // MysqlEventParser extends a raw type.
  public static void main(String[] arguments) throws InterruptedException {
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("CDC_PORT")));
    var start =
        new EntryPosition(System.getenv("CDC_FILE"), Long.valueOf(System.getenv("CDC_POSITION")));
    start.setGtid(System.getenv("CDC_GTID_SET"));
    var positions = new MemoryLogPositionManager();
    positions.start();
    var parser = new MysqlEventParser();
    parser.setDestination("test");
    parser.setSlaveId(Long.parseLong(System.getenv("CDC_SERVER_ID")));
    parser.setMasterInfo(
        new AuthenticationInfo(address, System.getenv("CDC_USER"), System.getenv("CDC_PASSWORD")));
    parser.setMasterPosition(start);
    parser.setIsGTIDMode(start.getGtid() != null);
    parser.setParallel(false);
    parser.setLogPositionManager(positions);
    parser.setEventSink(new PrintChanges());
    parser.start();
    Thread.currentThread().join();
  }

  @Override
  public boolean sink(List<CanalEntry.Entry> entries, InetSocketAddress from, String destination) {
    for (var entry : entries) {
      var header = entry.getHeader();
      if (entry.getEntryType() != CanalEntry.EntryType.ROWDATA
          || !header.getSchemaName().equals(System.getenv("CDC_DATABASE"))) {
        continue;
      }
      try {
        var change = CanalEntry.RowChange.parseFrom(entry.getStoreValue());
        String place = header.getLogfileName() + ":" + header.getLogfileOffset() + " ";
        if (change.getIsDdl())
          System.out.println(place + change.getSql());
        for (var row : change.getRowDatasList()) {
          System.out.println(
              place + change.getEventType() + " " + TextFormat.shortDebugString(row));
        }
      } catch (InvalidProtocolBufferException error) {
        throw new CanalSinkException(error);
      }
    }
    return true;
  }

  @Override
  public void interrupt() {}
}
