#include "apply/dialect/target.h"

namespace binrelay {
namespace {

SessionSettings CommonSettings() {
  return {{"autocommit", "ON"},
          {"character_set_client", "utf8mb4"},
          {"character_set_results", "utf8mb4"},
          {"collation_connection", "utf8mb4_bin"},
          {"foreign_key_checks", "ON"},
          {"max_execution_time", "0"},
          {"max_statement_time", "0"},
          {"sql_auto_is_null", "OFF"},
          {"sql_mode", std::string(kStrictMode)},
          {"sql_require_primary_key", "OFF"},
          {"sql_safe_updates", "OFF"},
          {"time_zone", "+00:00"},
          {"unique_checks", "ON"},
          {"wait_timeout", "30"}};
}

}  // namespace

Result<std::unique_ptr<Target>> Target::Open(Waiter& waiter, const Endpoint& endpoint,
                                             const std::string& applier) {
  auto target = std::make_unique<Target>(waiter, endpoint);
  TRY_ASSIGN(target->control_, ServerSession::Open(waiter, endpoint));
  ServerFacts& facts = target->facts_;
  TRY_ASSIGN(facts, ServerFacts::Read(target->control()));
  TRY_ASSIGN(target->dialect_, DetectDialect(target->control(), facts, applier));

  SessionSettings settings = target->dialect().Settings();
  settings.merge(CommonSettings());
  target->set_up_ = SetStatement(settings, facts);
  if (!target->set_up_.empty()) TRY(target->control().Execute(target->set_up_).In(target->set_up_));
  for (const auto& [name, value] : settings) {
    if (facts.variables.contains(name)) facts.variables[name] = value;
  }
  return target;
}

// If an error ends a transaction, the statements that were sent behind it must not commit.
Result<std::unique_ptr<ServerSession>> Target::OpenWriter() {
  TRY_ASSIGN(auto session, ServerSession::Open(waiter_, endpoint_));
  if (!set_up_.empty()) TRY(session->Execute(set_up_));
  TRY(session->Execute("SET autocommit = 0"));
  return session;
}

ErrorClass Target::Classify(const Status& error) const {
  if (error.code() == Status::Code::kServer) return dialect_->Classify(error);
  return error.action() == Status::Action::kStop ? ErrorClass::kPermanent : ErrorClass::kRetryable;
}

}  // namespace binrelay
