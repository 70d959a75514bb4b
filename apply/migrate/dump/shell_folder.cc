#include "apply/migrate/dump/shell_folder.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "apply/migrate/dump/definition.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Json = nlohmann::json;

// Null if there is none. Iterating over null gives nothing.
const Json& Member(const Json& object, const std::string& key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string TextOf(const Json& value, const std::string& otherwise = "") {
  return value.is_string() ? value.get<std::string>() : otherwise;
}

std::optional<std::uint64_t> CountOf(const Json& value) {
  return value.is_number_unsigned() ? std::optional(value.get<std::uint64_t>()) : std::nullopt;
}

std::string BasenameOf(const Json& parent, const Json& name) {
  return TextOf(Member(Member(parent, "basenames"), TextOf(name)));
}

Result<DumpPosition> PositionOf(const Json& start) {
  const Result<GtidSet> gtids = GtidSet::Parse(TextOf(Member(start, "gtidExecuted")));
  if (!gtids.ok()) return Status::Corrupt(gtids.status().ToString());
  DumpPosition found{.gtids = *gtids};
  if (const auto offset = CountOf(Member(start, "binlogPosition"))) {
    found.position =
        Position::Parse(fmt::format("{}:{}", TextOf(Member(start, "binlogFile")), *offset));
  }
  if (Member(start, "consistent") == false || Member(start, "gtidExecutedInconsistent") == true) {
    found.objection = "the dump is inconsistent: its tables are from different points in time";
  } else if (!found.position && found.gtids.empty()) {
    found.objection = "the dump has no binlog position";
  }
  return found;
}

// What all the chunks of a table have in common.
Result<DataFile> LayoutOf(const Json& options) {
  DataFile file{.format = DataFile::Format::kLoadData};
  file.heading.charset = TextOf(Member(options, "defaultCharacterSet"), "utf8mb4");
  CsvDialect dialect{.separator = TextOf(Member(options, "fieldsTerminatedBy"), "\t"),
                     .quote = TextOf(Member(options, "fieldsEnclosedBy")),
                     .escape = TextOf(Member(options, "fieldsEscapedBy"), "\\"),
                     .line_end = TextOf(Member(options, "linesTerminatedBy"), "\n")};
  dialect.null = dialect.escape.empty() ? "NULL" : dialect.escape + "N";
  if (dialect.separator.empty() || dialect.line_end.empty()) {
    return Status::Corrupt("fieldsTerminatedBy or linesTerminatedBy is empty");
  }
  for (const Json& column : Member(options, "columns")) {
    using enum CsvDialect::Encoding;
    const std::string decoder = TextOf(Member(Member(options, "decodeColumns"), TextOf(column)));
    if (!decoder.empty() && decoder != "UNHEX" && decoder != "FROM_BASE64") {
      return Status::Corrupt(
          fmt::format("the column {} is to be decoded with {}, which load does not support",
                      TextOf(column), decoder));
    }
    file.heading.columns.push_back(TextOf(column));
    dialect.encodings.push_back(decoder.empty() ? kNone : decoder == "UNHEX" ? kHex : kBase64);
  }
  file.dialect = std::make_shared<const CsvDialect>(std::move(dialect));
  return file;
}

class ShellReader {
 public:
  explicit ShellReader(FolderListing files) : files_(std::move(files)) {}

  Result<Dump> Run() {
    dump_.folder = files_.path();
    dump_.metadata_path = files_.PathOf("@.json");
    if (!files_.Has("@.done.json")) {
      return Status::NotFound(files_.PathOf("@.done.json") +
                              ": the file is missing, so the dump is unfinished");
    }
    TRY_ASSIGN(start_, ReadJson("@.json"));
    TRY_ASSIGN(done_, ReadJson("@.done.json"));
    if (!Member(start_, "schemas").is_array()) {
      return Status::Corrupt(dump_.metadata_path + ": the file lists no schemas");
    }
    Result<DumpPosition> position = PositionOf(start_);
    TRY(position.status().In(dump_.metadata_path));
    dump_.position = *std::move(position);
    dump_.digest = Xxh3(start_.dump() + done_.dump());
    for (const auto& [file, bytes] : Member(done_, "chunkFileBytes").items()) {
      stated_bytes_[FolderListing::PlainName(file)] = CountOf(bytes);
    }
    for (const Json& schema : Member(start_, "schemas")) {
      TRY(ReadSchema(TextOf(schema), BasenameOf(start_, schema)));
    }
    TRY(CheckOtherFiles());
    return std::move(dump_);
  }

 private:
  Status ReadSchema(const std::string& schema, const std::string& basename) {
    TRY_ASSIGN(const Json about, ReadJson(basename + ".json"));
    const bool has_ddl = Member(about, "includesDdl") != false;
    // Not every release of dumpTables() writes the schema's own definition.
    if (has_ddl && Member(start_, "origin") == "dumpTables" && !files_.Has(basename + ".sql")) {
      dump_.undefined_databases.push_back(schema);
    } else if (has_ddl) {
      TRY(ReadDefinition(basename, StatementKind::kCreateDatabase, schema, dump_.databases));
    }
    for (const Json& name : Member(about, "tables")) {
      const TableName table{schema, TextOf(name)};
      const std::string stem = BasenameOf(about, name);
      stems_[stem] = table;
      if (const Status read = ReadTable(table, stem); !read.ok()) dump_.faults.emplace(table, read);
    }
    for (const Json& name : Member(about, "views")) {
      TRY(ReadDefinition(BasenameOf(about, name), StatementKind::kCreateView, schema, dump_.views));
    }
    for (const char* kind : {"events", "functions", "procedures"}) NoteSkipped(about, kind, schema);
    return Status::Ok();
  }

  Status ReadTable(const TableName& table, const std::string& basename) {
    TRY_ASSIGN(const Json about, ReadJson(basename + ".json"));
    if (Member(about, "includesDdl") != false) {
      TRY(ReadDefinition(basename, StatementKind::kCreateTable, table.schema, dump_.tables));
    }
    NoteSkipped(about, "triggers", table.ToString());
    if (Member(about, "includesData") == false) {
      dump_.warnings.push_back("the dump was made without the rows of " + table.ToString());
      return Status::Ok();
    }
    if (const std::string where = TextOf(Member(about, "where")); !where.empty()) {
      dump_.warnings.push_back(
          fmt::format("the dump has only those rows of {} where {}", table.ToString(), where));
    }
    const Json& rows = Member(Member(Member(done_, "tableRows"), table.schema), table.table);
    if (const auto count = CountOf(rows)) dump_.row_counts[table] = *count;

    Result<DataFile> layout = LayoutOf(Member(about, "options"));
    TRY(layout.status().In(files_.PathOf(basename + ".json")));
    layout->table = table;
    if (Member(start_, "tzUtc") == true) layout->heading.time_zone = "+00:00";
    const std::string ending =
        FolderListing::PlainName("." + TextOf(Member(about, "extension"), "tsv"));
    if (Member(about, "partitions").empty()) return AddChunks(basename, ending, *layout);
    for (const Json& partition : Member(about, "partitions")) {
      TRY(AddChunks(BasenameOf(about, partition), ending, *layout));
    }
    return Status::Ok();
  }

  // Chunks count from 0 without a gap, and the last has a second @ before its number.
  Status AddChunks(const std::string& basename, const std::string& ending, const DataFile& layout) {
    if (IsExpected(basename + ending)) return AddChunk(basename + ending, layout);
    for (int number = 0;; ++number) {
      const std::string last = fmt::format("{}@@{}{}", basename, number, ending);
      if (IsExpected(last)) return AddChunk(last, layout);
      TRY(AddChunk(fmt::format("{}@{}{}", basename, number, ending), layout));
    }
  }

  bool IsExpected(const std::string& name) const {
    return files_.Has(name) || stated_bytes_.contains(name);
  }

  Status AddChunk(const std::string& name, DataFile file) {
    if (!files_.Has(name)) {
      return Status::NotFound(
          fmt::format("{}: this chunk of {} is missing. It may be uncompressed, or compressed with "
                      "gzip or zstd",
                      files_.PathOf(name), file.table.ToString()));
    }
    file.name = files_.FileOf(name);
    TRY_ASSIGN(file.bytes, files_.TakeSize(name));
    if (stated_bytes_.contains(name)) file.stated_bytes = stated_bytes_[name];
    dump_.data.push_back(std::move(file));
    return Status::Ok();
  }

  // The scripts that are left hold routines, accounts and placeholders.
  Status CheckOtherFiles() {
    for (const std::string& name : files_.Untaken()) {
      const std::string stem = name.substr(0, name.find('.'));
      const std::optional<TableName> owner = OwnerOf(stem);
      const bool is_script = name.ends_with(".sql") && (stem == "@" || files_.Has(stem + ".json") ||
                                                        files_.Has(stem + ".pre.sql"));
      if (is_script || name.ends_with(".json") || (!owner && !files_.MayHoldRows(name))) continue;
      if (!owner) return UnloadableFile(files_.PathOf(name));
      dump_.faults.emplace(*owner, UnloadableFile(files_.PathOf(name)));
    }
    return Status::Ok();
  }

  // Names are encoded, so the second @ is the end of a table's.
  std::optional<TableName> OwnerOf(const std::string& stem) const {
    const auto found = stems_.find(stem.substr(0, stem.find('@', stem.find('@') + 1)));
    return found == stems_.end() ? std::nullopt : std::optional(found->second);
  }

  void NoteSkipped(const Json& about, const std::string& kind, const std::string& owner) {
    if (!Member(about, kind).empty())
      dump_.skipped.push_back(fmt::format("the {} of {}", kind, owner));
  }

  Status ReadDefinition(const std::string& basename, StatementKind kind, const std::string& schema,
                        std::vector<Dump::Definition>& definitions) {
    const std::string name = basename + ".sql";
    const Result<std::string> text = files_.TakeText(name);
    Result<Statement> statement =
        text.ok() ? FindDefinition(*text, kind, schema, Flavor::kMySql) : text.status();
    TRY(statement.status().In(files_.PathOf(name)));
    definitions.push_back({files_.FileOf(name), *std::move(statement)});
    return Status::Ok();
  }

  Result<Json> ReadJson(const std::string& name) {
    const Result<std::string> text = files_.TakeText(name);
    TRY(text.status().In(files_.PathOf(name)));
    Json parsed = Json::parse(*text, nullptr, false);
    if (parsed.is_object()) return parsed;
    return Status::Corrupt(files_.PathOf(name) +
                           ": the file is not a complete JSON object, so it may be truncated");
  }

  FolderListing files_;
  Json start_;
  Json done_;
  std::map<std::string, std::optional<std::uint64_t>> stated_bytes_;  // By plain name.
  std::map<std::string, TableName> stems_;
  Dump dump_;
};

}  // namespace

Result<Dump> ReadShellFolder(FolderListing files) { return ShellReader(std::move(files)).Run(); }

}  // namespace binrelay
