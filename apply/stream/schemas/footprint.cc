#include "apply/stream/schemas/footprint.h"

#include <algorithm>

#include "apply/schema/names.h"
#include "apply/schema/respell.h"
#include "apply/schema/syntax.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

std::string WordFor(const TableName& name) {
  return schema::FoldCase(name.table.empty() ? name.schema : name.table);
}

void NoteWords(const Statement& statement, Footprint& footprint) {
  for (Tokens tokens = statement.Lex(); !tokens.AtEnd() && !footprint.is_everything;) {
    const Token& token = tokens.Next();
    const Result<std::string> word = ToUtf8(token.text, statement.charset());
    if (word.ok()) footprint.words.insert(schema::FoldCase(*word));
    footprint.is_everything = token.kind == Token::Kind::kUnreadable ||
                              (!word.ok() && token.kind != Token::Kind::kString);
  }
  // It may have dropped one with all its tables.
  if (footprint.words.contains("database") || footprint.words.contains("schema"))
    footprint.is_everything = true;
}

// A server whose rules are not known may be one that folds names.
void NoteNames(const Statement& statement, bool may_fold, Footprint& footprint) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  for (const NamedObject& object : statement.objects) {
    footprint.names.push_back(object.name);
    if (may_fold && object.name != schema::FoldCase(object.name))
      footprint.names.push_back(schema::FoldCase(object.name));
  }
  if (kind == kDropDatabase || (kind == kCreateDatabase && statement.syntax->or_replace))
    footprint.dropped_database = statement.objects[0].name.schema;
  // MariaDB logs CREATE TABLE IF NOT EXISTS only if it creates the table.
  footprint.only_adds =
      statement.syntax->is_conditional &&
      (kind == kCreateDatabase || (kind == kCreateTable && statement.flavor == Flavor::kMySql));
}

template <class Key>
std::size_t NumberIn(const std::map<Key, std::size_t>& numbers, const Key& key) {
  const auto found = numbers.find(key);
  return found == numbers.end() ? 0 : found->second;
}

}  // namespace

bool Footprint::Touches(const TableName& name) const {
  if (only_adds) return false;
  return is_everything || dropped_database == name.schema || std::ranges::count(names, name) > 0 ||
         (!words.empty() && words.contains(WordFor(name)));
}

ParsedSchemaEvent ParsedSchemaEvent::Of(const SchemaEvent& event,
                                        const std::optional<schema::ServerRules>& rules) {
  Footprint footprint{event.place};
  if (event.kind != SchemaEvent::Kind::kStatement) {
    footprint.is_everything = true;
    footprint.excerpt = event.kind == SchemaEvent::Kind::kBreak
                            ? "a gap in the history"
                            : "a part of the binlog that cannot be read";
    return {std::move(footprint)};
  }
  const Statement unparsed{event.statement, event.flavor};
  footprint.excerpt = unparsed.Excerpt();
  Result<Statement> parsed = Statement::Parse(event.statement, event.flavor);
  if (parsed.ok() && rules && rules->lower_case_table_names != 0)
    parsed = schema::FoldNames(*parsed);
  if (!parsed.ok() || parsed->kind == StatementKind::kUnknown) {
    NoteWords(unparsed, footprint);
    return {std::move(footprint)};
  }
  footprint.kind = parsed->kind;
  NoteNames(*parsed, !rules, footprint);
  return {std::move(footprint), *std::move(parsed)};
}

void LastChanges::Add(const Footprint& footprint) {
  ++count_;
  if (footprint.only_adds) return;
  if (footprint.is_everything) of_everything_ = count_;
  if (footprint.dropped_database) by_dropped_database_[*footprint.dropped_database] = count_;
  for (const TableName& name : footprint.names) by_name_[name] = count_;
  for (const std::string& word : footprint.words) by_word_[word] = count_;
}

std::size_t LastChanges::Of(const TableName& name) const {
  return std::max({of_everything_, NumberIn(by_name_, name), NumberIn(by_word_, WordFor(name)),
                   NumberIn(by_dropped_database_, name.schema)});
}

}  // namespace binrelay
