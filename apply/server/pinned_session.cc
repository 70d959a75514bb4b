#include "apply/server/pinned_session.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "base/text.h"

namespace binrelay {
namespace {

constexpr const char* kNoRowLimit = "18446744073709551615";

// What SHOW VARIABLES itself depends on. Only MariaDB reads the comment.
Status PinForFirstQuery(ServerSession& session) {
  TRY(session.Execute(fmt::format(
      "SET SESSION sql_select_limit = {}, autocommit = 1, sql_mode = '{}', character_set_client = "
      "'utf8mb4', character_set_results = 'utf8mb4', collation_connection = 'utf8mb4_bin' "
      "/*M!100101 , max_statement_time = 0 */",
      kNoRowLimit, kStrictMode)));
  // TiDB has no such limit, and need not know the name.
  const Status lifted = session.Execute(fmt::format("SET SESSION max_join_size = {}", kNoRowLimit));
  return lifted.code() == Status::Code::kServer ? Status::Ok() : lifted;
}

// Any account may set these.
SessionSettings PinnedVariables(const ServerFacts& facts) {
  SessionSettings pinned = {
      // Limits on a result.
      {"group_concat_max_len", "16777216"},
      {"max_sort_length", "4096"},  // More than the longest key.
      {"sort_buffer_size", "2097152"},
      {"sql_big_selects", "ON"},
      {"sql_buffer_result", "OFF"},
      {"sql_safe_updates", "OFF"},
      // Limits on time. A lock's is left to the operator, since that error is retried.
      {"idle_readonly_transaction_timeout", "0"},
      {"idle_transaction_timeout", "0"},
      {"idle_write_transaction_timeout", "0"},
      {"max_execution_time", "0"},
      {"net_read_timeout", "60"},
      {"net_write_timeout", "60"},
      {"tidb_idle_transaction_timeout", "0"},
      {"wait_timeout", "30"},
      // Transactions, and which rows they see.
      {"completion_type", "NO_CHAIN"},
      {"system_versioning_asof", "DEFAULT"},
      {"tidb_dml_type", "STANDARD"},
      {"tidb_enable_external_ts_read", "OFF"},
      {"tidb_low_resolution_tso", "OFF"},
      {"tidb_read_consistency", "strict"},
      {"tidb_read_staleness", "0"},
      {"tidb_snapshot", ""},
      {"transaction_read_only", "OFF"},
      {"tx_read_only", "OFF"},
      // What a statement means.
      {"foreign_key_checks", "ON"},
      {"sql_auto_is_null", "OFF"},
      {"sql_if_exists", "OFF"},
      {"time_zone", "+00:00"},
      {"unique_checks", "ON"},
      // How definitions and errors are shown.
      {"lc_messages", "en_US"},
      {"show_create_table_verbosity", "OFF"},
      {"show_gipk_in_create_table_and_information_schema", "ON"},
      {"sql_quote_show_create", "ON"}};
  // That flag only says what the name utf8 stands for, which is the operator's choice.
  pinned["old_mode"] = Contains(facts.Get("old_mode"), "UTF8_IS_UTF8MB3") ? "UTF8_IS_UTF8MB3" : "";
  // The one level reads what may be rolled back, and the other locks all that it reads.
  for (const char* name : {"transaction_isolation", "tx_isolation"}) {
    if (facts.Get(name) == "READ-UNCOMMITTED" || facts.Get(name) == "SERIALIZABLE") {
      pinned[name] = "REPEATABLE-READ";
    }
  }
  return pinned;
}

}  // namespace

Result<PinnedSession> PinnedSession::Open(Waiter& waiter, const Endpoint& endpoint,
                                          SessionSettings more) {
  PinnedSession pinned;
  TRY_ASSIGN(pinned.session, ServerSession::Open(waiter, endpoint));
  TRY(PinForFirstQuery(*pinned.session).In("setting up a session"));
  TRY(pinned.facts.ReadVariables(*pinned.session, "SHOW SESSION VARIABLES"));
  more.merge(PinnedVariables(pinned.facts));
  TRY(SetVariables(*pinned.session, more, pinned.facts));
  return pinned;
}

Status SetVariables(ServerSession& session, const SessionSettings& settings, ServerFacts& facts) {
  const std::string set = SetStatement(settings, facts);
  if (!set.empty()) TRY(session.Execute(set).In(set));
  for (const auto& [name, value] : settings) {
    if (facts.variables.contains(name)) facts.variables[name] = value;
  }
  return Status::Ok();
}

}  // namespace binrelay
