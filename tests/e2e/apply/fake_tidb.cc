#include "tests/e2e/apply/fake_tidb.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "protocol/wire/replies.h"
#include "tests/harness/mysql/client.h"
#include "tests/harness/os/socket.h"

namespace binrelay::harness {
namespace {

using Effect = TiDbFault::Effect;
using Reply = std::vector<std::string>;  // Payloads.

struct Closed {};  // Thrown to end a session.

constexpr char kQuery = '\x03';
constexpr std::string_view kDdlLead = "/* binrelay:";
// What TiDB's grammar or its list of collations lacks, or what it accepts and does not carry out.
constexpr auto kRefusedInDdl = std::to_array<std::string_view>(
    {" INVISIBLE", "ALTER VIEW", "ALTER ALGORITHM", "START TRANSACTION", "DEFINER=", "swedish",
     "cp1251 ", "utf16", "utf8mb3", ", ADD ", ", DROP ", ", CHANGE ", " DROP CONSTRAINT ",
     "DEFAULT ('", "DEFAULT (0)", " FULLTEXT ", " SUBPARTITION ", " LINEAR ", "JSON_TABLE("});

// Empty payloads and those of 16 MiB do not occur in these tests.
class Wire {
 public:
  explicit Wire(Socket socket) : socket_(std::move(socket)) {}

  std::string Read() {
    const std::string header = Take(4);
    sequence_ = static_cast<std::uint8_t>(header[3] + 1);
    return Take(ByteReader(header).U32() & 0xffffff);
  }
  void Write(const Reply& payloads) {
    std::string bytes;
    for (const std::string& payload : payloads) {
      const std::size_t size = payload.size();
      ByteWriter(bytes).U8(size & 0xff).U8(size >> 8 & 0xff).U8(size >> 16).U8(sequence_++);
      bytes += payload;
    }
    if (!socket_.Send(bytes)) throw Closed();
  }
  Reply Exchange(const std::string& command) {
    sequence_ = 0;
    Write({command});
    Reply reply = {Read()};
    const bool has_rows = !IsOkPacket(reply[0]) && !IsErrPacket(reply[0]);
    for (int ends = 0; has_rows && ends < 2 && !IsErrPacket(reply.back());) {
      ends += IsEofPacket(reply.emplace_back(Read())) ? 1 : 0;
    }
    return reply;
  }
  void Close() const { socket_.Shutdown(); }

 private:
  std::string Take(std::size_t count) {
    while (unread_.size() < count) {
      const std::string more = socket_.ReceiveSome(std::string::npos);
      if (more.empty()) throw Closed();
      unread_ += more;
    }
    std::string taken = unread_.substr(0, count);
    unread_.erase(0, count);
    return taken;
  }

  Socket socket_;
  std::string unread_;
  std::uint8_t sequence_ = 0;
};

Reply Error(std::uint16_t number, const std::string& message) {
  return {ErrPacket(Status::Server(number, message))};
}

bool Replace(std::string& text, std::string_view from, std::string_view to) {
  const std::size_t at = text.find(from);
  if (at != std::string::npos) text.replace(at, from.size(), to);
  return at != std::string::npos;
}

// What the sessions share.
struct Cluster {
  // Statements on mysql.ddl_jobs, which stands in for TiDB's list. Returns the first cell.
  std::string OnJobs(const std::string& sql) {
    const std::lock_guard lock(mutex);
    std::string cell;
    admin.ForEachRow(sql, [&](const Client::Cells& cells) { cell = cells[0].value_or(""); });
    return cell;
  }
  void AddJob(const std::string& sql, std::string_view state) {
    Execute(fmt::format("INSERT INTO mysql.ddl_jobs (state, query) VALUES ('{}', X'{}')", state,
                        ToHex(sql)));
  }
  void Execute(const std::string& sql) {
    const std::lock_guard lock(mutex);
    admin.Execute(sql);
  }
  bool IsAtLeast(std::string_view release) const { return options.release >= release; }
  std::string Version() const {
    if (options.hides_version) return "8.0.30";
    return (IsAtLeast("v7.4") ? "8.0.11-TiDB-" : "5.7.25-TiDB-") + options.release;
  }

  const FakeTiDb::Options options;
  Client admin;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<TiDbFault> faults;
  std::size_t limit_bytes = 0;
  std::uint16_t limit_error = 0;
  int row_locks = 0;  // How often a session has asked for one.
  int sessions = 0;   // Counted by the acceptor.
  bool is_stopping = false;
};

}  // namespace

class FakeTiDb::Session {
 public:
  Session(Cluster& cluster, Socket client, Socket server)
      : cluster_(cluster),
        client_(std::move(client)),
        server_(std::move(server)),
        thread_([this] { Serve(); }) {}
  ~Session() {
    Close();
    thread_.join();
  }

