#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/harness/mysql/binlog_status.h"
#include "tests/harness/mysql/endpoint.h"
#include "tests/harness/os/daemon.h"
#include "tests/harness/os/files.h"
#include "tests/harness/os/socket.h"

namespace binrelay::harness {

class Server;

// The harness chooses the data folder and the ports. If either piece of TOML is given, the relay
// gets those and the source from a configuration file, and otherwise from flags.
struct RelayOptions {
  std::string source;  // A URL.
  Arguments flags;
  std::string toml;         // Top-level keys, then tables such as [tls] and [[account]].
  std::string source_toml;  // More keys of the [[source]], then any further sources.
  Arguments environment;
};

// One source's part of GET /status.
struct RelayStatus {
  struct Consumer {
    std::uint32_t server_id = 0;
    BinlogStatus sent;
  };

  // All empty without a target.
  struct Applier {
    std::string state;
    std::string error;
    std::string error_code;
    std::string server;
    std::optional<double> lag_seconds;
    BinlogStatus applied;
    std::map<std::string, std::uint64_t> skipped;
    std::string copy_phase;                        // Empty unless tables are in copy.
    std::map<std::string, std::uint64_t> in_copy;  // The rows so far, by table.
  };

  std::string name;
  std::string state;
  std::string error;  // Empty for null.
  std::string semi_sync;
  BinlogStatus stored;
  BinlogStatus durable;
  std::vector<Consumer> replicas;
  Applier applier;
};

RelayStatus ParseRelayStatus(const std::string& text, std::size_t source = 0);

// Runs binrelay with `arguments` to its end.
Outcome RunBinrelay(const Arguments& arguments);

// A running `binrelay serve`.
class Relay {
 public:
  // Returns once the relay listens, which may be before it has reached its source.
  explicit Relay(RelayOptions options);
  // Follows `source` with default settings.
  explicit Relay(const Endpoint& source) : Relay(RelayOptions{.source = source.Url()}) {}
  // Calls Stop(), so that a crash or a sanitizer's report fails the test.
  ~Relay();

  // Sends SIGTERM, and fails the test unless the exit status is 0.
  void Stop();
  void Kill();
  // Starts again on the same folder and ports, with options() as they are now.
  void Start();
  RelayOptions& options() { return options_; }

  int port() const { return port_.number(); }
  Endpoint endpoint() const { return {.port = port()}; }
  std::string http_address() const { return http_port_.address(); }
  std::string data_dir() const { return dir_ / "data"; }
  // The stored form of a binlog file. They are numbered from 1.
  std::string SegmentPath(int number, const std::string& source = "default") const;
  Process& process() { return daemon_.process(); }
  std::string Log() const { return daemon_.Log(); }

  // The body of a page, which must come with status 200.
  std::string HttpGet(const std::string& path) const;
  RelayStatus Status(std::size_t source = 0) const;

  // Each returns the status that ended the wait, and throws at once if the relay dies.
  RelayStatus WaitForStatus(const std::string& what,
                            const std::function<bool(const RelayStatus&)>& done);
  RelayStatus WaitForState(const std::string& state);
  // Until `stored` and `durable` both equal the end of the binlog of `source`.
  RelayStatus WaitUntilCaughtUp(Server& source);

  // Runs a command that takes --data-dir, such as verify, on this relay's folder.
  Outcome Run(const std::string& command, const Arguments& arguments = {}) const;

 private:
  Arguments Configure() const;

  RelayOptions options_;
  TempDir dir_;
  Port port_;
  Port http_port_;
  Daemon daemon_;
};

}  // namespace binrelay::harness
