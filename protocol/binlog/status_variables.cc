#include "protocol/binlog/status_variables.h"

#include <algorithm>
#include <array>
#include <span>

namespace binrelay {
namespace {

using CodeOrder = std::span<const StatusCode>;

// The order of Query_log_event::write(). It is not that of the codes, whatever its comment says.
CodeOrder WritingOrder(bool is_mariadb) {
  using enum StatusCode;
  // clang-format off
  static constexpr std::array kOfMySql = {
      kOptions, kSqlMode, kTerminatedCatalog, kCatalog, kAutoIncrement, kCharsets, kTimeZone,
      kTimeNames, kDatabaseCollation, kUpdatedTables, kOriginalLength, kInvoker, kUpdatedDatabases,
      kMicroseconds, kExplicitDefaults, kDdlXid, kUtf8mb4Collation, kRequirePrimaryKey,
      kTableEncryption, kCascadeTriggers, kSkipReadOnlyChecks};
  static constexpr std::array kOfMariaDb = {
      kOptions, kSqlMode, kTerminatedCatalog, kCatalog, kAutoIncrement, kCharsetCollations,
      kCharsets, kTimeZone, kTimeNames, kDatabaseCollation, kUpdatedTables, kOriginalLength,
      kInvoker, kMariaDbMicroseconds, kMariaDbXid, kAlterPhase};
  // clang-format on
  return is_mariadb ? CodeOrder(kOfMariaDb) : CodeOrder(kOfMySql);
}

void SkipDatabaseNames(ByteReader& in) {
  constexpr std::uint8_t kMostListed = 16;  // A larger count stands for "many", without names.
  for (std::uint8_t left = in.U8(); left > 0 && left <= kMostListed; --left) in.CString();
}

// The length of the value's part that is still to come, after reading what tells that length.
std::size_t RestOfValue(StatusCode code, bool is_mariadb, ByteReader& in) {
  using enum StatusCode;
  switch (code) {
    case kExplicitDefaults:
    case kRequirePrimaryKey:
    case kTableEncryption:
    case kCascadeTriggers:
      return 1;
    case kTimeNames:
    case kDatabaseCollation:
    case kUtf8mb4Collation:
      return 2;
    case kMicroseconds:
      return 3;
    case kOptions:
    case kAutoIncrement:
    case kOriginalLength:
      return 4;
    case kCharsets:
      return 6;
    case kSqlMode:
    case kUpdatedTables:
    case kDdlXid:
    case kMariaDbXid:
      return 8;
    case kMariaDbMicroseconds:  // Also kSkipReadOnlyChecks.
      return is_mariadb ? 3 : 1;
    case kTimeZone:
    case kCatalog:
      return in.U8();
    case kTerminatedCatalog:
      return std::size_t{in.U8()} + 1;
    case kInvoker:
      in.Skip(in.U8());
      return in.U8();
    case kUpdatedDatabases:
      SkipDatabaseNames(in);
      return 0;
    case kAlterPhase:
      return (in.U8() & (alter_phase::kCommit | alter_phase::kRollback)) != 0 ? 8 : 0;
    case kCharsetCollations:
      return std::size_t{in.U8()} * 4;
  }
  return 0;
}

Bytes TakeValue(StatusCode code, bool is_mariadb, ByteReader& in) {
  ByteReader ahead = in;
  const std::size_t rest = RestOfValue(code, is_mariadb, ahead);
  if (!ahead.ok()) in.Fail();
  return in.Take(in.remaining() - ahead.remaining() + rest);
}

// Whether `unread` has the code anywhere, with room for a value after it.
bool CouldHold(Bytes unread, StatusCode code, bool is_mariadb) {
  for (std::size_t at = 0; at < unread.size(); ++at) {
    ByteReader in(unread.substr(at));
    if (StatusCode{in.U8()} != code) continue;
    TakeValue(code, is_mariadb, in);
    if (in.ok()) return true;
  }
  return false;
}

}  // namespace

Result<StatusVariables> StatusVariables::Split(Bytes block, bool is_mariadb) {
  const CodeOrder order = WritingOrder(is_mariadb);
  CodeOrder to_come = order;
  StatusVariables variables;
  ByteReader in(block);
  while (!in.empty()) {
    const StatusCode code{in.U8()};
    const auto place = std::ranges::find(order, code);
    if (place == order.end()) {
      variables.unknown_code = static_cast<std::uint8_t>(code);
      break;
    }
    to_come = {place + 1, order.end()};
    variables.known.push_back({code, TakeValue(code, is_mariadb, in)});
  }
  if (!in.ok()) return Status::Protocol("malformed session settings in a Query event");
  const Bytes unread = in.Rest();
  for (const StatusCode code : to_come) {
    if (CouldHold(unread, code, is_mariadb)) variables.maybe_hidden.push_back(code);
  }
  return variables;
}

}  // namespace binrelay