 private:
  void Serve() {
    try {
      LogIn();
      Run("SET SESSION transaction_isolation = 'READ-COMMITTED'");  // TiDB has no gap locks.
      while (true) {
        const std::string command = client_.Read();
        client_.Write(command[0] == kQuery ? OnQuery(command.substr(1))
                                           : server_.Exchange(command));
      }
    } catch (const Closed&) {
      Close();
    }
  }

  void Close() const {
    client_.Close();
    server_.Close();
  }

  void LogIn() {
    std::string packet = server_.Read();
    client_.Write({packet.replace(1, packet.find('\0') - 1, cluster_.Version())});
    do {
      if (packet != "\x01\x03") server_.Write({client_.Read()});  // That one needs no answer.
      client_.Write({packet = server_.Read()});
    } while (!IsOkPacket(packet));
  }

  Reply Run(const std::string& sql) { return server_.Exchange(kQuery + sql); }

  Reply OnQuery(const std::string& sql) {
    const std::optional<TiDbFault> fault = FaultFor(sql);
    if (!fault) return Answer(sql);
    if (fault->effect == Effect::kError || fault->effect == Effect::kErrorAfter) {
      Answer(fault->effect == Effect::kError ? "ROLLBACK" : sql);
      return Error(fault->error, fault->message);
    }
    if (fault->effect == Effect::kQueueJob) cluster_.AddJob(sql, "queueing");
    if (fault->effect == Effect::kCutAndDelay) CloseAndAwaitRowLock();
    if (fault->effect == Effect::kCutAndDelay || fault->effect == Effect::kCutAfter) Answer(sql);
    throw Closed();
  }

  void CloseAndAwaitRowLock() {
    std::unique_lock lock(cluster_.mutex);
    const int before = cluster_.row_locks;
    client_.Close();
    cluster_.changed.wait(lock,
                          [&] { return cluster_.row_locks > before || cluster_.is_stopping; });
  }

  std::optional<TiDbFault> FaultFor(const std::string& sql) {
    const std::lock_guard lock(cluster_.mutex);
    if (sql.starts_with("BEGIN")) row_bytes_ = 0;
    if (Contains(sql, "`binrelay`.`checkpoint`")) {
      cluster_.row_locks += sql.ends_with("FOR UPDATE") ? 1 : 0;
      cluster_.changed.notify_all();
    } else if (sql.starts_with("INSERT INTO") || sql.starts_with("UPDATE") ||
               sql.starts_with("DELETE")) {
      row_bytes_ += Contains(sql, "`binrelay`.") ? 0 : sql.size();
      if (cluster_.limit_bytes > 0 && row_bytes_ > cluster_.limit_bytes) {
        return TiDbFault{.error = cluster_.limit_error, .message = "Transaction is too large"};
      }
    }
    std::deque<TiDbFault>& faults = cluster_.faults;
    if (faults.empty() || !Contains(sql, faults[0].trigger)) return std::nullopt;
    if (sql == "COMMIT" && row_bytes_ == 0) return std::nullopt;
    TiDbFault fault = faults.front();
    faults.pop_front();
    return fault;
  }

  // TiDB's own statements become MySQL's.
  Reply Answer(std::string sql) {
    if (sql.starts_with(kDdlLead)) return RunJob(sql);
    if (sql.starts_with("SET SESSION ")) return Set(sql);
    if (sql == "SHOW SESSION VARIABLES") return Variables();
    if (sql == "SHOW COLLATION") return Collations();
    if (sql == "SHOW STATUS LIKE 'server_id'") {
      return Run(fmt::format("SELECT '{}' AS Value", server_id_));
    }
    if (sql == "BEGIN PESSIMISTIC") return Run("BEGIN");
    if (!sql.starts_with("SELECT")) return Run(sql);
    if (Contains(sql, "GET_LOCK") && !cluster_.IsAtLeast("v6.1")) {
      return Error(1235, "function GET_LOCK has only noop implementation in tidb now");
    }
    Replace(sql, "tidb_version()", "'Release Version: " + cluster_.options.release + "\\nEdition'");
    if (Contains(sql, "cluster_processlist") && !cluster_.options.has_status_port) {
      return Error(1105, "connection refused");
    }
    Replace(sql, "information_schema.tidb_servers_info",
            "(SELECT 'a' AS ddl_id UNION SELECT 'b') s");
    Replace(sql, "cluster_processlist", "processlist");
    Replace(sql, "tidb_pk_type", "'NONCLUSTERED'");
    Replace(sql, "information_schema.ddl_jobs",
            "mysql.ddl_jobs ORDER BY state = 'queueing' DESC, job_id DESC");
    return Run(sql);
  }

  Reply RunJob(const std::string& sql) {
    for (const std::string_view refused : kRefusedInDdl) {
      if (Contains(sql, refused)) return Error(8200, fmt::format("Unsupported:{}", refused));
    }
    Reply reply = Run(sql);
    // One that finds nothing to do gives a warning, and makes no job.
    const bool did_nothing = Contains(sql, " EXISTS ") && reply[0].at(5) != '\0';
    if (IsOkPacket(reply[0]) && !did_nothing) cluster_.AddJob(sql, "synced");
    return reply;
  }

