#include "protocol/rows/table_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "protocol/rows/bitmap.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using enum ColumnType;

constexpr std::size_t kMaxColumns = 4096;
constexpr std::uint8_t kCompressedBlob = 140, kCompressedVarchar = 141;

void SetLongest(std::uint32_t bytes, ColumnInfo& column) {
  column.size = bytes;
  column.length_bytes = bytes > 255 ? 2 : 1;
}

// Two bytes hold the real type and the length, whose top bits are inverted into the first.
void ReadStringLayout(ByteReader& in, ColumnInfo& column) {
  const unsigned first = in.U8();
  const unsigned length = in.U8() | ((first & 0x30) ^ 0x30) << 4;
  column.type = static_cast<ColumnType>(first | 0x30);
  if (column.type == kString) return SetLongest(length, column);
  column.size = length;
  if ((column.type != kEnum && column.type != kSet) || length == 0 || length > 8) in.Fail();
}

void ReadTimeLayout(ByteReader& in, std::uint32_t whole_bytes, ColumnInfo& column) {
  column.scale = in.U8();
  column.size = whole_bytes + (column.scale + 1U) / 2;
  if (column.scale > 6) in.Fail();
}

void ReadDecimalLayout(ByteReader& in, ColumnInfo& column) {
  column.precision = in.U8();
  column.scale = in.U8();
  column.size = DecimalBytes(column.precision, column.scale).value_or(0);
  if (column.size == 0) in.Fail();
}

std::uint32_t FixedSize(ColumnType type) {
  switch (type) {
    case kTiny:
    case kYear:
      return 1;
    case kShort:
      return 2;
    case kInt24:
    case kDate:
    case kOldTime:
      return 3;
    case kLong:
    case kFloat:
    case kOldTimestamp:
      return 4;
    case kLongLong:
    case kDouble:
    case kOldDatetime:
      return 8;
    default:
      return 0;
  }
}

// Returns whether the type is a known one.
bool ReadLayout(ByteReader& in, ColumnInfo& column) {
  const ColumnType type = column.type;
  if (type == kString) {
    ReadStringLayout(in, column);
  } else if (type == kVarchar) {
    SetLongest(in.U16(), column);
  } else if (type == kBlob || type == kJson || type == kGeometry || type == kVector) {
    column.length_bytes = in.U8();
    if (column.length_bytes == 0 || column.length_bytes > 4) in.Fail();
  } else if (type == kDecimal) {
    ReadDecimalLayout(in, column);
  } else if (type == kTime || type == kTimestamp || type == kDatetime) {
    ReadTimeLayout(in, type == kTime ? 3 : type == kTimestamp ? 4 : 5, column);
  } else if (type == kBit) {
    const std::uint32_t odd_bits = in.U8();
    column.size = in.U8() + (odd_bits > 0 ? 1U : 0U);
    if (column.size == 0 || column.size > 8) in.Fail();
  } else {
    if (type == kFloat || type == kDouble) in.Skip(1);
    column.size = FixedSize(type);
    return column.size > 0;
  }
  return true;
}

Result<ColumnInfo> ReadColumn(std::uint8_t code, ByteReader& layouts) {
  ColumnInfo column{.type = static_cast<ColumnType>(code),
                    .compressed = code == kCompressedBlob || code == kCompressedVarchar};
  if (column.compressed) column.type = code == kCompressedBlob ? kBlob : kVarchar;
  if (ReadLayout(layouts, column)) return column;
  return Status::Protocol(fmt::format("the column has the unknown type {}", code));
}

// Each kind of optional metadata lists only the columns that it applies to.
class OptionalMetadata {
 public:
  OptionalMetadata(std::vector<ColumnInfo>& columns, bool is_mariadb) {
    for (ColumnInfo& column : columns) {
      const ColumnType type = column.type;
      all_.push_back(&column);
      if (IsInteger(type) || type == kFloat || type == kDouble || type == kDecimal ||
          type == kYear) {
        numbers_.push_back(&column);
      }
      if (IsString(type) || type == kVector || (is_mariadb && type == kGeometry)) {
        strings_.push_back(&column);
      }
      if (type == kEnum || type == kSet) {
        (type == kEnum ? enums_ : sets_).push_back(&column);
        enums_and_sets_.push_back(&column);
      }
    }
  }

