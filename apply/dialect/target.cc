#include "apply/dialect/target.h"

#include <fmt/core.h>

#include <utility>

#include "apply/schema/sql_text.h"

namespace binrelay {

Result<std::unique_ptr<Target>> Target::Open(Waiter& waiter, const Endpoint& endpoint,
                                             const std::string& applier) {
  auto target = std::make_unique<Target>(waiter, endpoint);
  TRY_ASSIGN(PinnedSession pinned, PinnedSession::Open(waiter, endpoint));
  target->control_ = std::move(pinned.session);
  ServerFacts& facts = target->facts_ = std::move(pinned.facts);
  TRY(facts.ReadCollations(target->control()));
  TRY_ASSIGN(target->dialect_, DetectDialect(target->control(), facts, applier));

  target->settings_ = target->dialect().Settings();
  target->settings_.try_emplace("sql_require_primary_key", "OFF");
  TRY(SetVariables(target->control(), target->settings_, facts));
  return target;
}

Result<LockOutcome> Target::Lock(const std::string& name) {
  TRY_ASSIGN(LockOutcome outcome, dialect_->Lock(control(), name));
  if (outcome.lease) lease_ = std::make_unique<LeaseKeeper>(endpoint_, *outcome.lease);
  return outcome;
}

// If an error ends a transaction, the statements that were sent behind it must not commit.
Result<std::unique_ptr<ServerSession>> Target::OpenWriter() {
  SessionSettings settings = settings_;
  settings["autocommit"] = "OFF";
  TRY_ASSIGN(PinnedSession pinned, PinnedSession::Open(waiter_, endpoint_, std::move(settings)));
  return std::move(pinned.session);
}

Status Target::Begin(ServerSession& session, bool is_concurrent) const {
  for (const std::string& sql : dialect_->Begin(is_concurrent)) TRY(session.Execute(sql));
  return Status::Ok();
}

// A server reads some of these when it opens a table, so they are set for good and not for a row.
Status Target::Imitate(const SourceDefaults& source) {
  for (const auto& [name, value] : source.others) {
    const Status set = SetVariables(control(), {{name, value}}, facts_);
    if (set.ok()) settings_[name] = value;
    // A target may lack a locale. That matters only to a generated column, which is checked.
    if (set.code() != Status::Code::kServer) TRY(set);
  }
  source_zone_ = source.time_zone;
  if (source_zone_ == "SYSTEM" && source.system_time_zone != facts_.Get("system_time_zone")) {
    source_zone_.clear();
  }
  if (source_zone_.empty() || IsFixedOffset(source_zone_)) return Status::Ok();
  const Result<ResultSet> known = control().Query(fmt::format(
      "SELECT CONVERT_TZ('2020-01-01 00:00:00', '+00:00', {}) AS there", Quoted(source_zone_)));
  if (known.status().code() != Status::Code::kServer) TRY(known.status());
  if (!known.ok() || known->Text(0, "there").empty()) source_zone_.clear();
  return Status::Ok();
}

ErrorClass Target::Classify(const Status& error) const {
  if (error.code() == Status::Code::kServer) return dialect_->Classify(error);
  return error.action() == Status::Action::kStop ? ErrorClass::kPermanent : ErrorClass::kRetryable;
}

}  // namespace binrelay
