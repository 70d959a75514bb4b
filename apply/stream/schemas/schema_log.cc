#include "apply/stream/schemas/schema_log.h"

#include <algorithm>

#include "apply/schema/table_codec.h"
#include "base/record_codec.h"
#include "relaystore/format/record.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kSchemaLogFormat = 1;

struct SchemaLogLayout {
  static auto Of(Is<SegmentId> auto& x) { return std::tie(x.value); }
  static auto Of(Is<FilePos> auto& x) { return std::tie(x.value); }
  static auto Of(Is<Place> auto& x) { return std::tie(x.segment, x.offset); }
  static auto Of(Is<Position> auto& x) { return std::tie(x.file, x.offset); }
  static auto Of(Is<TableName> auto& x) { return std::tie(x.schema, x.table); }
  static auto Of(Is<Trigger> auto& x) { return std::tie(x.name, x.event); }
  static auto Of(Is<schema::ServerRules> auto& x) {
    return std::tie(x.version.flavor, x.version.number, x.default_engine, x.lower_case_table_names);
  }
  static auto Of(Is<StatementEvent> auto& x) {
    return std::tie(x.sql, x.database, x.error, x.sql_mode, x.checks_foreign_keys, x.client_charset,
                    x.connection_collation, x.server_collation, x.utf8mb4_default_collation,
                    x.explicit_defaults_for_timestamp, x.server_version);
  }
  static auto Of(Is<SchemaEvent> auto& x) {
    return std::tie(x.kind, x.place, x.until, x.flavor, x.statement);
  }
  static auto Of(Is<SchemaSeed> auto& x) {
    return std::tie(x.place, x.databases, x.tables, x.triggers, x.is_complete,
                    x.complete_databases);
  }
  static auto Of(Is<PendingSeed> auto& x) {
    return std::tie(x.epoch_token, x.from, x.until, x.seed);
  }
  static auto Of(Is<CoveredFile> auto& x) { return std::tie(x.id, x.epoch_token, x.name, x.end); }
  static auto Of(Is<SchemaLog> auto& x) {
    return std::tie(x.rules, x.files, x.events, x.seeds, x.pending);
  }

  static void Put(const schema::TablePointer& table, ByteWriter& out) {
    out.VarBytes(schema::EncodeTable(*table));
  }
  static void Get(ByteReader& in, schema::TablePointer& table) {
    Result<schema::Table> decoded = schema::DecodeTable(in.VarBytes());
    if (!decoded.ok()) return in.Fail();
    table = std::make_shared<const schema::Table>(*std::move(decoded));
  }
};

// These follow the log, after their event's number, for each event that has any.
auto RareSettingsOf(Is<StatementEvent> auto& x) {
  return std::tie(x.charset_collations, x.unknown_variable, x.doubt);
}

void PutRareSettings(const SchemaLog& log, ByteWriter& out) {
  for (std::size_t i = 0; i < log.events.size(); ++i) {
    const StatementEvent& statement = log.events[i].statement;
    if (!statement.charset_collations && statement.doubt == SessionDoubt::kNone) continue;
    out.Varint(i);
    std::apply([&](const auto&... x) { (RecordCodec<SchemaLogLayout>::Put(x, out), ...); },
               RareSettingsOf(statement));
  }
}

void GetRareSettings(ByteReader& in, SchemaLog& log) {
  while (!in.empty()) {
    const std::uint64_t i = in.Varint();
    if (i >= log.events.size()) return in.Fail();
    std::apply([&](auto&... x) { (RecordCodec<SchemaLogLayout>::Get(in, x), ...); },
               RareSettingsOf(log.events[i].statement));
  }
}

bool IsInOrder(const SchemaLog& log) {
  return std::ranges::is_sorted(log.files, {}, &CoveredFile::id) &&
         std::ranges::is_sorted(log.events, {}, &SchemaEvent::place) &&
         std::ranges::is_sorted(log.seeds, {}, &SchemaSeed::place);
}

}  // namespace

const CoveredFile* SchemaLog::FindFile(std::uint64_t epoch_token, std::string_view name) const {
  const auto found = std::find_if(files.rbegin(), files.rend(), [&](const CoveredFile& file) {
    return file.epoch_token == epoch_token && file.name == name;
  });
  return found == files.rend() ? nullptr : &*found;
}

Position SchemaLog::PositionOf(Place place) const {
  const auto file = std::ranges::lower_bound(files, place.segment, {}, &CoveredFile::id);
  return {file == files.end() ? "" : file->name, std::max(place.offset, kFirstEventPos)};
}

Result<SchemaLog> SchemaLog::Load(const StoreFolder& folder) {
  const std::string path = folder.SchemasPath();
  TRY_ASSIGN(const std::string payload,
             LoadRecord(folder.fs(), path, RecordKind::kSchemas, folder.cipher()));
  ByteReader in(payload);
  if (in.Varint() > kSchemaLogFormat)
    return Status::Invalid("the file was written by a later version of binrelay").In(path);
  SchemaLog log;
  RecordCodec<SchemaLogLayout>::Get(in, log);
  GetRareSettings(in, log);
  if (!in.finished() || !IsInOrder(log)) return Status::Corrupt("the file is malformed").In(path);
  return log;
}

Status SchemaLog::Save(const StoreFolder& folder) const {
  std::string payload;
  ByteWriter out(payload);
  RecordCodec<SchemaLogLayout>::Put(*this, out.Varint(kSchemaLogFormat));
  PutRareSettings(*this, out);
  return SaveRecord(folder.fs(), folder.SchemasPath(), RecordKind::kSchemas, payload,
                    folder.cipher());
}

}  // namespace binrelay
