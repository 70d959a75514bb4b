#include "apply/schema/table_codec.h"

#include <algorithm>

#include "base/record_codec.h"

namespace binrelay::schema {
namespace {

constexpr std::uint64_t kTableFormat = 1;

struct TableLayout {
  static auto Of(Is<TableName> auto& x) { return std::tie(x.schema, x.table); }
  static auto Of(Is<Term> auto& x) { return std::tie(x.kind, x.text, x.follows_space); }
  static auto Of(Is<Expression> auto& x) { return std::tie(x.terms); }
  static auto Of(Is<Default> auto& x) { return std::tie(x.kind, x.value); }
  static auto Of(Is<DataType> auto& x) {
    return std::tie(x.name, x.length, x.scale, x.is_unsigned, x.is_zerofill, x.members);
  }
  static auto Of(Is<Column> auto& x) {
    return std::tie(x.name, x.type, x.collation, x.nullable, x.initial, x.updates_itself,
                    x.auto_increment, x.generation, x.is_stored, x.is_invisible, x.is_compressed,
                    x.srid, x.check, x.comment, x.hints);
  }
  static auto Of(Is<KeyPart> auto& x) {
    return std::tie(x.column, x.expression, x.prefix, x.is_descending);
  }
  static auto Of(Is<Index> auto& x) {
    return std::tie(x.name, x.kind, x.parts, x.is_invisible, x.is_implicit, x.is_hashed, x.parser,
                    x.comment, x.hints, x.asks_for_hash);
  }
  static auto Of(Is<ForeignKey> auto& x) {
    return std::tie(x.name, x.columns, x.parent, x.parent_columns, x.on_delete, x.on_update);
  }
  static auto Of(Is<Check> auto& x) {
    return std::tie(x.name, x.condition, x.is_enforced, x.is_adopted);
  }
  static auto Of(Is<Partition> auto& x) {
    return std::tie(x.name, x.bounds, x.comment, x.subpartitions);
  }
  static auto Of(Is<PartitionScheme> auto& x) { return std::tie(x.method, x.arguments, x.count); }
  static auto Of(Is<Partitioning> auto& x) { return std::tie(x.scheme, x.subscheme, x.partitions); }
  static auto Of(Is<Table> auto& x) {
    return std::tie(x.name, x.kind, x.is_known, x.engine, x.has_lacked_rollback, x.collation,
                    x.columns, x.indexes, x.foreign_keys, x.checks, x.partitioning, x.options,
                    x.hints);
  }
};

bool IsWellFormed(const Index& index) {
  return !index.parts.empty() && index.kind >= Index::Kind::kPrimary &&
         index.kind <= Index::Kind::kSpatial;
}

bool IsWellFormed(const Table& table) {
  const auto has_default = [](const Column& column) {
    return column.initial.kind >= Default::Kind::kNone &&
           column.initial.kind <= Default::Kind::kExpression;
  };
  return table.kind >= Table::Kind::kTable && table.kind <= Table::Kind::kSequence &&
         std::ranges::all_of(table.columns, has_default) &&
         std::ranges::all_of(table.indexes, [](const Index& index) { return IsWellFormed(index); });
}

}  // namespace

std::string EncodeTable(const Table& table) {
  std::string stored;
  RecordCodec<TableLayout>::Put(table, ByteWriter(stored).Varint(kTableFormat));
  return stored;
}

Result<Table> DecodeTable(Bytes stored) {
  ByteReader in(stored);
  const std::uint64_t format = in.Varint();
  if (format > kTableFormat)
    return Status::Invalid(
        "the stored table definition was written by a later version of binrelay");
  Table table;
  RecordCodec<TableLayout>::Get(in, table);
  if (format == kTableFormat && in.finished() && IsWellFormed(table)) return table;
  return Status::Corrupt("the stored table definition is malformed");
}

}  // namespace binrelay::schema
