#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/status.h"
#include "base/time.h"

namespace binrelay {

struct Limits {
  std::size_t max_connections = 4096;
  std::size_t max_connections_per_address = 4096;
  std::size_t max_failed_logins = 100;  // In a row, from one address.
  Duration block_time = std::chrono::minutes(1);
  Duration login_timeout = std::chrono::seconds(10);
};

// Counts connections and failed logins, for all listeners. Thread-safe.
class ConnectionLimiter {
 public:
  // One admitted connection, which counts while this lives.
  class Permit {
   public:
    Permit(ConnectionLimiter& limiter, std::string host)
        : limiter_(limiter), host_(std::move(host)) {}
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit();

    // Fails if the address has been blocked since it was admitted.
    Status CheckNotBlocked(Instant now) const;
    void RecordLogin(bool succeeded, Instant now);

   private:
    ConnectionLimiter& limiter_;
    std::string host_;
  };

  explicit ConnectionLimiter(const Limits& limits) : limits_(limits) {}

  const Limits& limits() const { return limits_; }
  // Fails with MySQL's error for too many connections or a blocked host.
  Result<std::unique_ptr<Permit>> Admit(const std::string& host, Instant now);

 private:
  struct Host {
    std::size_t connections = 0;
    std::size_t failures = 0;
    Instant forget_failures_at;
  };

  Status CheckNotBlocked(const std::string& name, const Host& host, Instant now) const;
  void ForgetIdleHosts(Instant now);

  const Limits limits_;
  std::mutex mutex_;
  std::size_t connections_ = 0;
  std::map<std::string, Host> hosts_;
  Instant next_sweep_;
};

}  // namespace binrelay
