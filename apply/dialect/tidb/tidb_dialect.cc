#include "apply/dialect/tidb/tidb_dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "apply/dialect/mysql_dialect.h"
#include "apply/dialect/plan/planner.h"
#include "apply/dialect/tidb/alter_table.h"
#include "apply/dialect/tidb/ddl_jobs.h"
#include "apply/dialect/tidb/lease.h"
#include "apply/dialect/tidb/session_lock.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Whether a failed COMMIT took effect need not be told from its error: the checkpoint says.
// clang-format off
constexpr auto kRetryableErrors = std::to_array<std::uint16_t>({
    8002, 8005, 8022, 8229, 9007,        // Conflicts, and locks that ran out.
    8027, 8028, 8245,                    // The schema is changing.
    9001, 9002, 9003, 9004, 9005, 9006,  // PD or TiKV is slow, busy or away.
    9008, 9010, 9011, 8176, 8252,        // A store, a new leader, a server or a quota is not ready.
});
constexpr auto kTooLargeErrors = std::to_array<std::uint16_t>({8001, 8004, 8175});

// Error 1105 is anything without a number of its own, lasting causes included. Those must stop the
// applier, or nobody could skip or replace the statement.
constexpr std::uint16_t kUnnumbered = 1105;
constexpr auto kRetryableTexts = std::to_array<std::string_view>({
    "information schema is", "deadline exceeded", "context canceled", "rpc error",
    "connection refused", "no available connections", "region is unavailable", "epoch_not_match",
    "not_leader", "server timeout", "server is busy", "result undetermined",
    "pessimistic lock retry limit", "pessimisticlocknotfound", "txnlocknotfound",
});
// clang-format on

std::string UtcText(WallTime time) {
  const auto microseconds = time.time_since_epoch().count();
  const std::time_t seconds = microseconds / 1'000'000;
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, microseconds % 1'000'000);
}

// The target knows the time zones, so it is asked.
Status FillInClock(ServerSession& session, WallTime time, const SessionSettings& settings,
                   std::string& sql) {
  const std::size_t at = sql.find(kClockPlaceholder);
  const auto zone = settings.find("time_zone");
  if (at == std::string::npos || zone == settings.end()) return Status::Ok();
  const std::string utc = UtcText(time);
  const std::size_t point = utc.find('.');
  TRY_ASSIGN(const ResultSet reply,
             session.Query(fmt::format("SELECT CONVERT_TZ('{}', '+00:00', {}) AS there",
                                       utc.substr(0, point), Quoted(zone->second))));
  const std::string local = reply.Text(0, "there").substr(0, point);
  if (local.empty()) return Status::Diverged("TiDB does not know the time zone " + zone->second);
  const std::size_t digits =
      ParseUnsigned(sql.substr(at + kClockPlaceholder.size(), 1)).value_or(0);
  sql.replace(at, kClockPlaceholder.size() + 1,
              "DEFAULT '" + local + utc.substr(point, digits == 0 ? 0 : digits + 1));
  return Status::Ok();
}

DdlTraits TraitsOfTiDb(const ServerFacts& facts, const TiDbRelease& release) {
  DdlTraits traits = DdlTraits::Of(facts);
  return {.product = "TiDB",
          .version = {Flavor::kMySql},
          .is_tidb = true,
          .folds_names = true,
          .collations = std::move(traits.collations),
          .missing_functions =
              "SYS_GUID NEXTVAL LASTVAL UUID_V4 UUID_V7 JSON_QUERY JSON_EXISTS JSON_VALUE "
              "JSON_TABLE NATURAL_SORT_KEY",
          .has_checks = facts.Get("tidb_enable_check_constraint") == "ON",
          .has_expression_defaults = release.IsAtLeast(8, 0),
          .has_functional_keys = true,
          .has_invisible_keys = true,
          .enforces_foreign_keys =
              release.IsAtLeast(6, 6) && facts.Get("tidb_enable_foreign_key") != "OFF",
          .renames_columns = true};
}

