#include "proxy/sql/functions.h"

#include <algorithm>

#include "base/crypto.h"
#include "protocol/wire/server_errors.h"
#include "relaystore/read/seek.h"

namespace binrelay {
namespace {

constexpr std::size_t kLongestConcatenation = std::size_t{1} << 20;

Result<Value> CallWithoutArguments(std::string_view name, SqlContext& context) {
  const SqlSession& session = context.session;
  if (name == "UNIX_TIMESTAMP") {
    return Value::Integer(context.now.time_since_epoch() / std::chrono::seconds(1));
  }
  if (name == "VERSION") return Value{std::string(context.profile->Get("version"))};
  if (name == "UUID") return Value{Uuid::FromRandom(RandomBytes(Uuid::kBytes)).ToString()};
  if (name == "DATABASE" || name == "SCHEMA") {
    return session.database.empty() ? Value() : Value{session.database};
  }
  if (name == "USER" || name == "SESSION_USER") return Value{session.user + "@" + session.host};
  if (name == "CURRENT_USER") return Value{session.user + "@%"};
  if (name != "CONNECTION_ID") return NotLocal();
  context.read_relay_state = true;  // It is what the client will pass to KILL.
  return Value::Integer(session.connection_id);
}

Result<Value> Concatenate(const std::vector<Value>& arguments) {
  std::string text;
  for (const Value& argument : arguments) {
    text += *argument.text;
    if (text.size() > kLongestConcatenation) return NotLocal();
  }
  return Value{text};
}

Result<Value> CompareGtidSets(std::string_view name, const Value& first, const Value& second) {
  const Result<GtidSet> a = GtidSet::Parse(*first.text);
  const Result<GtidSet> b = GtidSet::Parse(*second.text);
  if (!a.ok() || !b.ok()) {
    return Status::Server(er::kMalformedGtidSet, (a.ok() ? b : a).status().ToString());
  }
  if (name == "GTID_SUBSET") return Value::Boolean(b->Contains(*a));
  return Value{a->Minus(*b).ToString()};
}

// The GTID position at a file position, or NULL if that is not one place in the store.
Result<Value> BinlogGtidPos(const Value& file, const Value& offset, SqlContext& context) {
  context.read_relay_state = true;
  const StoreView::Segments named = context.view->Named(*file.text);
  if (named.size() != 1 || offset.ToInteger().value_or(-1) < 0) return Value();
  const FilePos at =
      std::max(kFirstEventPos, FilePos{static_cast<std::uint64_t>(*offset.ToInteger())});
  StoreReader& reader = *context.mirror.reader;
  const Result<bool> is_edge = IsEventEdge(reader, *named[0], at);
  if (!is_edge.ok() || !*is_edge) return Value();
  Result<Boundary> boundary = SeekOffset(reader, named[0], at);
  if (!boundary.ok()) return Value();
  // As in MariaDB, a transaction counts from its GTID event on.
  if (boundary->offset < at && boundary->transaction && boundary->transaction->gtid) {
    boundary->before.gtids.Add(*boundary->transaction->gtid);
  }
  return Value{boundary->before.gtids.ToString()};
}

}  // namespace

Result<Value> CallFunction(std::string_view name, const std::vector<Value>& arguments,
                           SqlContext& context) {
  if (arguments.empty()) return CallWithoutArguments(name, context);
  const bool has_two = arguments.size() == 2;
  const bool is_set_function =
      has_two && context.is_mysql() && (name == "GTID_SUBTRACT" || name == "GTID_SUBSET");
  const bool is_position_function = has_two && !context.is_mysql() && name == "BINLOG_GTID_POS";
  if (name != "CONCAT" && !is_set_function && !is_position_function) return NotLocal();
  if (std::ranges::any_of(arguments, [](const Value& value) { return !value.text; }))
    return Value();
  if (is_set_function) return CompareGtidSets(name, arguments[0], arguments[1]);
  if (is_position_function) return BinlogGtidPos(arguments[0], arguments[1], context);
  return Concatenate(arguments);
}

}  // namespace binrelay
