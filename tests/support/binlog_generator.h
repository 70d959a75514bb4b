#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "protocol/binlog/position.h"
#include "tests/support/event_drafts.h"
#include "tests/support/random.h"
#include "tests/support/transaction_shapes.h"

namespace binrelay::test {

struct BinlogOptions {
  Flavor flavor = Flavor::kMySql;
  std::uint32_t server_id = 1;  // Decides the UUID too.
  bool checksummed = true;
  bool gtids = true;             // MariaDB always has them.
  bool several_origins = false;  // Other servers' transactions, and for MariaDB other domains.
  bool tags = false;             // MySQL 8.3 and later.
  bool commit_times = true;      // MySQL 8.0 and later.
  bool inner_log_pos = true;     // MariaDB 11.4 writes 0 inside transactions.
  std::size_t large_bytes = 4096;
  std::vector<Gtid> previous;  // Executed before the first file, in order.

  // Any flavor and settings that a server can have.
  static BinlogOptions Draw(Random& random);
};

Uuid UuidOfServer(std::uint32_t server_id);

// What the generator meant to write, to hold against what the product makes of the bytes.
struct GeneratedTransaction {
  Shape shape{};
  std::optional<Gtid> gtid;
  WallTime time;  // Mostly, but not always, later than the one before.
  std::string prepares_xid;
  std::string decides_xid;
  std::size_t file = 0;  // An index into files().
  FilePos start;
  std::string bytes;

  FilePos end() const { return start + bytes.size(); }
};

struct GeneratedFile {
  std::string name;
  bool checksummed = false;
  std::string head;   // From Format_description to Previous_gtids or Gtid_list.
  std::string bytes;  // From the magic on, as a dump gives them: the in-use flag is clear.

  FilePos end() const { return {bytes.size()}; }
  // The events from `from`, which is the edge of one. Valid until the file grows.
  std::vector<Event> Events(FilePos from = kFirstEventPos) const;
};

// The binlogs of one imagined server, starting with an empty binlog.000001. A copy goes on
// independently, as a restored backup does. References to files and transactions stay valid.
class BinlogGenerator {
 public:
  BinlogGenerator(std::uint64_t seed, BinlogOptions options);

  // `gtids` may be changed at any time, and `checksummed` applies from the next file.
  BinlogOptions& options() { return options_; }
  const std::deque<GeneratedFile>& files() const { return files_; }
  const std::deque<GeneratedTransaction>& transactions() const { return transactions_; }

  // An XA decision with nothing to decide is preceded by its XA PREPARE.
  void Add(Shape shape);
  // Any shapes, half of them plain rows; for MariaDB with checkpoints between some.
  void AddRandom(std::size_t count = 1);
  // Logs another generator's transaction as a replica does. Both must agree on checksums.
  void Replicate(const GeneratedTransaction& transaction);

  void PassTime(Duration duration) { clock_ += duration; }

  // Three ways to end a file and begin the next: with Rotate, with Stop, and with neither. MariaDB
  // crashes inside a transaction, and leaves its first events behind.
  void Rotate();
  void Restart();
  void Crash();

 private:
  void BeginFile(bool after_start);
  Gtid DrawGtid();
  void Record(GeneratedTransaction transaction);
  void Remember(const Gtid& gtid);
  WallTime DrawTime();
  Draft DraftBegin(const GeneratedTransaction& transaction, const XaName& xa, const Drafts& rest);
  void Write(GeneratedTransaction& transaction, const Drafts& drafts, std::uint32_t server_id);
  void WriteBetween(const Draft& draft);
  bool is_mysql() const { return options_.flavor == Flavor::kMySql; }

  Random random_;
  BinlogOptions options_;
  std::deque<GeneratedFile> files_;
  std::deque<GeneratedTransaction> transactions_;
  GtidNumbers executed_;
  std::vector<Gtid> latest_;  // Of each origin, the most recent last.
  std::vector<XaName> prepared_;
  WallTime clock_{std::chrono::seconds(1'700'000'000)};
};

}  // namespace binrelay::test
