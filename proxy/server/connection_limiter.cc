#include "proxy/server/connection_limiter.h"

#include <fmt/core.h>

#include "protocol/wire/server_errors.h"

namespace binrelay {

ConnectionLimiter::Permit::~Permit() {
  const std::lock_guard lock(limiter_.mutex_);
  --limiter_.connections_;
  --limiter_.hosts_.at(host_).connections;
}

Status ConnectionLimiter::Permit::CheckNotBlocked(Instant now) const {
  const std::lock_guard lock(limiter_.mutex_);
  return limiter_.CheckNotBlocked(host_, limiter_.hosts_.at(host_), now);
}

void ConnectionLimiter::Permit::RecordLogin(bool succeeded, Instant now) {
  const std::lock_guard lock(limiter_.mutex_);
  Host& host = limiter_.hosts_.at(host_);
  if (succeeded || now >= host.forget_failures_at) host.failures = 0;
  if (succeeded) return;
  ++host.failures;
  host.forget_failures_at = now + limiter_.limits_.block_time;
}

Result<std::unique_ptr<ConnectionLimiter::Permit>> ConnectionLimiter::Admit(const std::string& host,
                                                                            Instant now) {
  const std::lock_guard lock(mutex_);
  if (now >= next_sweep_) ForgetIdleHosts(now);
  Host& entry = hosts_[host];
  TRY(CheckNotBlocked(host, entry, now));
  if (connections_ >= limits_.max_connections) {
    return Status::Server(er::kTooManyConnections, "Too many connections");
  }
  if (entry.connections >= limits_.max_connections_per_address) {
    return Status::Server(er::kTooManyConnections, "Too many connections from " + host);
  }
  ++connections_;
  ++entry.connections;
  return std::make_unique<Permit>(*this, host);
}

Status ConnectionLimiter::CheckNotBlocked(const std::string& name, const Host& host,
                                          Instant now) const {
  if (host.failures < limits_.max_failed_logins || now >= host.forget_failures_at) {
    return Status::Ok();
  }
  return Status::Server(
      er::kHostBlocked,
      fmt::format("Host '{}' is blocked because of many failed logins; try again in {:.0f} seconds",
                  name, Seconds(host.forget_failures_at - now)));
}

void ConnectionLimiter::ForgetIdleHosts(Instant now) {
  std::erase_if(hosts_, [now](const auto& entry) {
    return entry.second.connections == 0 && now >= entry.second.forget_failures_at;
  });
  next_sweep_ = now + std::chrono::seconds(1);
}

}  // namespace binrelay
