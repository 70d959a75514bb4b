#pragma once

#include "apply/dialect/dialect.h"

namespace binrelay {

// The sql_mode for rows. Whatever the source stored is accepted, and nothing is cut to fit.
inline constexpr std::string_view kLenientMode =
    "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";
inline constexpr std::string_view kStrictMode =
    "NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";

// A server to write to: what it is, and a first session on it.
class Target {
 public:
  static Result<std::unique_ptr<Target>> Open(Waiter& waiter, const Endpoint& endpoint,
                                              const std::string& applier);
  Target(Waiter& waiter, Endpoint endpoint) : waiter_(waiter), endpoint_(std::move(endpoint)) {}

  Waiter& waiter() { return waiter_; }
  const Dialect& dialect() const { return *dialect_; }
  // Its variables are those of a session that has been set up.
  const ServerFacts& facts() const { return facts_; }
  // For DDL, the catalogue and the lock.
  ServerSession& control() { return *control_; }

  // A further session, which commits only when told to.
  Result<std::unique_ptr<ServerSession>> OpenWriter();

  // For an error of any code.
  ErrorClass Classify(const Status& error) const;

 private:
  Waiter& waiter_;
  Endpoint endpoint_;
  std::unique_ptr<ServerSession> control_;
  ServerFacts facts_;
  std::unique_ptr<Dialect> dialect_;
  std::string set_up_;
};

}  // namespace binrelay
