#include "protocol/rows/rows_event.h"

#include <algorithm>

#include "protocol/rows/inflate.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

constexpr std::uint16_t kNoForeignKeyChecks = 0x02;
constexpr std::uint16_t kCascadesAreLogged = 0x10;  // MySQL 9.6 and later.

// Each layout has three types in a row: insert, update, delete.
constexpr unsigned kVersion1 = 23, kVersion2 = 30, kCompressed1 = 166, kCompressed2 = 169;

std::optional<unsigned> LayoutOf(EventType type) {
  if (type == EventType::kPartialUpdateRows) return kVersion2;
  for (const unsigned first : {kVersion1, kVersion2, kCompressed1, kCompressed2}) {
    if (static_cast<unsigned>(type) - first < 3) return first;
  }
  return std::nullopt;
}

Status Malformed(const TableMap& table) {
  return Status::Protocol("a row event does not match the layout of " + table.name.ToString());
}

}  // namespace

std::optional<RowOp> RowOpOf(EventType type) {
  if (type == EventType::kPartialUpdateRows) return RowOp::kUpdate;
  const std::optional<unsigned> layout = LayoutOf(type);
  if (!layout) return std::nullopt;
  return static_cast<RowOp>(static_cast<unsigned>(type) - *layout);
}

Status RowsReader::Open(const Event& event, const TableMap& table) {
  const std::optional<unsigned> layout = LayoutOf(event.type());
  if (!layout) return Malformed(table);
  table_ = &table;
  op_ = *RowOpOf(event.type());
  is_partial_ = event.type() == EventType::kPartialUpdateRows;
  is_first_ = true;
  before_.resize(op_ == RowOp::kInsert ? 0 : table.columns.size());
  after_.resize(op_ == RowOp::kDelete ? 0 : table.columns.size());

  in_ = ByteReader(event.body());
  in_.Skip(6);  // Table id.
  flags_ = in_.U16();
  if (layout == kVersion2 || layout == kCompressed2) in_.Skip(in_.U16() - 2U);
  const std::uint64_t width = in_.Lenenc();
  if (width != table.columns.size()) return Malformed(table);
  second_ = first_ = ReadPresence();
  if (op_ == RowOp::kUpdate) second_ = ReadPresence();
  if (!in_.ok()) return Malformed(table);
  if (layout >= kCompressed1) {
    TRY_ASSIGN(inflated_rows_, Inflate(in_.Rest()));
    in_ = ByteReader(inflated_rows_);
  }
  return Status::Ok();
}

bool RowsReader::checks_foreign_keys() const {
  return (flags_ & (kNoForeignKeyChecks | kCascadesAreLogged)) == 0;
}

Result<bool> RowsReader::Next() {
  // An insert of nothing but defaults can be a row of no bytes.
  const bool has_empty_row = std::exchange(is_first_, false) && op_ == RowOp::kInsert;
  if (in_.empty() && (!has_empty_row || second_.count > 0)) return false;
  const std::size_t remaining = in_.remaining();
  inflated_values_.clear();
  if (op_ != RowOp::kInsert) TRY(ReadImage(first_, {}, before_));
  if (op_ != RowOp::kDelete) TRY(ReadImage(second_, ReadEditedDocuments(), after_));
  if (!in_.ok() || (remaining > 0 && in_.remaining() == remaining)) return Malformed(*table_);
  return true;
}

RowsReader::Presence RowsReader::ReadPresence() {
  Presence present{Bitmap::Take(in_, table_->columns.size())};
  for (std::size_t i = 0; i < table_->columns.size(); ++i) present.count += present.columns[i];
  return present;
}

// One bit for each JSON column of the table, whether or not the image has it.
Bitmap RowsReader::ReadEditedDocuments() {
  if (!is_partial_ || (in_.Lenenc() & 1) == 0) return {};
  const auto documents = std::ranges::count(table_->columns, ColumnType::kJson, &ColumnInfo::type);
  return Bitmap::Take(in_, static_cast<std::size_t>(documents));
}

Status RowsReader::ReadImage(const Presence& present, Bitmap edited, RowImage& image) {
  const Bitmap nulls = Bitmap::Take(in_, present.count);
  std::size_t position = 0;
  std::size_t document = 0;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const ColumnInfo& column = table_->columns[i];
    const bool is_edit = column.type == ColumnType::kJson && edited[document++];
    Field& field = image[i];
    if (!present.columns[i]) {
      field = {};
    } else if (nulls[position++]) {
      field = {Field::State::kNull};
    } else {
      field = {is_edit ? Field::State::kJsonEdits : Field::State::kValue,
               in_.Take(column.length_bytes == 0 ? column.size
                                                 : LittleEndian(in_.Take(column.length_bytes)))};
      if (!column.compressed) continue;
      TRY_ASSIGN(inflated_values_.emplace_back(), Inflate(field.bytes));
      field.bytes = inflated_values_.back();
    }
  }
  return Status::Ok();
}

}  // namespace binrelay
