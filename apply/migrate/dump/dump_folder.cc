#include "apply/migrate/dump/dump_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "apply/migrate/dump/chunk_numbers.h"
#include "apply/migrate/dump/definition.h"
#include "apply/migrate/dump/dump_metadata.h"
#include "apply/migrate/dump/load_data.h"
#include "apply/migrate/import/importer.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kOfDatabase = "-schema-create.sql", kOfTable = "-schema.sql",
                           kOfView = "-schema-view.sql", kOfSequence = "-schema-sequence.sql",
                           kOfRowCount = "-metadata";

std::string WithoutSuffix(std::string_view name, std::string_view suffix) {
  return std::string(name.substr(0, name.size() - (name.ends_with(suffix) ? suffix.size() : 0)));
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' ? FromHex(text.substr(at + 1, 2)) : std::nullopt;
    const bool is_escape = byte && byte->size() == 1;
    decoded += is_escape ? byte->front() : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

// The stem without its last part, if that is the number of a chunk.
std::optional<std::string> WithoutNumber(const std::string& stem) {
  const std::size_t dot = stem.rfind('.');
  if (dot == std::string::npos || dot == stem.find('.') || !ParseUnsigned(stem.substr(dot + 1))) {
    return std::nullopt;
  }
  return stem.substr(0, dot);
}

class FolderReader {
 public:
  explicit FolderReader(FolderListing files) : files_(std::move(files)) {}

  Result<Dump> Run() {
    dump_.folder = files_.path();
    dump_.metadata_path = files_.PathOf("metadata");
    TRY(ReadMetadata().In(dump_.metadata_path));
    for (const auto read :
         {&FolderReader::ReadDatabase, &FolderReader::ReadTableOrView, &FolderReader::ReadRowCount,
          &FolderReader::NoteCsv, &FolderReader::NoteSql}) {
      for (const auto& [name, file] : files_.files()) {
        TRY((this->*read)(name).In(files_.PathOf(name)));
      }
    }
    TRY(RefuseOtherFiles());
    NoteStatedTables();
    NoteGapsInChunks(dump_);
    if (IsOfDumpling()) HeedDumpling();
    return std::move(dump_);
  }

 private:
  Status ReadMetadata() {
    if (!files_.Has("metadata")) {
      return Status::NotFound(
          "the file is missing, so the dump is unfinished. If this is a dump by mysqldump, give "
          "--dump the file instead of its folder");
    }
    TRY_ASSIGN(const std::string text, files_.TakeText("metadata"));
    TRY_ASSIGN(metadata_, DumpMetadata::Parse(text));
    dump_.position = metadata_.position;
    dump_.digest = Xxh3(text);
    return Status::Ok();
  }

  Status ReadDatabase(const std::string& name) {
    const std::string stem = WithoutSuffix(name, kOfDatabase);
    if (stem == name || IsData(name)) return Status::Ok();
    TRY_ASSIGN(Statement create, ReadDefinition(name, "", StatementKind::kCreateDatabase));
    databases_[stem] = create.objects.front().name.schema;
    dump_.databases.push_back({files_.FileOf(name), std::move(create)});
    return Status::Ok();
  }

  Status ReadTableOrView(const std::string& name) {
    const bool is_view = name.ends_with(kOfView);
    const std::string stem = WithoutSuffix(name, is_view ? kOfView : kOfTable);
    if (stem == name || IsData(name)) return Status::Ok();
    files_.Take(name);
    if (!is_view && files_.Has(stem + std::string(kOfView))) return Status::Ok();
    const StatementKind kind = is_view ? StatementKind::kCreateView : StatementKind::kCreateTable;
    TRY_ASSIGN(Statement create, ReadDefinition(name, NameByStem(stem).schema, kind));
    tables_[stem] = create.objects.front().name;
    (is_view ? dump_.views : dump_.tables).push_back({files_.FileOf(name), std::move(create)});
    return Status::Ok();
  }

  Result<Statement> ReadDefinition(const std::string& name, const std::string& database,
                                   StatementKind kind) {
    TRY_ASSIGN(std::string text, files_.TakeText(name));
    if (text.starts_with("/*!40101 SET NAMES binary*/;\n/*!40014")) has_mydumper_header_ = true;
    if (kind == StatementKind::kCreateTable &&
        ((metadata_.uses_table_charsets && Contains(text, "SET NAMES binary")) ||
         !IsUtf8Definition(text))) {
      text = FromTableCharset(std::move(text));
    }
    const Flavor flavor = ImportedBookmark({}, dump_.position.gtids).server.flavor;
    return FindDefinition(std::move(text), kind, database, flavor);
  }

  // From 0.11 to 0.13, mydumper keeps each table's count in a file of its own.
  Status ReadRowCount(const std::string& name) {
    const std::string stem = WithoutSuffix(name, kOfRowCount);
    if (stem == name || !HasTableFile(stem) || files_.Has(stem + std::string(kOfView))) {
      return Status::Ok();
    }
    TRY_ASSIGN(const std::string text, files_.TakeText(name));
    metadata_.tables[stem].rows = ParseUnsigned(Trim(text));
    return Status::Ok();
  }

  Status NoteCsv(const std::string& name) {
    if (!name.ends_with(".csv") && !name.ends_with(".dat")) return Status::Ok();
    DataFile file{.format = DataFile::Format::kDumplingCsv, .heading = {.charset = "utf8mb4"}};
    const std::string script = name.substr(0, name.rfind('.')) + ".sql";
    if (files_.Has(script)) {
      TRY_ASSIGN(const auto input, InputFile::Open(files_.fs(), files_.PathOf(script)));
      const Result<bool> is_read = ReadLoadDataScript(*input, file);
      TRY(is_read.status().In(files_.FileOf(script)));
      if (*is_read) scripts_.insert(script);
    }
    if (name.ends_with(".csv") || file.dialect != nullptr) return AddData(name, std::move(file));
    files_.Take(name);
    return Refuse(name,
                  Status::Corrupt(fmt::format(
                      "{}: the LOAD DATA statement for this file is missing. It should be in {}",
                      files_.PathOf(name), script)));
  }

  Status NoteSql(const std::string& name) {
    if (!name.ends_with(".sql")) return Status::Ok();
    files_.Take(name);
    if (scripts_.contains(name)) return Status::Ok();
    const bool is_definition = (Contains(name, "-schema") && !IsData(name) &&
                                !WithoutNumber(WithoutSuffix(name, ".sql"))) ||
                               name.ends_with("-placement-policy-create.sql");
    if (!is_definition) return AddData(name, {});
    if (name.ends_with(kOfSequence)) {
      dump_.warnings.push_back("leaving out the sequence in " + files_.FileOf(name));
    } else if (!name.ends_with(kOfDatabase) && !name.ends_with(kOfTable) &&
               !name.ends_with(kOfView)) {
      dump_.skipped.push_back(files_.FileOf(name));
    }
    return Status::Ok();
  }

  Status AddData(const std::string& name, DataFile file) {
    const std::string stem = StemOfData(name);
    if (!Contains(stem, "."))
      return Status::Corrupt("the file's name does not begin with DATABASE.TABLE");
    file.name = files_.FileOf(name);
    file.table = TableOf(stem);
    TRY_ASSIGN(file.bytes, files_.TakeSize(name));
    dump_.data.push_back(std::move(file));
    return Status::Ok();
  }

  Status RefuseOtherFiles() {
    for (const std::string& name : files_.Untaken()) {
      const bool is_checksum = name.ends_with("-checksum") || name.ends_with(kOfRowCount);
      if (is_checksum || (!OwnerOf(name) && !files_.MayHoldRows(name))) continue;
      TRY(Refuse(name, UnloadableFile(files_.PathOf(name))));
    }
    return Status::Ok();
  }

  // A file that is known to be of one table costs only that table.
  Status Refuse(const std::string& name, const Status& why) {
    const std::optional<TableName> owner = OwnerOf(name);
    if (!owner) return why;
    dump_.faults.emplace(*owner, why);
    return Status::Ok();
  }

  // A count of 0 beside a data file is one that the tool did not keep.
  void NoteStatedTables() {
    std::set<TableName> filled;
    for (const DataFile& file : dump_.data) filled.insert(file.table);
    for (const auto& [stem, stated] : metadata_.tables) {
      const TableName table = TableOf(stem);
      if (stated.rows.value_or(0) > 0) dump_.row_counts[table] = *stated.rows;
      const auto is_it = [&table](const Dump::Definition& each) { return each.name() == table; };
      if (dump_.tables.empty() || tables_.contains(stem) || filled.contains(table) ||
          std::ranges::any_of(dump_.tables, is_it)) {
        continue;
      }
      dump_.faults.emplace(table, Status::Corrupt(fmt::format(
                                      "{}: the file lists the table {}, but {}{} is missing",
                                      dump_.metadata_path, table.ToString(), stem, kOfTable)));
    }
  }

  // Neither tool gives its name. Dumpling numbers chunks with nine digits or more, once with as few
  // as it needed, and mydumper with five or none.
  bool IsOfDumpling() const {
    if (metadata_.has_sections) return false;
    for (const DataFile& file : dump_.data) {
      const std::size_t digits = ChunkNumberOf(file).size();
      if (digits >= 5) return digits >= 9;
    }
    return !has_mydumper_header_;
  }

  // It creates a file only once it has a row for it.
  void HeedDumpling() {
    for (DataFile& file : dump_.data) {
      if (file.format == DataFile::Format::kSql) file.format = DataFile::Format::kDumplingSql;
      if (file.bytes > 0) continue;
      dump_.faults.emplace(file.table,
                           Status::Corrupt(dump_.PathOf(file.name) +
                                           ": the file is empty, so it is probably truncated. If "
                                           "it never had any rows, remove it"));
    }
  }

  bool HasTableFile(const std::string& stem) const {
    return files_.Has(stem + std::string(kOfTable));
  }

  // An old mydumper puts the rows of a table named t-schema into db.t-schema.sql.
  bool IsData(const std::string& name) const { return HasTableFile(StemOfData(name)); }

  // The longest that a table has, since a table's own name may end in a dot and digits.
  std::string StemOfData(const std::string& name) const {
    std::string stem = name.substr(0, name.rfind('.'));
    while (!HasTableFile(stem) && WithoutNumber(stem)) stem = *WithoutNumber(stem);
    return stem;
  }

  // The table with whose stem and a dot the name starts.
  std::optional<TableName> OwnerOf(const std::string& name) const {
    for (std::string stem = name; Contains(stem, ".");) {
      stem.resize(stem.rfind('.'));
      if (tables_.contains(stem) || metadata_.tables.contains(stem)) return TableOf(stem);
    }
    return std::nullopt;
  }

  TableName TableOf(const std::string& stem) const {
    if (tables_.contains(stem)) return tables_.at(stem);
    TableName name = NameByStem(stem);
    const auto stated = metadata_.tables.find(stem);
    if (stated != metadata_.tables.end() && !stated->second.real_name.empty()) {
      name.table = stated->second.real_name;
    }
    return name;
  }

  TableName NameByStem(const std::string& stem) const {
    for (std::size_t dot = stem.rfind('.'); dot != 0 && dot != std::string::npos;
         dot = stem.rfind('.', dot - 1)) {
      const auto database = databases_.find(stem.substr(0, dot));
      if (database != databases_.end())
        return {database->second, PercentDecoded(stem.substr(dot + 1))};
    }
    const std::size_t dot = stem.find('.');
    return {PercentDecoded(stem.substr(0, dot)), PercentDecoded(stem.substr(dot + 1))};
  }

  FolderListing files_;
  DumpMetadata metadata_;
  std::map<std::string, std::string> databases_;  // By their stems.
  std::map<std::string, TableName> tables_;       // Likewise, with views.
  std::set<std::string> scripts_;                 // Those that only describe a CSV file.
  bool has_mydumper_header_ = false;
  Dump dump_;
};

}  // namespace

Result<Dump> ReadDumpFolder(FolderListing files) { return FolderReader(std::move(files)).Run(); }

}  // namespace binrelay
