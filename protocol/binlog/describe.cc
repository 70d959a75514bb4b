#include "protocol/binlog/describe.h"

#include <fmt/core.h>

#include <array>

#include "protocol/binlog/control_events.h"
#include "protocol/binlog/transaction_events.h"

namespace binrelay {
namespace {

// clang-format off
constexpr std::array<std::string_view, 43> kMySqlNames = {
    "Unknown", "Start_v3", "Query", "Stop", "Rotate", "Intvar", "Load", "Slave", "Create_file",
    "Append_block", "Exec_load", "Delete_file", "New_load", "RAND", "User var", "Format_desc",
    "Xid", "Begin_load_query", "Execute_load_query", "Table_map", "Unknown", "Unknown", "Unknown",
    "Write_rows_v1", "Update_rows_v1", "Delete_rows_v1", "Incident", "Heartbeat", "Ignorable",
    "Rows_query", "Write_rows", "Update_rows", "Delete_rows", "Gtid", "Anonymous_Gtid",
    "Previous_gtids", "Transaction_context", "View_change", "XA_prepare", "Update_rows_partial",
    "Transaction_payload", "Heartbeat", "Gtid_tagged_log_event"};
constexpr std::array<std::string_view, 9> kMariaDbNames = {
    "Annotate_rows", "Binlog_checkpoint", "Gtid", "Gtid_list", "Start_encryption",
    "Query_compressed", "Write_rows_compressed_v1", "Update_rows_compressed_v1",
    "Delete_rows_compressed_v1"};
// clang-format on

Result<std::string> DescribeQuery(const Event& event) {
  TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
  if (query.database.empty() || event.has_flag(event_flag::kSuppressUse)) {
    return std::string(query.sql);
  }
  return fmt::format("use `{}`; {}", query.database, query.sql);
}

Result<std::string> DescribeGtid(const Event& event) {
  TRY_ASSIGN(const GtidEvent begin, ParseGtidEvent(event));
  const std::string gtid = begin.gtid ? begin.gtid->ToString() : "ANONYMOUS";
  if (event.type() != EventType::kMariaDbGtid) {
    return fmt::format("SET @@SESSION.GTID_NEXT= '{}'", gtid);
  }
  const bool standalone = (begin.mariadb_flags & mariadb_gtid_flag::kStandalone) != 0;
  return fmt::format("{}GTID {}", standalone ? "" : "BEGIN ", gtid);
}

std::string DescribeTableMap(ByteReader in) {
  const std::uint64_t table_id = in.Fixed(6);
  in.Skip(2);
  const Bytes schema = in.Take(in.U8());
  in.Skip(1);
  return fmt::format("table_id: {} ({}.{})", table_id, schema, in.Take(in.U8()));
}

std::string DescribeRows(ByteReader in) {
  const std::uint64_t table_id = in.Fixed(6);
  return fmt::format("table_id: {}{}", table_id, in.U16() % 2 == 1 ? " flags: STMT_END_F" : "");
}

Result<std::string> Describe(const Event& event) {
  const EventType type = event.type();
  ByteReader body(event.body());
  if (IsGtidEvent(type)) return DescribeGtid(event);
  if (IsRowsEvent(type)) return DescribeRows(body);
  if (IsPreviousGtids(type)) {
    TRY_ASSIGN(const GtidSet gtids, ParsePreviousGtids(event));
    return type == EventType::kGtidList ? "[" + gtids.ToMariaDbState() + "]" : gtids.ToString();
  }
  switch (type) {
    case EventType::kFormatDescription: {
      TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(event));
      return fmt::format("Server ver: {}, Binlog ver: 4", format.server_version);
    }
    case EventType::kRotate: {
      TRY_ASSIGN(const Position next, ParseRotate(event));
      return fmt::format("{};pos={}", next.file, next.offset.value);
    }
    case EventType::kQuery:
      return DescribeQuery(event);
    case EventType::kTableMap:
      return DescribeTableMap(body);
    case EventType::kXid:
      return fmt::format("COMMIT /* xid={} */", body.U64());
    case EventType::kRowsQuery:
      body.Skip(1);  // A length that holds only up to 255.
      return "# " + std::string(body.Rest());
    case EventType::kAnnotateRows:
      return std::string(event.body());
    case EventType::kBinlogCheckpoint:
      return std::string(body.Take(body.U32()));
    default:
      return std::string();
  }
}

}  // namespace

std::string_view EventTypeName(EventType type) {
  const auto number = static_cast<std::size_t>(type);
  const std::size_t own = number - static_cast<std::size_t>(EventType::kAnnotateRows);
  if (own < kMariaDbNames.size()) return kMariaDbNames[own];
  return kMySqlNames[number < kMySqlNames.size() ? number : 0];
}

std::string DescribeEvent(const Event& event) {
  Result<std::string> text = Describe(event);
  return text.ok() ? *std::move(text) : "";
}

}  // namespace binrelay
