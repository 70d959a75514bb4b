#include "apply/migrate/compare/fix_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

// The client drops a CR before a line feed, and may read bytes in a character set of its own.
std::string ForMysqlClient(const std::string& sql) {
  std::string text;
  std::size_t copied = 0;
  std::string_view previous;
  for (Tokens tokens(sql, {}, SIZE_MAX); !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    const bool is_introduced = previous.starts_with('_');
    previous = token.kind == Token::Kind::kWord ? token.text : std::string_view();
    if (token.kind != Token::Kind::kString) continue;
    if (IsAscii(token.text) && Printable(token.text) == token.text) continue;
    text.append(sql, copied, token.begin - copied);
    copied = token.end;
    if (is_introduced) {
      text += " X'" + ToHex(token.text) + "'";
      continue;
    }
    for (const char c : Quoted(token.text))
      text += c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\x1a' ? "\\Z" : std::string(1, c);
  }
  return text.append(sql, copied) + ";\n";
}

std::string ModeStatement(std::string_view mode) {
  return fmt::format("SET SESSION sql_mode = '{}';\n", mode);
}

}  // namespace

Result<std::unique_ptr<FixScript>> FixScript::Create(const std::string& path, Sides& sides,
                                                     const std::string& system_zone) {
  auto script = std::make_unique<FixScript>();
  script->path_ = path;
  script->target_ = &sides.target();
  script->file_.reset(std::fopen(path.c_str(), "we"));
  if (!script->file_) return Status::FromErrno(errno, "creating " + path);
  TRY(script->WriteHead(sides, system_zone));
  return script;
}

// Without foreign key checks, no cascade is set off.
Status FixScript::WriteHead(Sides& sides, const std::string& system_zone) {
  std::string head =
      "-- Makes the target's rows equal to the source's. Run it with: mysql < FILE\n"
      "SET NAMES utf8mb4 COLLATE utf8mb4_bin;\n"
      "SET SESSION time_zone = '+00:00', foreign_key_checks = 0, sql_safe_updates = 0, "
      "sql_auto_is_null = 0;\n";
  TRY_ASSIGN(const SourceDefaults defaults,
             SourceDefaults::Read(sides.sources().front().reader.session(), system_zone));
  SessionSettings settings = defaults.others;
  if (target_->dialect().ddl_traits().is_tidb) {
    settings.erase("lc_time_names");
    head += "SET SESSION allow_auto_random_explicit_insert = 1;\n";
  }
  if (const std::string set = SetStatement(settings, target_->facts()); !set.empty())
    head += set + ";\n";
  TRY(target_->Imitate(defaults));

  // An applier that leads back to a source must not take the rows there.
  const Result<ObjectKind> marks =
      KindOf(target_->control(), {std::string(kOwnDatabase), std::string(origin_table::kName)});
  if (marks.ok() && *marks == ObjectKind::kTable) {
    OriginMarker marker(*target_, "binrelay diff");
    marker.SetSource(sides.OriginNames());
    std::vector<SqlStatement> statements;
    marker.MarkRows(statements);
    for (const SqlStatement& statement : statements) origin_mark_ += statement.sql + ";\n";
  }
  return Write(file_, head);
}

// Strict mode would turn a warning about a value in the condition into an error.
Status FixScript::Replace(const TargetTable& table, const std::string& condition,
                          const std::vector<Replacement>& replacements, bool may_repeat) {
  if (table_ != table.name) TRY(BeginTable(table, *replacements.front().table));
  if (!inserts_) return Status::Ok();
  const std::string deletion =
      ForMysqlClient(fmt::format("DELETE FROM {} WHERE {}", QuoteName(table.name), condition));
  TRY(Write(file_, deletion));
  if (may_repeat)
    TRY(Write(inserts_, ModeStatement(kLenientMode) + deletion + ModeStatement(kStrictMode)));
  for (const Replacement& replacement : replacements) TRY(SpoolInserts(table, replacement));
  return Status::Ok();
}

Status FixScript::BeginTable(const TargetTable& table, const TargetTable& source) {
  table_ = table.name;
  TRY_ASSIGN(const ResultSet triggers,
             target_->control().Query(fmt::format(
                 "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = {} AND "
                 "event_object_table = {}",
                 Quoted(table.name.schema), Quoted(table.name.table))));
  if (!triggers.rows.empty()) {
    LeaveOut(table.name, "its triggers on the target would fire");
    return Status::Ok();
  }
  for (const TargetColumn& column : table.columns) {
    if (source.Find(column.name) || column.generated != TargetColumn::Generated::kNo) continue;
    notes_.push_back(
        fmt::format("only the target has the column {}.{}, so it gets its default value in "
                    "the rows that the fix script replaces",
                    table.name.ToString(), column.name));
  }
  inserts_.reset(std::tmpfile());
  if (!inserts_) return Status::FromErrno(errno, "creating a temporary file for the fix script");
  return Write(file_, "\n" + ModeStatement(kLenientMode) + "BEGIN;\n" + origin_mark_);
}

Status FixScript::SpoolInserts(const TargetTable& table, const Replacement& replacement) {
  TableCopy copy{*replacement.table, table, table.name};
  // A shard may still have a column that the others have dropped.
  std::erase_if(copy.source.columns,
                [&table](const TargetColumn& column) { return !table.Find(column.name); });
  const auto spool = [this](const std::vector<SqlStatement>& statements, std::uint64_t /*rows*/) {
    for (const SqlStatement& statement : statements)
      TRY(Write(inserts_, ForMysqlClient(statement.sql)));
    return Status::Ok();
  };
  return ReadAsInserts(*replacement.reader, copy, replacement.condition, *target_, spool);
}

Status FixScript::EndTable() {
  const File inserts = std::exchange(inserts_, File(nullptr, std::fclose));
  if (!inserts) return Status::Ok();
  TRY(Write(file_, ModeStatement(kStrictMode)));
  if (std::fseek(inserts.get(), 0, SEEK_SET) != 0)
    return Status::FromErrno(errno, "writing a temporary file for the fix script");
  std::array<char, std::size_t{1} << 16> buffer{};
  for (std::size_t size = buffer.size(); size == buffer.size();) {
    size = std::fread(buffer.data(), 1, buffer.size(), inserts.get());
    if (std::ferror(inserts.get()) != 0)
      return Status::FromErrno(errno, "reading a temporary file for the fix script");
    TRY(Write(file_, std::string(buffer.data(), size)));
  }
  return Write(file_, "COMMIT;\n");
}

void FixScript::LeaveOut(const TableName& table, const std::string& why) {
  notes_.push_back(fmt::format("the fix leaves out {}, since {}", table.ToString(), why));
}

Status FixScript::Close() {
  return std::fclose(file_.release()) == 0 ? Status::Ok()
                                           : Status::FromErrno(errno, "writing " + path_);
}

Status FixScript::Write(const File& file, const std::string& text) const {
  if (std::fwrite(text.data(), 1, text.size(), file.get()) == text.size()) return Status::Ok();
  return Status::FromErrno(
      errno, file == file_ ? "writing " + path_ : "writing a temporary file for the fix script");
}

}  // namespace binrelay
