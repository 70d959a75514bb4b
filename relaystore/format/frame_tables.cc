#include "relaystore/format/frame_tables.h"

#include <algorithm>
#include <set>

#include "protocol/binlog/transaction_events.h"

namespace binrelay {
namespace {

constexpr std::size_t kMostListedTables = 64;

// Both names, each with its length before it and a NUL after it.
Bytes NamesInTableMap(const Event& event) {
  ByteReader in(event.body());
  in.Skip(8);
  const Bytes names = ByteReader(in).Rest();
  in.Skip(in.U8() + 1U);
  in.Skip(in.U8() + 1U);
  return names.substr(0, names.size() - in.remaining());
}

bool MayHideTables(const Event& event) {
  using enum EventType;
  switch (event.type()) {
    case kQuery:
      return !event.body().ends_with(Bytes("\0BEGIN", 6)) &&
             !event.body().ends_with(Bytes("\0COMMIT", 7));
    case kFormatDescription:
    case kPreviousGtids:
    case kGtidList:
    case kBinlogCheckpoint:
    case kTableMap:
    case kRowsQuery:
    case kAnnotateRows:
    case kXid:
    case kRotate:
    case kStop:
      return false;
    default:
      return !IsRowsEvent(event.type()) && !IsGtidEvent(event.type());
  }
}

}  // namespace

FrameTables TablesChangedBy(Bytes events, bool checksummed) {
  std::set<Bytes> seen;
  while (const auto event = TakeEvent(events, checksummed)) {
    if (event->type() == EventType::kTableMap) seen.insert(NamesInTableMap(*event));
    if (MayHideTables(*event) || seen.size() > kMostListedTables) return std::nullopt;
  }
  std::vector<TableName> tables;
  for (const Bytes names : seen) {
    ByteReader in(names);
    TableName& table = tables.emplace_back();
    table.schema = in.Take(in.U8());
    in.Skip(1);
    table.table = in.Take(in.U8());
  }
  std::ranges::sort(tables);
  return tables;
}

FrameTables ReadFrameTables(ByteReader& in) {
  std::uint64_t count = in.Varint();
  if (count-- == 0) return std::nullopt;
  std::vector<TableName> tables;
  for (; count > 0 && in.ok(); --count) {
    tables.push_back({std::string(in.VarBytes()), std::string(in.VarBytes())});
  }
  return tables;
}

void WriteFrameTables(const FrameTables& tables, ByteWriter& out) {
  out.Varint(tables ? tables->size() + 1 : 0);
  if (!tables) return;
  for (const TableName& table : *tables) out.VarBytes(table.schema).VarBytes(table.table);
}

}  // namespace binrelay
