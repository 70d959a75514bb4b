#pragma once

#include "apply/dialect/dialect.h"
#include "apply/server/lease_keeper.h"
#include "apply/server/pinned_session.h"
#include "apply/server/source_defaults.h"

namespace binrelay {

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

  // Takes the dialect's lock for the control session, and keeps it for as long as this lasts.
  Result<LockOutcome> Lock(const std::string& name);

  // A further session, which commits only when told to.
  Result<std::unique_ptr<ServerSession>> OpenWriter();
  // Begins a transaction on one of this target's sessions, as Dialect::Begin() says.
  Status Begin(ServerSession& session, bool is_concurrent = false) const;

  // Makes the control session, and writers that are opened later, compute values as the source
  // does.
  Status Imitate(const SourceDefaults& source);
  // The source's time zone, under a name that the target knows. Empty if there is none.
  const std::string& source_zone() const { return source_zone_; }

  // For an error of any code.
  ErrorClass Classify(const Status& error) const;

 private:
  Waiter& waiter_;
  Endpoint endpoint_;
  std::unique_ptr<LeaseKeeper> lease_;  // Outlasts the session that it is for.
  std::unique_ptr<ServerSession> control_;
  ServerFacts facts_;
  std::unique_ptr<Dialect> dialect_;
  SessionSettings settings_;  // Besides those of any pinned session.
  std::string source_zone_;
};

}  // namespace binrelay
