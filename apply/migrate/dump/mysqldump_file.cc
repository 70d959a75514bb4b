#include "apply/migrate/dump/mysqldump_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "apply/migrate/dump/definition.h"
#include "apply/migrate/dump/mysqldump_position.h"
#include "apply/migrate/dump/sql_script.h"
#include "apply/server/own_table.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using Part = SqlScript::Part;

// A table's INSERTs are divided at about this size, so that workers can share them. The sections go
// into the digest, so a load cannot be resumed under another size.
constexpr std::uint64_t kSectionBytes = std::uint64_t{16} << 20;

bool SeesAny(const Tokens& tokens, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view each) { return tokens.Sees(each); });
}

// What the tools write to prepare a server, or to restore replication and accounts.
bool IsPreparation(const Tokens& tokens, std::string_view text) {
  return SeesAny(tokens, {"DROP",
                          "LOCK",
                          "UNLOCK",
                          "BEGIN",
                          "START",
                          "STOP",
                          "COMMIT",
                          "CHANGE",
                          "RESET",
                          "FLUSH",
                          "ANALYZE",
                          "ALTER DATABASE",
                          "GRANT",
                          "INSTALL",
                          "CREATE USER",
                          "CREATE ROLE",
                          "ALTER USER",
                          "CREATE TABLESPACE",
                          "ALTER TABLESPACE",
                          "CREATE LOGFILE",
                          "ALTER LOGFILE"}) ||
         (tokens.Sees("ALTER TABLE") && text.ends_with("ABLE KEYS"));
}

// With these, each in a versioned comment, Percona's mysqldump sets up MyRocks.
bool IsProbeOfServer(const Tokens& tokens) {
  return SeesAny(tokens, {"SELECT", "PREPARE", "EXECUTE", "DEALLOCATE"});
}

// Such as "the trigger audit". Nothing if the statement creates something else.
std::optional<std::string> NameStoredProgram(Tokens tokens) {
  if (!tokens.Accept("CREATE")) return std::nullopt;
  for (; !tokens.AtEnd() && !SeesAny(tokens, {"TABLE", "VIEW", "DATABASE", "SEQUENCE"});
       tokens.Next()) {
    if (SeesAny(tokens, {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "PACKAGE", "LIBRARY"})) {
      return fmt::format("the {} {}", ToLower(tokens.Peek().text), tokens.Peek(1).text);
    }
  }
  return std::nullopt;
}

class MysqldumpReader {
 public:
  MysqldumpReader(InputFile& input, std::string file)
      : in_(input), script_(input, {.charset = "utf8mb4"}), file_(std::move(file)) {}

  Result<Dump> Run() {
    TRY(in_.SkipByteOrderMark());
    while (true) {
      TRY_ASSIGN(const Part part, script_.Next());
      if (part == Part::kEnd) return Finish();
      if (part != Part::kComment) is_whole_ = false;
      if (part == Part::kInsert) {
        TRY(OnInsert());
        continue;
      }
      open_insert_.reset();
      AddToDigest(script_.text());
      TRY(position_.Note(script_.text(), !dump_.tables.empty() || !dump_.data.empty()));
      if (part == Part::kComment) TRY(OnComment());
      if (part == Part::kSet) OnSet();
      if (part == Part::kStatement) TRY(OnStatement());
    }
  }

 private:
  Status OnComment() {
    constexpr std::string_view kDatabase = "    Database: ";
    const std::string& text = script_.text();
    if (text.starts_with("MySQL dump ") || text.starts_with("MariaDB dump ")) {
      // Dumps may have been joined.
      if (std::exchange(has_header_, true) && !is_whole_) return Unfinished();
      is_whole_ = false;
    } else if (text.starts_with("Host: ") && Contains(text, kDatabase)) {
      database_ = text.substr(text.find(kDatabase) + kDatabase.size());
    } else if (text.starts_with("Server version") || text.starts_with("M!999999")) {
      flavor_ = text[0] == 'M' || Contains(text, "MariaDB") ? Flavor::kMariaDb : Flavor::kMySql;
    } else if (text.starts_with("Dump completed")) {
      is_whole_ = true;
    }
    return Status::Ok();
  }

  // With --skip-comments, the end is known by the settings that are put back there.
  void OnSet() {
    if (Contains(script_.text(), "SQL_MODE=@OLD_SQL_MODE")) is_in_footer_ = true;
    is_whole_ = is_in_footer_ && !has_header_;
  }

  Status OnStatement() {
    is_in_footer_ = false;
    Tokens tokens = LexDumped(script_.text());
    if (tokens.Accept("USE")) {
      database_ = InUtf8(tokens.Peek().text);
      return Status::Ok();
    }
    const bool makes_database = tokens.Sees("CREATE DATABASE");
    if ((IsSystemSchema(database_) && !makes_database) || IsPreparation(tokens, script_.text())) {
      return Status::Ok();
    }
    if (tokens.Accept("DO SETVAL (") || tokens.Accept("SELECT SETVAL (")) return OnSetval(tokens);
    if (script_.was_in_comment() && IsProbeOfServer(tokens)) return Status::Ok();
    if (std::optional<std::string> program = NameStoredProgram(tokens)) {
      dump_.skipped.push_back(*std::move(program));
      return Status::Ok();
    }
    if (!tokens.Sees("CREATE")) return Foreign();
    if (!makes_database) TRY(CheckHasDatabase());
    Result<Statement> statement =
        ParseDefinition(script_.text(), script_.charset(), database_, flavor_);
    TRY(statement.status().In(fmt::format("line {}", script_.begin().line)));
    return OnDefinition({file_, *std::move(statement)});
  }

