#include "apply/sync/merge/merge_codec.h"

#include <algorithm>

#include "apply/schema/table_codec.h"
#include "apply/sync/merge/first_format.h"
#include "base/record_codec.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kMergeFormat = 2;
// The same with no shard in the record, followed by their ShardCounts.
constexpr std::uint64_t kFormatWithShardRows = 3;

// Definitions keep their own format. A column is stored as a table that has only that.
struct MergeLayout {
  static auto Of(Is<ShardName> auto& x) {
    return std::tie(x.source, x.table.schema, x.table.table);
  }
  static auto Of(Is<ColumnVersion> auto& x) {
    return std::tie(x.definition, x.first_shard, x.is_approximate);
  }
  static auto Of(Is<MergedColumn> auto& x) {
    return std::tie(x.versions, x.phase, x.is_fill_accepted);
  }
  static auto Of(Is<Shard::Column> auto& x) { return std::tie(x.id, x.version); }
  static auto Of(Is<ShardColumns> auto& x) { return std::tie(x.columns, x.dropped); }
  static auto Of(Is<Shard> auto& x) {
    return std::tie(x.columns, x.dropped, x.sent, x.last_step, x.ghost_changes);
  }
  static auto Of(Is<MergedTable> auto& x) {
    return std::tie(x.phase, x.owner, x.frame, x.columns, x.order, x.original_columns, x.shards,
                    x.knows_all_shards, x.applied, x.leftovers);
  }
  static auto Of(Is<SharedView::Sender> auto& x) { return std::tie(x.sent, x.last_step); }
  static auto Of(Is<SharedView> auto& x) { return std::tie(x.senders, x.applied); }

  static void Put(const schema::Table& table, ByteWriter& out) {
    out.VarBytes(schema::EncodeTable(table));
  }
  static void Put(const schema::Column& column, ByteWriter& out) {
    Put(schema::Table{.columns = {column}}, out);
  }
  static void Get(ByteReader& in, schema::Table& table) {
    Result<schema::Table> decoded = schema::DecodeTable(in.VarBytes());
    decoded.ok() ? void(table = *std::move(decoded)) : in.Fail();
  }
  static void Get(ByteReader& in, schema::Column& column) {
    schema::Table table;
    Get(in, table);
    table.columns.size() == 1 ? void(column = std::move(table.columns.front())) : in.Fail();
  }
};

bool IsWellFormed(const MergedTable& table) {
  const auto has_column = [&table](ColumnId id) { return id < table.columns.size(); };
  return table.original_columns <= table.columns.size() &&
         std::ranges::all_of(table.order, has_column) &&
         std::ranges::none_of(table.columns,
                              [](const MergedColumn& column) { return column.versions.empty(); }) &&
         std::ranges::all_of(table.CountByColumns(),
                             [&table](const auto& alike) { return table.Knows(alike.first); });
}

template <class Record>
std::string EncodeRecord(const Record& record) {
  std::string stored;
  RecordCodec<MergeLayout>::Put(record, ByteWriter(stored).Varint(kMergeFormat));
  return stored;
}

template <class Record>
Result<Record> DecodeRecord(Bytes stored) {
  ByteReader in(stored);
  const std::uint64_t format = in.Varint();
  if (format > kFormatWithShardRows)
    return Status::Invalid(
        "the merge state in binrelay.shards on the target was written by a later version of "
        "binrelay");
  Record record;
  RecordCodec<MergeLayout>::Get(in, record);
  if constexpr (std::is_same_v<Record, MergedTable>) {
    record.has_shard_rows = format == kFormatWithShardRows;
    if (record.has_shard_rows) RecordCodec<MergeLayout>::Get(in, record.unread);
  }
  return in.finished() ? Result<Record>(std::move(record)) : MalformedShards();
}

}  // namespace

std::string Encode(const MergedTable& table) { return EncodeRecord(table); }
std::string Encode(const Shard& shard) { return EncodeRecord(shard); }
std::string Encode(const SharedView& view) { return EncodeRecord(view); }

std::string EncodeWithoutShards(MergedTable table) {
  const ShardCounts counts = table.CountByColumns();
  table.shards.clear();
  std::string stored;
  ByteWriter out(stored);
  RecordCodec<MergeLayout>::Put(table, out.Varint(kFormatWithShardRows));
  RecordCodec<MergeLayout>::Put(counts, out);
  return stored;
}

bool NeedsTargetToDecode(Bytes stored) { return ByteReader(stored).Varint() == 1; }

Result<MergedTable> DecodeMergedTable(Bytes stored, const schema::Table* on_target) {
  TRY_ASSIGN(MergedTable table, NeedsTargetToDecode(stored) ? MigrateMergedTable(stored, on_target)
                                                            : DecodeRecord<MergedTable>(stored));
  return IsWellFormed(table) ? Result<MergedTable>(std::move(table)) : MalformedShards();
}

Result<Shard> DecodeShard(Bytes stored, const MergedTable& table) {
  TRY_ASSIGN(Shard shard, DecodeRecord<Shard>(stored));
  return table.Knows(shard) ? Result<Shard>(std::move(shard)) : MalformedShards();
}

Result<SharedView> DecodeSharedView(Bytes stored) {
  return NeedsTargetToDecode(stored) ? MigrateSharedView(stored) : DecodeRecord<SharedView>(stored);
}

}  // namespace binrelay
