#include "apply/server/target_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "apply/server/session.h"
#include "base/text.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

// The word after the mark.
std::string MarkedIn(const std::string& comment, std::string_view mark) {
  const std::size_t at = comment.rfind(mark);
  if (at == std::string::npos) return "";
  return std::string(Split(std::string_view(comment).substr(at + mark.size()), ' ').front());
}

TargetColumn ReadColumn(const ResultSet& shown, std::size_t row) {
  const std::string declared = ToLower(shown.Text(row, "Type"));
  const std::string extra = ToLower(shown.Text(row, "Extra"));
  TargetColumn column{.name = shown.Text(row, "Field"),
                      .declared = declared,
                      .type = declared.substr(0, declared.find_first_of("( ")),
                      .collation = shown.Text(row, "Collation"),
                      .nullable = shown.Text(row, "Null") == "YES",
                      .updates_itself = Contains(extra, "on update"),
                      .counts_up = Contains(extra, "auto_increment"),
                      .has_default = !shown.Text(row, "Default").empty(),
                      .is_invisible = Contains(extra, "invisible")};
  if (column.type != "enum" && column.type != "set") {
    const std::string_view before_bracket = Split(declared, ')').front();
    const std::size_t last = before_bracket.find_last_of("(,") + 1;
    column.scale = static_cast<unsigned>(ParseUnsigned(before_bracket.substr(last)).value_or(0));
    column.is_unsigned = Contains(declared, " unsigned");
  }
  column.shown_type = shown.Text(row, "Type");
  if (Contains(extra, "stored generated")) column.generated = TargetColumn::Generated::kStored;
  if (Contains(extra, "virtual generated")) column.generated = TargetColumn::Generated::kVirtual;
  const std::string comment = shown.Text(row, "Comment");
  column.marked_charset = MarkedIn(comment, kCharsetMark);
  column.marked_type = MarkedIn(comment, kTypeMark);
  return column;
}

void AddIndexes(const ResultSet& shown, TargetTable& table) {
  for (std::size_t row = 0; row < shown.rows.size(); ++row) {
    const std::optional<std::size_t> column = table.Find(shown.Text(row, "Column_name"));
    if (column) table.columns[*column].is_indexed = true;
    if (shown.Text(row, "Non_unique") != "0") continue;
    if (shown.Text(row, "Seq_in_index") == "1" || table.unique_keys.empty()) {
      table.unique_keys.emplace_back();
      table.hidden_hashes += shown.Text(row, "Index_type") == "HASH" ? 1U : 0U;
    }
    table.unique_keys.back().parts.push_back(
        {column, ParseUnsigned(shown.Text(row, "Sub_part")).value_or(0)});
  }
}

// Takes the brackets that come next, and returns them with all that is in them.
std::string TakeBrackets(Tokens& tokens) {
  const std::size_t mark = tokens.mark();
  int depth = 0;
  do {
    depth += (tokens.Sees("(") ? 1 : 0) - (tokens.Sees(")") ? 1 : 0);
    tokens.Next();
  } while (depth > 0 && !tokens.AtEnd());
  return std::string(tokens.TextSince(mark));
}

// `parts` is an index's list, such as (`a`(10),(`b` + 1)).
void AddIndexExpressions(const std::string& parts, TargetTable& table) {
  for (Tokens tokens(parts, {}, SIZE_MAX); !tokens.AtEnd();) {
    const bool starts_part = tokens.Sees("( (") || tokens.Sees(", (");
    tokens.Next();
    if (starts_part) table.index_expressions.push_back(TakeBrackets(tokens));
  }
}

// They come from SHOW CREATE TABLE, since information_schema garbles their quotes.
void AddExpressions(const std::string& definition, TargetTable& table) {
  Tokens tokens(definition, {}, SIZE_MAX);
  while (!tokens.AtEnd() && !tokens.Sees("(")) tokens.Next();
  while (tokens.Accept("(") || tokens.Accept(",")) {
    const bool is_index = tokens.Sees("KEY") || tokens.Sees("UNIQUE");
    const std::optional<std::size_t> column = tokens.Peek().kind == Token::Kind::kQuotedName
                                                  ? table.Find(tokens.Peek().text)
                                                  : std::nullopt;
    while (!tokens.AtEnd() && !tokens.Sees(",") && !tokens.Sees(")")) {
      const bool is_expression = column && tokens.Accept("GENERATED ALWAYS AS");
      if (!tokens.Sees("(")) {
        tokens.Next();
        continue;
      }
      std::string brackets = TakeBrackets(tokens);
      if (is_index) AddIndexExpressions(brackets, table);
      if (is_expression) table.columns[*column].expression = std::move(brackets);
    }
  }
}

}  // namespace