// TiDB makes a job for each table, and the list would not show that one is missing.
Status CheckDropsOneAtMost(const Statement& statement, const std::string& sql) {
  TRY_ASSIGN(const Statement step, statement.WithUtf8Text(sql));
  const bool drops =
      step.kind == StatementKind::kDropTable || step.kind == StatementKind::kDropView;
  if (!drops || step.objects.size() < 2) return Status::Ok();
  return Status::Diverged(
      "on TiDB, a statement given to binrelay apply replace can drop only one table. Drop the "
      "others by hand");
}

}  // namespace

TiDbDialect::TiDbDialect(const ServerFacts& facts, TiDbRelease release)
    : release_(std::move(release)), ddl_traits_(TraitsOfTiDb(facts, release_)) {}

SessionSettings TiDbDialect::Settings() const {
  return {{"allow_auto_random_explicit_insert", "ON"},
          {"tidb_allow_remove_auto_inc", "ON"},
          {"tidb_batch_delete", "OFF"},
          {"tidb_batch_insert", "OFF"},
          {"tidb_constraint_check_in_place_pessimistic", "ON"},
          {"tidb_disable_txn_auto_retry", "ON"},
          {"tidb_txn_mode", "pessimistic"}};
}

// A pessimistic transaction's locks make the next owner of the checkpoint wait for its commit.
std::vector<std::string> TiDbDialect::Begin(bool /*is_concurrent*/) const {
  return {"BEGIN PESSIMISTIC"};
}

ValueTraits TiDbDialect::value_traits() const {
  return {.has_json_table = false,
          .has_json_decimals = false,
          .has_json_bytes = release_.IsAtLeast(6, 3),
          .wants_utf8 = true,
          .swaps_wide_bits = true,
          .rounds_wide_sets = true,
          .blurs_json_types = true,
          .cascades_set_timestamps = ddl_traits_.enforces_foreign_keys,
          .prefers_row_lists = true};
}

ErrorClass TiDbDialect::Classify(const Status& error) const {
  const std::uint16_t number = error.server_errno();
  if (std::ranges::count(kRetryableErrors, number) > 0) return ErrorClass::kRetryable;
  if (std::ranges::count(kTooLargeErrors, number) > 0) return ErrorClass::kTooLarge;
  if (number != kUnnumbered) return ClassifyMySqlError(number);
  const std::string text = ToLower(error.message());
  if (Contains(text, "out of memory quota")) return ErrorClass::kTooLarge;
  const auto is_said = [&text](std::string_view part) { return Contains(text, part); };
  return std::ranges::any_of(kRetryableTexts, is_said) ? ErrorClass::kRetryable
                                                       : ErrorClass::kPermanent;
}

Result<LockOutcome> TiDbDialect::Lock(ServerSession& session, const std::string& name) const {
  if (release_.IsAtLeast(6, 5)) return TakeLease(session, name);
  TRY_ASSIGN(const bool is_taken, TakeSessionLock(session, name));
  return LockOutcome{is_taken};
}

Result<DdlPlan> TiDbDialect::PlanFor(const PlanRequest& request) const {
  return PlanStatement(request, ddl_traits_, PlanTiDbAlter);
}

void TiDbDialect::Adapt(SessionSettings& settings) const {
  // TiDB refuses these, or some of their values. The steps spell out what they stand for.
  for (const char* name :
       {"character_set_client", "collation_server", "default_collation_for_utf8mb4",
        "explicit_defaults_for_timestamp", "lc_time_names"}) {
    settings.erase(name);
  }
  if (!settings["collation_connection"].starts_with("utf8mb4_")) {
    settings.erase("collation_connection");
  }
}

Result<DdlIntent> TiDbDialect::Intend(ServerSession& session, const Statement& statement,
                                      const SessionSettings& settings, std::string sql) const {
  TRY(CheckDropsOneAtMost(statement, sql));
  TRY(FillInClock(session, statement.event.time, settings, sql));
  if (release_.IsAtLeast(6, 5)) TRY(ExtendLeaseForDdl(session));
  return TagForJobList(session, sql);
}

Result<bool> TiDbDialect::DidRun(ServerSession& session, const Statement& /*statement*/,
                                 const std::string& evidence) const {
  return DidJobRun(session, evidence);
}

}  // namespace binrelay