  void Read(std::uint8_t kind, ByteReader& in) {
    enum : std::uint8_t {
      kSignedness = 1,
      kDefaultCharset = 2,
      kColumnCharset = 3,
      kNames = 4,
      kSetMembers = 5,
      kEnumMembers = 6,
      kEnumDefaultCharset = 10,
      kEnumColumnCharset = 11,
    };
    if (kind == kSignedness) ReadSignedness(in);
    if (kind == kDefaultCharset) ReadDefaultCollation(in, strings_);
    if (kind == kColumnCharset) ReadCollations(in, strings_);
    if (kind == kEnumDefaultCharset) ReadDefaultCollation(in, enums_and_sets_);
    if (kind == kEnumColumnCharset) ReadCollations(in, enums_and_sets_);
    if (kind == kSetMembers || kind == kEnumMembers) {
      ReadMembers(in, kind == kSetMembers ? sets_ : enums_);
    }
    if (kind != kNames) return;
    for (ColumnInfo* column : all_) column->name = in.LenencBytes();
  }

 private:
  using Columns = std::vector<ColumnInfo*>;

  // Unlike every other bitmap, this one starts at the top bit.
  void ReadSignedness(ByteReader& in) {
    const Bitmap bits = Bitmap::Take(in, numbers_.size());
    for (std::size_t i = 0; in.ok() && i < numbers_.size(); ++i) {
      numbers_[i]->is_unsigned = bits[i ^ 7];
    }
  }

  static std::uint16_t ReadCollation(ByteReader& in) {
    return static_cast<std::uint16_t>(in.Lenenc());
  }

  static void ReadCollations(ByteReader& in, const Columns& columns) {
    for (ColumnInfo* column : columns) column->collation = ReadCollation(in);
  }

  static void ReadDefaultCollation(ByteReader& in, const Columns& columns) {
    const std::uint16_t usual = ReadCollation(in);
    for (ColumnInfo* column : columns) column->collation = usual;
    while (!in.empty()) {
      const std::uint64_t index = in.Lenenc();
      if (index >= columns.size()) return in.Fail();
      columns[index]->collation = ReadCollation(in);
    }
  }

  static void ReadMembers(ByteReader& in, const Columns& columns) {
    for (ColumnInfo* column : columns) {
      for (std::uint64_t left = in.Lenenc(); left > 0 && in.ok(); --left) {
        column->members.emplace_back(in.LenencBytes());
      }
    }
  }

  Columns all_, numbers_, strings_, enums_, sets_, enums_and_sets_;
};

std::string ReadName(ByteReader& in) {
  std::string name(in.Take(in.U8()));
  in.Skip(1);
  return name;
}

}  // namespace

Result<TableMap> ParseTableMap(const Event& event, bool is_mariadb) {
  ByteReader in(event.body());
  in.Skip(8);  // Table id and flags.
  TableMap map{.name = {ReadName(in), ReadName(in)}};
  const Bytes types = in.LenencBytes();
  ByteReader layouts(in.LenencBytes());
  const Bitmap nullable = Bitmap::Take(in, types.size());
  const auto malformed = [&] {
    const std::string table = map.name.table.empty() ? "" : " for " + map.name.ToString();
    return Status::Protocol("malformed Table_map event" + Printable(table));
  };
  if (!in.ok() || types.size() > kMaxColumns) return malformed();

  for (std::size_t i = 0; i < types.size(); ++i) {
    const Result<ColumnInfo> column = ReadColumn(static_cast<std::uint8_t>(types[i]), layouts);
    if (!column.ok()) {
      return column.status().In(fmt::format("{}, column {}", map.name.ToString(), i + 1));
    }
    map.columns.emplace_back(*column).nullable = nullable[i];
  }
  if (!layouts.finished()) return malformed();

  OptionalMetadata metadata(map.columns, is_mariadb);
  while (!in.empty()) {
    const std::uint8_t kind = in.U8();
    ByteReader field(in.LenencBytes());
    metadata.Read(kind, field);
    if (!field.ok() || !in.ok()) return malformed();
  }
  return map;
}

}  // namespace binrelay