  // Like an older TiDB, it takes `timestamp` without heeding it.
  Reply Set(std::string sql) {
    if (Contains(sql, "explicit_defaults_for_timestamp")) return Error(1238, "read only variable");
    for (const std::string name : {"tidb_allow_remove_auto_inc", "tidb_txn_mode", "timestamp"}) {
      Replace(sql, " " + name + " = ", " @" + name + " = ");
    }
    Replace(sql, "SET SESSION ", "SET ");
    return Run(sql);
  }

  Reply Variables() {
    Reply reply = Run("SHOW SESSION VARIABLES WHERE Variable_name <> 'version'");
    reply.insert(reply.end() - 1,
                 {EncodeRow({"version", cluster_.Version()}), EncodeRow({"tidb_txn_mode", ""}),
                  EncodeRow({"tidb_allow_remove_auto_inc", "OFF"})});
    return reply;
  }

  Reply Collations() {
    Reply reply = Run(fmt::format("SHOW COLLATION WHERE Id IN (45, 46, 47, 63, 65, 224{})",
                                  cluster_.IsAtLeast("v7.4") ? ", 255, 309" : ""));
    for (const auto& [name, id] : {std::pair("utf8_general_ci", "33"), {"utf8_bin", "83"}}) {
      reply.insert(reply.end() - 1, EncodeRow({name, "utf8", id, "", "Yes", "1", "PAD SPACE"}));
    }
    return reply;
  }

  Cluster& cluster_;
  Wire client_;
  Wire server_;
  const int server_id_ = cluster_.options.has_many_servers ? ++cluster_.sessions : 0;
  std::size_t row_bytes_ = 0;  // In the present transaction.
  std::thread thread_;
};

class FakeTiDb::Impl {
 public:
  Impl(const Endpoint& mysql, Options options)
      : cluster_{std::move(options), Client(mysql)},
        mysql_(mysql),
        listener_(Socket::TryListen(port_.number()).value()) {
    cluster_.Execute("DROP TABLE IF EXISTS mysql.ddl_jobs");
    cluster_.Execute("CREATE TABLE mysql.ddl_jobs (job_id SERIAL, state TEXT, query BLOB)");
    acceptor_ = std::thread([this] {
      while (std::optional<Socket> client = listener_.Accept()) {
        sessions_.emplace_back(cluster_, std::move(*client), Socket::Connect(mysql_.port));
      }
    });
  }

  ~Impl() {
    listener_.Shutdown();
    acceptor_.join();
    const std::lock_guard lock(cluster_.mutex);
    cluster_.is_stopping = true;
    cluster_.changed.notify_all();
  }

  Cluster& cluster() { return cluster_; }
  Endpoint endpoint() const { return {port_.number(), mysql_.user, mysql_.password}; }

 private:
  Cluster cluster_;
  Endpoint mysql_;
  Port port_;
  Socket listener_;
  std::list<Session> sessions_;  // The acceptor's, until it has ended.
  std::thread acceptor_;
};

FakeTiDb::FakeTiDb(const Endpoint& mysql, Options options)
    : impl_(std::make_unique<Impl>(mysql, std::move(options))) {}

FakeTiDb::~FakeTiDb() = default;

std::string FakeTiDb::Url() const { return impl_->endpoint().Url("ssl-mode=DISABLED"); }

void FakeTiDb::Inject(const TiDbFault& fault) {
  const std::lock_guard lock(impl_->cluster().mutex);
  impl_->cluster().faults.push_back(fault);
}

std::size_t FakeTiDb::pending_faults() const {
  const std::lock_guard lock(impl_->cluster().mutex);
  return impl_->cluster().faults.size();
}

void FakeTiDb::LimitTransactions(std::size_t bytes, std::uint16_t error) {
  const std::lock_guard lock(impl_->cluster().mutex);
  impl_->cluster().limit_bytes = bytes;
  impl_->cluster().limit_error = error;
}

void FakeTiDb::EndJob(bool succeeds) {
  Cluster& cluster = impl_->cluster();
  if (succeeds) {
    cluster.Execute(cluster.OnJobs("SELECT query FROM mysql.ddl_jobs WHERE state = 'queueing'"));
  }
  cluster.Execute(fmt::format("UPDATE mysql.ddl_jobs SET state = '{}' WHERE state = 'queueing'",
                              succeeds ? "synced" : "cancelled"));
}

void FakeTiDb::AddOtherJobs(int count) {
  for (int i = 0; i < count; ++i) impl_->cluster().AddJob("CREATE TABLE other (n INT)", "synced");
}

int FakeTiDb::CountJobs(const std::string& text) {
  return std::stoi(impl_->cluster().OnJobs(fmt::format(
      "SELECT COUNT(*) FROM mysql.ddl_jobs WHERE state = 'synced' AND INSTR(query, X'{}')",
      ToHex(text))));
}

}  // namespace binrelay::harness