std::string TargetColumn::charset() const {
  const std::string name = collation.substr(0, collation.find('_'));
  return name.empty() ? "binary" : name == "utf8" ? "utf8mb3" : name;
}

bool TargetColumn::MayWarn() const {
  return generated != Generated::kNo || (is_floating() && Contains(declared, ","));
}

bool IsTransactionalEngine(std::string_view engine) {
  const std::string name = ToLower(engine);
  return name == "innodb" || name == "rocksdb" || name == "tokudb";
}

Result<std::optional<TargetTable::Obstacle>> TargetTable::FindObstacle(ServerSession& session) {
  const std::string schema = Quoted(name.schema);
  const std::string table = Quoted(name.table);
  TRY_ASSIGN(const ResultSet kind,
             session.Query(fmt::format("SELECT table_type AS kind, engine AS engine FROM "
                                       "information_schema.tables WHERE table_schema = {} AND "
                                       "table_name = {}",
                                       schema, table)));
  // TiDB ignores the case of a name everywhere but here. It has neither engines nor triggers.
  if (kind.rows.empty()) return std::nullopt;
  is_sequence = kind.Text(0, "kind") == "SEQUENCE";
  if (kind.Text(0, "kind") != "BASE TABLE" && !is_sequence) {
    return Obstacle{"the table's type is " + kind.Text(0, "kind") +
                        ", and binrelay writes only to plain tables",
                    kind.Text(0, "kind") == "VIEW"
                        ? "DROP VIEW " + QuoteName(name)
                        : "ALTER TABLE " + QuoteName(name) + " DROP SYSTEM VERSIONING"};
  }
  if (!IsTransactionalEngine(kind.Text(0, "engine"))) {
    return Obstacle{
        fmt::format("the table's engine is {}, which cannot roll back", kind.Text(0, "engine")),
        fmt::format("ALTER TABLE {} ENGINE = InnoDB", QuoteName(name))};
  }
  TRY_ASSIGN(
      const ResultSet triggers,
      session.Query(fmt::format("SELECT trigger_name AS name FROM information_schema.triggers "
                                "WHERE event_object_schema = {} AND event_object_table = {}",
                                schema, table)));
  if (triggers.rows.empty()) return std::nullopt;
  return Obstacle{
      "the table has a trigger, which would repeat changes that the source's trigger has already "
      "made",
      "DROP TRIGGER " + QuoteName({name.schema, triggers.Text(0, "name")})};
}

Result<TargetTable> TargetTable::Read(ServerSession& session, const TableName& name) {
  TRY_ASSIGN(TargetTable table, Describe(session, name));
  TRY_ASSIGN(const std::optional<Obstacle> obstacle, table.FindObstacle(session));
  if (!obstacle) return table;
  return Status::Diverged(fmt::format("cannot write to {} on the target: {}. Run there: {}",
                                      name.ToString(), obstacle->what, obstacle->fix));
}

Result<TargetTable> TargetTable::Describe(ServerSession& session, const TableName& name) {
  TargetTable table{name};
  TRY_ASSIGN(const ResultSet columns, session.Query("SHOW FULL COLUMNS FROM " + QuoteName(name)));
  for (std::size_t row = 0; row < columns.rows.size(); ++row) {
    table.columns.push_back(ReadColumn(columns, row));
  }
  TRY_ASSIGN(const ResultSet indexes, session.Query("SHOW INDEX FROM " + QuoteName(name)));
  AddIndexes(indexes, table);
  bool has_expressions = std::ranges::any_of(table.columns, [](const TargetColumn& column) {
    return column.generated != TargetColumn::Generated::kNo;
  });
  for (std::size_t row = 0; row < indexes.rows.size(); ++row) {
    has_expressions = has_expressions || !indexes.Text(row, "Expression").empty();
  }
  if (!has_expressions) return table;
  TRY_ASSIGN(const ResultSet shown, session.Query("SHOW CREATE TABLE " + QuoteName(name)));
  AddExpressions(shown.Text(0, "Create Table"), table);
  return table;
}

std::optional<std::size_t> TargetTable::Find(std::string_view column) const {
  const auto found = std::ranges::find_if(
      columns, [column](const TargetColumn& each) { return EqualsIgnoreCase(each.name, column); });
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

std::vector<const TargetColumn*> TargetTable::Key() const {
  for (const UniqueKey& key : unique_keys) {
    std::vector<const TargetColumn*> found;
    for (const UniqueKey::Part& part : key.parts) {
      if (!part.column || columns[*part.column].nullable) break;
      const TargetColumn& column = columns[*part.column];
      if (column.generated == TargetColumn::Generated::kNo) found.push_back(&column);
    }
    if (found.size() == key.parts.size()) return found;
  }
  return {};
}

TableName Lowered(const TableName& name) { return {ToLower(name.schema), ToLower(name.table)}; }

}  // namespace binrelay
