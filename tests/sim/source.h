#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "net/channel.h"
#include "protocol/wire/replies.h"
#include "tests/sim/stage.h"

namespace binrelay::test {

enum class GtidMode { kOff, kOffPermissive, kOnPermissive, kOn };

std::string_view NameOf(GtidMode mode);

// A MySQL or MariaDB server, as far as a relay can tell.
class Source {
 public:
  struct Settings {
    BinlogOptions binlog;
    bool may_ask_status = true;  // Whether the account has REPLICATION CLIENT.
    bool semi_sync = false;
    bool read_only = false;
    std::optional<std::uint32_t> replicates_from;  // A server id.
  };

  // One client's connection.
  struct Session {
    Session(Scheduler& scheduler, std::unique_ptr<Transport> transport)
        : channel(scheduler, std::move(transport), kMaxPayloadBytes) {}

    Channel channel;
    std::string assignments;             // The text of its SET statements.
    std::optional<std::size_t> reading;  // The file that its blocking dump is in.
    bool is_replaced = false;
    Task<Status> task;
  };

  // Told that the transaction with this index is safe with the relay.
  using OnAcknowledged = std::function<void(const History&, std::size_t)>;

  Source(Stage& stage, const std::string& name, const Settings& settings,
         OnAcknowledged on_acknowledged);

  SimNetwork::Host& host() { return host_; }
  Settings& settings() { return settings_; }
  History& history() const { return *history_; }
  bool is_mysql() const { return settings_.binlog.flavor == Flavor::kMySql; }
  GtidMode gtid_mode() const { return gtid_mode_; }
  std::size_t first_file() const { return first_file_; }
  bool has_waiting_commits() const { return acknowledged_ < history_->size(); }
  // Whether its gtid_mode forbids it to send this transaction.
  bool Withholds(bool is_anonymous) const;

  void Commit(std::size_t count);
  void Rotate();
  void ToggleChecksums();
  void SetGtidMode(GtidMode mode);
  // Keeps `file` and those after it, and any that a dump is reading.
  void PurgeTo(std::size_t file);
  // Running dumps are not told, as after RESET BINARY LOGS.
  void Replace(History history);

  // Each of the two ends the file, and leaves the server down.
  void ShutDown();
  void Crash();
  void Start();

 private:
  friend class SourceDump;

  void Stop();
  void WakeDumps();

  // In source_session.cc.
  Task<Status> Serve(Session& session);
  Task<Status> LogIn(Channel& channel);
  Task<Status> Dump(Session& session, Bytes command);
  Result<ResultSet> Answer(Session& session, std::string_view sql) const;
  ResultSet Variables() const;
  Result<ResultSet> FirstEvents(std::string_view sql) const;
  std::string Version() const;

  Stage& stage_;
  SimNetwork::Host host_;
  Settings settings_;
  OnAcknowledged on_acknowledged_;
  History* history_;
  Instant replaced_at_;
  GtidMode gtid_mode_;
  std::size_t first_file_ = 0;
  std::size_t acknowledged_ = 0;  // A count of transactions.
  // The history that the last dump read, unless that dump used semi-sync.
  const History* last_proof_ = nullptr;
  std::list<Session> sessions_;
};

// The value that a session's SET statements gave to a user variable, without quotes.
std::optional<std::string_view> UserVariable(const Source::Session& session, std::string_view name);

}  // namespace binrelay::test
