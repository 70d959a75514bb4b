#include "apply/schema/respell.h"

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

std::vector<Reference> AllNamesIn(const Statement& statement) {
  std::vector<Reference> names = statement.syntax->references;
  for (const NamedObject& object : statement.objects) names.push_back({object});
  return names;
}

}  // namespace

void TextEdits::Replace(Span span, std::string text) {
  edits_.emplace(span.begin, Edit{span.end, std::move(text)});
}

void TextEdits::Remove(const std::vector<Span>& spans) {
  for (const Span& span : spans) Replace(span, "");
}

std::string TextEdits::Text() const {
  const std::string& sql = statement_.event.sql;
  std::string text;
  std::size_t copied = 0;
  for (const auto& [begin, edit] : edits_) {
    if (begin < copied) continue;
    text.append(sql, copied, begin - copied).append(edit.text);
    copied = edit.end;
  }
  return text.append(sql, copied);
}

Result<Statement> MapNames(const Statement& statement,
                           const std::function<TableName(const TableName&)>& new_name) {
  Statement moved{statement.event, statement.flavor};
  std::string& database = moved.event.database;
  if (!database.empty()) database = new_name({database}).schema;

  TextEdits edits(statement);
  for (const auto& [object, is_bare] : AllNamesIn(statement)) {
    const TableName name = new_name(object.name);
    const std::string spelling = is_bare ? QuoteName(name.table) : QuoteName(name);
    if (IsAscii(spelling) || IsUtf8Charset(statement.charset())) {
      edits.Replace({object.begin, object.end},
                    object.begin == object.end ? spelling + " " : spelling);
    } else if (name != object.name || database != statement.event.database) {
      return Status::Diverged(
          "the name " + spelling +
          " is not ASCII, so it cannot be put into a statement in the character set " +
          std::string(statement.charset()));
    }
  }
  return moved.WithText(edits.Text());
}

// Such a server ignores the case of a table's alias too.
Result<Statement> FoldNames(const Statement& statement) {
  TextEdits edits(statement);
  bool is_folded = true;
  for (const Token& alias : statement.syntax->view.aliases) {
    const std::string_view sql = statement.event.sql;
    const std::string_view spelling = sql.substr(alias.begin, alias.end - alias.begin);
    const std::string folded = IsUtf8Charset(statement.charset()) || IsAscii(spelling)
                                   ? FoldCase(spelling)
                                   : std::string(spelling);
    is_folded = is_folded && folded == spelling;
    edits.Replace({alias.begin, alias.end}, folded);
  }
  for (const auto& [object, is_bare] : AllNamesIn(statement)) {
    is_folded = is_folded && !is_bare && object.name == FoldCase(object.name);
  }
  if (is_folded) return statement;
  TRY_ASSIGN(const Statement with_aliases, edits.Reparse());
  return MapNames(with_aliases, [](const TableName& name) { return FoldCase(name); });
}

}  // namespace binrelay::schema