  // A view comes twice: first as a placeholder, which in older dumps is a table.
  Status OnDefinition(Dump::Definition definition) {
    const StatementKind kind = definition.statement.kind;
    if (kind == StatementKind::kCreateDatabase) {
      dump_.databases.push_back(std::move(definition));
    } else if (kind == StatementKind::kCreateView) {
      const TableName name = definition.name();
      views_.insert_or_assign(name, std::move(definition));
    } else if (kind != StatementKind::kCreateTable) {
      return Foreign();
    } else if (!table_names_.insert(definition.name()).second) {
      return in_.Malformed(definition.name().ToString() + " is defined a second time");
    } else {
      WarnIfOptionsAreLeftOut(definition);
      dump_.tables.push_back(std::move(definition));
    }
    return Status::Ok();
  }

  void WarnIfOptionsAreLeftOut(const Dump::Definition& table) {
    if (Contains(table.statement.event.sql, "ENGINE=") || std::exchange(lacks_options_, true))
      return;
    dump_.warnings.push_back(fmt::format(
        "the dump has no table options for {}, as happens with --skip-opt or --compatible, so its "
        "tables may lose their character sets and AUTO_INCREMENT. Run binrelay diff --schema",
        table.name().ToString()));
  }

  Status OnSetval(Tokens& tokens) {
    Dump::SequenceValue value{{database_, InUtf8(tokens.Next().text)}};
    const bool has_comma = tokens.Accept(",");
    const std::string sign = tokens.Accept("-") ? "-" : "";
    const std::string number = sign + tokens.Next().text;
    const auto read = std::from_chars(number.data(), number.data() + number.size(), value.next);
    const bool is_unused = tokens.Accept(",") && tokens.AcceptNumber() == 0;
    if (!has_comma || read.ec != std::errc() || !is_unused) return Foreign();
    dump_.sequence_values.push_back(std::move(value));
    return Status::Ok();
  }

  Status OnInsert() {
    is_in_footer_ = false;
    const SqlScript::Insert& insert = script_.insert();
    if (insert.name.size() == 1) TRY(CheckHasDatabase());
    if (open_insert_ != insert || dump_.data.back().bytes >= kSectionBytes) {
      open_insert_ = insert;
      dump_.data.push_back(
          {.name = file_,
           .table = {insert.name.size() == 1 ? database_ : insert.name.front(), insert.name.back()},
           .heading = {.charset = script_.charset(), .time_zone = script_.time_zone()},
           .section = DataFile::Section{script_.begin()}});
    }
    TRY(script_.SkipRows());
    DataFile& rows = dump_.data.back();
    rows.section->end = in_.place().offset;
    rows.bytes = rows.section->end - rows.section->begin.offset;
    return Status::Ok();
  }

  Result<Dump> Finish() {
    if (!is_whole_) return Unfinished();
    position_.AddTo(dump_);
    std::erase_if(dump_.tables, [this](const auto& each) { return views_.contains(each.name()); });
    for (auto& [name, view] : views_) dump_.views.push_back(std::move(view));
    std::set<std::string> undefined;
    for (const auto* definitions : {&dump_.tables, &dump_.views}) {
      for (const Dump::Definition& each : *definitions) undefined.insert(each.name().schema);
    }
    for (const Dump::Definition& each : dump_.databases) undefined.erase(each.name().schema);
    dump_.undefined_databases.assign(undefined.begin(), undefined.end());
    for (const DataFile& rows : dump_.data) {
      AddToDigest(fmt::format("{} {}", rows.section->begin.offset, rows.section->end));
    }
    return std::move(dump_);
  }

  void AddToDigest(const std::string& text) {
    dump_.digest = Xxh3(std::to_string(dump_.digest) + text);
  }

  std::string InUtf8(const std::string& name) const {
    const Result<std::string> converted = ToUtf8(name, script_.charset());
    return IsValidUtf8(name) || !converted.ok() ? name : *converted;
  }

  Status CheckHasDatabase() const {
    if (!database_.empty()) return Status::Ok();
    return in_.Malformed(
        "the dump does not name its database. Dump again with --databases, or put a USE statement "
        "at the start of the file");
  }

  Status Foreign() const {
    return Status::Corrupt(
        fmt::format("line {}: mysqldump writes no such statement, so load refuses it: {}",
                    script_.begin().line, Printable(script_.text().substr(0, 100))));
  }

  Status Unfinished() const {
    return in_.Malformed(
        has_header_ ? "there is no '-- Dump completed' line, so the dump is truncated"
                    : "there is no '-- Dump completed' line, so the dump may be truncated. If it "
                      "was made with --compact and is complete, add that line");
  }

  InputFile& in_;
  SqlScript script_;
  const std::string file_;
  Dump dump_;
  MysqldumpPosition position_;
  Flavor flavor_ = Flavor::kMySql;
  std::string database_;
  std::set<TableName> table_names_;
  std::map<TableName, Dump::Definition> views_;
  std::optional<SqlScript::Insert> open_insert_;  // Of the last section, while that may grow.
  bool lacks_options_ = false;
  bool has_header_ = false;
  bool is_in_footer_ = false;
  bool is_whole_ = false;
};

}  // namespace

Result<Dump> ReadMysqldumpFile(FileSystem& fs, const std::string& path) {
  const auto input = InputFile::Open(fs, path, InputFile::Detect::kByContent);
  TRY(input.status().In(path));
  const std::filesystem::path where(path);
  Result<Dump> dump = MysqldumpReader(**input, where.filename()).Run();
  TRY(dump.status().In(path));
  dump->folder = where.has_parent_path() ? where.parent_path() : ".";
  dump->metadata_path = path;
  return dump;
}

}  // namespace binrelay
