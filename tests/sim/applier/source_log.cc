#include "tests/sim/applier/source_log.h"

#include <cstddef>
#include <utility>

namespace binrelay::test {
namespace {

bool IsText(const SourceColumn& column) { return column.role == SourceColumn::Role::kText; }

template <class IsSet>
void WriteBitmap(ByteWriter& out, const SourceTable& table, IsSet is_set) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (is_set(i)) bits |= std::uint64_t{1} << i;
  }
  out.Fixed(bits, (table.columns.size() + 7) / 8);
}

Draft TableMapDraft(std::uint64_t id, const std::string& name, const SourceTable& table) {
  constexpr std::uint8_t kBigint = 8, kBlob = 252;
  Draft draft{EventType::kTableMap};
  ByteWriter out(draft.body);
  out.Fixed(id, 6).U16(1).U8(kSourceDatabase.size()).CString(kSourceDatabase);
  out.U8(name.size()).CString(name).U8(table.columns.size());
  std::string length_bytes;
  for (const SourceColumn& column : table.columns) {
    out.U8(IsText(column) ? kBlob : kBigint);
    if (IsText(column)) length_bytes += '\4';
  }
  out.LenencBytes(length_bytes);
  WriteBitmap(out, table,
              [&](std::size_t i) { return table.columns[i].role != SourceColumn::Role::kPrimary; });
  return draft;
}

void WriteImage(ByteWriter& out, const SourceTable& table, const Row& row) {
  WriteBitmap(out, table, [&row](std::size_t i) { return !row[i]; });
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Cell& value = row[i];
    if (value && IsText(table.columns[i])) out.U32(value->size()).Raw(*value);
    if (value && !IsText(table.columns[i])) out.U64(std::stoull(*value));
  }
}

}  // namespace

SourceLog::SourceLog(std::uint64_t seed)
    : random_(seed), options_(BinlogOptions::Draw(random_)), binlog_(random_.Next(), options_) {}

void SourceLog::AddRow(const std::string& name, const SourceTable& table, const Row& before,
                       const Row& after) {
  rows_.push_back(TableMapDraft(++table_id_, name, table));
  const EventType insert = is_mysql() ? EventType::kWriteRows : EventType::kWriteRowsV1;
  const int op = before.empty() ? 0 : after.empty() ? 2 : 1;
  ByteWriter out(
      rows_.emplace_back(Draft{static_cast<EventType>(static_cast<int>(insert) + op)}).body);
  out.Fixed(table_id_, 6).U16(1);
  if (is_mysql()) out.U16(2);
  out.U8(table.columns.size());
  for (const Row* image : {&before, &after}) {
    if (!image->empty()) WriteBitmap(out, table, [](std::size_t) { return true; });
  }
  for (const Row* image : {&before, &after}) {
    if (!image->empty()) WriteImage(out, table, *image);
  }
}

void SourceLog::Commit() {
  if (is_mysql()) rows_.insert(rows_.begin(), QueryDraft("BEGIN"));
  rows_.push_back(XidDraft(binlog_.transactions().size() + 1));
  Write(Shape::kRows, std::exchange(rows_, {}));
}

void SourceLog::AddDdl(const std::string& sql) {
  constexpr std::uint16_t kGeneralCi = 45;
  std::string settings;  // No option flags, and the collations of client, connection and server.
  ByteWriter(settings).U8(0).U32(0).U8(4).U16(kGeneralCi).U16(kGeneralCi).U16(kGeneralCi);
  Draft draft{EventType::kQuery};
  ByteWriter out(draft.body);
  out.U32(8).U32(0).U8(kSourceDatabase.size()).U16(0).U16(settings.size());
  out.Raw(settings).CString(kSourceDatabase).Raw(sql);
  Write(Shape::kDdl, {draft});
}

void SourceLog::Write(Shape shape, Drafts drafts) {
  if (random_.OneIn(25)) binlog_.Rotate();
  const std::uint32_t server = options_.server_id;
  const Gtid gtid{
      is_mysql() ? GtidOrigin::MySql(UuidOfServer(server), "") : GtidOrigin::MariaDb(0, server),
      binlog_.transactions().size() + 1};
  GeneratedTransaction transaction{.shape = shape};
  if (options_.gtids) transaction.gtid = gtid;
  transaction.time = WallTime(std::chrono::seconds(1'700'000'000 + gtid.number));
  drafts.insert(drafts.begin(),
                is_mysql() ? MySqlGtidDraft({.gtid = transaction.gtid, .sequence = gtid.number})
                           : MariaDbGtidDraft(gtid, MariaDbFlags(shape), {}));
  for (const Draft& draft : drafts)
    transaction.bytes += Render(draft, {.server_id = server, .checksummed = options_.checksummed});
  binlog_.Replicate(transaction);
}

}  // namespace binrelay::test
