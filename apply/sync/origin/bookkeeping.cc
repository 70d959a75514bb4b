#include "apply/sync/origin/bookkeeping.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

// RDS and Aurora log it as a statement, also while the server is read-only.
bool IsRdsHeartbeat(std::string_view info) {
  Tokens tokens(info, {});
  if (tokens.Accept("USE") && (!tokens.AcceptName() || !tokens.Accept(";"))) return false;
  return tokens.Accept("INSERT INTO mysql .") && tokens.Next().text.starts_with("rds_heartbeat");
}

// `type` and `info` are as SHOW BINLOG EVENTS gives them.
bool IsBookkeepingEvent(std::string_view type, std::string_view info) {
  if (type == "Table_map") {  // Such as "table_id: 91 (binrelay.checkpoint)".
    const std::size_t bracket = info.find('(');
    if (bracket == std::string_view::npos) return false;
    const std::string_view name = info.substr(bracket + 1);
    return name.starts_with(std::string(kOwnDatabase) + ".") || name.starts_with("mysql.rds_");
  }
  if (type == "Query") return info == "BEGIN" || info == "COMMIT" || IsRdsHeartbeat(info);
  return Contains(type, "Gtid") || Contains(type, "_rows") || type == "Rows_query" ||
         type == "Xid" || type == "Transaction_payload";
}

}  // namespace

Result<bool> IsOnlyBookkeeping(ServerSession& source, const Position& from, const Position& to) {
  if (from.file != to.file || from.offset > to.offset) return false;
  // Each try reads from the start again, since a compressed transaction has no places inside it.
  for (std::size_t limit = 16; limit <= (std::size_t{1} << 16); limit *= 8) {
    const Result<ResultSet> events = source.Query(fmt::format(
        "SHOW BINLOG EVENTS IN {} FROM {} LIMIT {}", Quoted(from.file), from.offset.value, limit));
    if (events.status().code() == Status::Code::kServer) return false;  // Another server's place.
    TRY(events.status());
    std::uint64_t reached = from.offset.value;
    for (std::size_t row = 0; row < events->rows.size(); ++row) {
      // Only a transaction's first event is sure to show its own place.
      const std::string type = events->Text(row, "Event_type");
      const std::uint64_t start = ParseUnsigned(events->Text(row, "Pos")).value_or(0);
      if (Contains(type, "Gtid") && start >= to.offset.value) return true;
      if (!IsBookkeepingEvent(type, events->Text(row, "Info"))) return false;
      reached = std::max(reached, ParseUnsigned(events->Text(row, "End_log_pos")).value_or(0));
    }
    if (events->rows.size() < limit) return reached == to.offset.value;
  }
  return false;
}

}  // namespace binrelay
