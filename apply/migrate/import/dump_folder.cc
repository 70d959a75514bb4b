#include "apply/migrate/import/dump_folder.h"

#include <algorithm>
#include <map>

#include "apply/migrate/import/importer.h"
#include "apply/migrate/import/input_file.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kOfDatabase = "-schema-create.sql", kOfTable = "-schema.sql",
                           kOfView = "-schema-view.sql";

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
  FolderReader(FileSystem& fs, std::string path) : fs_(fs), path_(std::move(path)) {}

  Result<DumpFolder> Run() {
    TRY_ASSIGN(const std::vector<std::string> files, fs_.List(path_));
    for (const std::string& file : files)
      files_[WithoutSuffix(WithoutSuffix(file, ".gz"), ".zst")] = file;
    TRY(ReadMetadata().In(path_ + "/metadata"));
    for (const auto read :
         {&FolderReader::ReadDatabase, &FolderReader::ReadTableOrView, &FolderReader::NoteData}) {
      for (const auto& [name, file] : files_) TRY((this->*read)(name, file).In(path_ + "/" + file));
    }
    return std::move(dump_);
  }

 private:
  Status ReadMetadata() {
    if (!files_.contains("metadata"))
      return Status::NotFound("it is missing, so the dump is unfinished");
    TRY_ASSIGN(const std::string text, ReadText("metadata"));
    TRY_ASSIGN(dump_.metadata, DumpMetadata::Parse(text));
    dump_.digest = Xxh3(text);
    return Status::Ok();
  }

  Status ReadDatabase(const std::string& name, const std::string& file) {
    const std::string stem = WithoutSuffix(name, kOfDatabase);
    if (stem == name || IsData(name)) return Status::Ok();
    TRY_ASSIGN(Statement create, ReadDefinition(file, "", StatementKind::kCreateDatabase));
    databases_[stem] = create.objects.front().name.schema;
    dump_.databases.push_back({file, std::move(create)});
    return Status::Ok();
  }

  Status ReadTableOrView(const std::string& name, const std::string& file) {
    const bool is_view = name.ends_with(kOfView);
    const std::string stem = WithoutSuffix(name, is_view ? kOfView : kOfTable);
    if (stem == name || IsData(name)) return Status::Ok();
    if (!is_view && files_.contains(stem + std::string(kOfView))) return Status::Ok();
    const StatementKind kind = is_view ? StatementKind::kCreateView : StatementKind::kCreateTable;
    TRY_ASSIGN(Statement create, ReadDefinition(file, NameByStem(stem).schema, kind));
    tables_[stem] = create.objects.front().name;
    (is_view ? dump_.views : dump_.tables).push_back({file, std::move(create)});
    return Status::Ok();
  }

  Status NoteData(const std::string& name, const std::string& file) {
    if (name.ends_with(".snappy") || name.ends_with(".dat")) {
      return Status::Corrupt("this format cannot be loaded; dump as SQL or CSV, with gzip or zstd");
    }
    const bool is_csv = name.ends_with(".csv");
    if (!is_csv && !name.ends_with(".sql")) return Status::Ok();
    if (!IsData(name) &&
        (Contains(name, "-schema") || name.ends_with("-placement-policy-create.sql"))) {
      const bool is_read =
          name.ends_with(kOfDatabase) || name.ends_with(kOfTable) || name.ends_with(kOfView);
      if (!is_read) dump_.skipped.push_back(file);
      return Status::Ok();
    }
    const std::string stem = StemOfData(name);
    if (!Contains(stem, ".")) return Status::Corrupt("its name is not DATABASE.TABLE");
    TRY_ASSIGN(const auto opened, fs_.Open(path_ + "/" + file, FileSystem::Mode::kRead));
    TRY_ASSIGN(const StoredOffset size, opened->End());
    dump_.data.push_back(
        {file, tables_.contains(stem) ? tables_[stem] : NameByStem(stem), is_csv, size.value});
    return Status::Ok();
  }

  bool HasTableFile(const std::string& stem) const {
    return files_.contains(stem + std::string(kOfTable));
  }

  // An old mydumper puts the rows of a table named t-schema into db.t-schema.sql.
  bool IsData(const std::string& name) const { return HasTableFile(StemOfData(name)); }

  // The longest that a table has, since a table's own name may end in a dot and digits.
  std::string StemOfData(const std::string& name) const {
    std::string stem = name.substr(0, name.rfind('.'));
    while (!HasTableFile(stem) && WithoutNumber(stem)) stem = *WithoutNumber(stem);
    return stem;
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

  Result<std::string> ReadText(const std::string& file) {
    TRY_ASSIGN(const auto input, InputFile::Open(fs_, path_ + "/" + file));
    return input->ReadRest();
  }

  // The statements around it set the session, or drop a placeholder.
  Result<Statement> ReadDefinition(const std::string& file, const std::string& database,
                                   StatementKind kind) {
    TRY_ASSIGN(const std::string text, ReadText(file));
    const Flavor flavor = ImportedBookmark({}, dump_.metadata.gtids).server.flavor;
    TRY_ASSIGN(const Statement whole, ImportedStatement(text, database, flavor));
    std::size_t begin = 0;
    for (Tokens tokens = whole.Lex(); tokens.Peek().kind != Token::Kind::kEnd;) {
      const bool is_end = tokens.Sees(";");
      const Token& token = tokens.Next();
      if (!is_end) continue;
      const std::string sql(Trim(std::string_view(text).substr(begin, token.begin - begin)));
      TRY_ASSIGN(Statement statement, ImportedStatement(sql, database, flavor));
      if (statement.kind == kind) return statement;
      begin = token.end;
    }
    return Status::Corrupt("it has no whole " + ToUpper(NameOf(kind)) + ", so it may be truncated");
  }

  FileSystem& fs_;
  std::string path_;
  std::map<std::string, std::string> files_;  // By their names without .gz or .zst.
  std::map<std::string, std::string> databases_;
  std::map<std::string, TableName> tables_;
  DumpFolder dump_;
};

}  // namespace

Result<DumpFolder> DumpFolder::Read(FileSystem& fs, const std::string& path) {
  return FolderReader(fs, path).Run();
}

}  // namespace binrelay
