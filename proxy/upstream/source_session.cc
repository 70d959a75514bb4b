#include "proxy/upstream/source_session.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "proxy/chain.h"

namespace binrelay {
namespace {

// The statement is itself read under the source's settings, which can change what a quoted string
// means, so its values are bare words. The follower recognises some errors by their English text.
// A longer net_write_timeout is kept.
constexpr const char* kPinSourceSession =
    "SET NAMES utf8mb4, sql_mode = NO_ENGINE_SUBSTITUTION, autocommit = 1, "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1, lc_messages = en_US, "
    "wait_timeout = 28800, "
    "net_write_timeout = CAST(GREATEST(@@GLOBAL.net_write_timeout, 60) AS UNSIGNED)"
    " /*!50708 , max_execution_time = 0 */"
    " /*M! , max_statement_time = 0, skip_replication = 0 */";
constexpr const char* kPinRelaySession = "SET wait_timeout = 28800";

// A server has no such variable, so no setting can make it look like a relay.
Task<Result<bool>> IsConnectedToRelay(Connection& connection) {
  const std::string sql = fmt::format("SHOW GLOBAL VARIABLES LIKE '{}'", kRelayVersionVariable);
  const Result<ResultSet> version = co_await connection.Query(sql);
  if (version.status().code() == Status::Code::kServer) co_return false;
  CO_TRY(version.status());
  co_return !version->rows.empty();
}

}  // namespace

Task<Result<std::unique_ptr<Connection>>> OpenSourceSession(Runtime runtime, Endpoint endpoint) {
  const SessionOptions defaults;
  CO_TRY_ASSIGN(auto connection, co_await Connection::Open(runtime, endpoint, defaults));
  // A relay's own answers depend on none of the other variables, and it would pass that statement
  // through to a source that may be down.
  CO_TRY_ASSIGN(const bool is_relay, co_await IsConnectedToRelay(*connection));
  const Result<ResultSet> pinned =
      co_await connection->Query(is_relay ? kPinRelaySession : kPinSourceSession);
  // A relay under `replay` does not have even that variable.
  if (!is_relay) CO_TRY(pinned.status().In("cannot set the session's variables"));
  co_return std::move(connection);
}

}  // namespace binrelay
