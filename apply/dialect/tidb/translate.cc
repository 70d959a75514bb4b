#include "apply/dialect/tidb/translate.h"

#include <fmt/core.h>

#include "apply/dialect/edits.h"
#include "apply/dialect/tidb/alter_table.h"
#include "apply/dialect/tidb/charsets.h"
#include "apply/dialect/tidb/definitions.h"
#include "apply/schema/sql_text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using Steps = std::vector<std::string>;

// With the edits that every target needs. TiDB would take any client's bytes for UTF-8.
Result<Statement> Prepared(const Statement& statement, std::vector<std::string>& notes) {
  StatementEdits edits(statement);
  MakeCommonEdits(edits);
  notes = edits.notes();
  StatementEvent event = statement.event;
  event.sql = edits.Text();
  if (!IsUtf8Charset(statement.charset()) && !IsAscii(event.sql)) {
    TRY_ASSIGN(event.sql, ToUtf8(event.sql, statement.charset()));
    notes.push_back(fmt::format("the text goes from {} to UTF-8", statement.charset()));
  }
  event.client_charset = kUtf8mb4Collation;
  return Statement::Parse(std::move(event), statement.flavor);
}

// Removes and returns all after the name of the statement's first object.
Phrase TakeBody(Phrase& words, const Statement& statement) {
  std::size_t at = 0;
  while (at < words.size() && words[at].begin < statement.objects[0].end) ++at;
  return words.Take(at);
}

Result<Steps> TranslateDatabase(Phrase words, TranslationContext& context) {
  Phrase options = TakeBody(words, context.statement);
  if (words.Has(0, "CREATE")) AddServerCollation(options, context);
  TRY(TranslateDefaultCharset(options, context));
  words.Insert(words.size(), options);
  return Steps{words.Text()};
}

// TiDB would call it fk_1, and the source's DROP FOREIGN KEY would not find it.
void NameForeignKey(Phrase& key, int number, TranslationContext& context) {
  const std::string name =
      QuoteName(fmt::format("{}_ibfk_{}", context.statement.objects[0].name.table, number));
  key.Accept("CONSTRAINT");
  key.Insert(0, "CONSTRAINT " + name);
  context.Note("a foreign key gets the name that it has on the source, " + name);
}

Result<std::string> TranslateDefinitions(const Phrase& list, const std::string& inherited_charset,
                                         TranslationContext& context) {
  std::string text;
  bool has_timestamp = false;
  int unnamed_keys = 0;
  for (Phrase& definition : list.SplitAtCommas()) {
    if (definition.HasOneOf(0, {"FOREIGN KEY (", "CONSTRAINT FOREIGN KEY ("})) {
      NameForeignKey(definition, ++unnamed_keys, context);
    }
    if (IsKeyDefinition(definition)) {
      TRY(TranslateKey(definition, context));
    } else {
      Phrase column = definition.Take(1);
      if (!has_timestamp && MayFollowClock(column, context)) {
        const std::string digits = column.Has(1, "(") ? column.Slice(1, 4).Text() : "";
        column.Append(
            fmt::format("DEFAULT CURRENT_TIMESTAMP{0} ON UPDATE CURRENT_TIMESTAMP{0}", digits));
        context.Note("what the source implies for a TIMESTAMP is spelled out");
      }
      has_timestamp = has_timestamp || column.Has(0, "TIMESTAMP");
      TRY(TranslateColumn(column, inherited_charset, context));
      definition.Insert(1, column);
    }
    if (!definition.empty()) text.append(text.empty() ? "" : ", ").append(definition.Text());
  }
  return text;
}

// The source logs CREATE ... SELECT as a plain CREATE, and then the rows.
Result<Steps> TranslateCreateTable(Phrase words, TranslationContext& context) {
  Phrase options = TakeBody(words, context.statement);
  Steps steps;
  if (words.Remove("OR REPLACE")) {
    steps.push_back("DROP TABLE IF EXISTS " + QuoteName(context.statement.objects[0].name));
  }
  if (options.Has(0, "(") && !options.Has(1, "LIKE")) {
    const Phrase list = options.Take(0, options.After(0));
    TRY_ASSIGN(const std::string inherited, TranslateDefaultCharset(options, context));
    TRY_ASSIGN(const std::string definitions,
               TranslateDefinitions(list.Slice(1, list.size() - 1), inherited, context));
    steps.push_back(
        fmt::format("{} ({}{}", words.Text(), definitions, list.Slice(list.size() - 1).Text()));
  } else {
    steps.push_back(words.Text());
  }
  if (!options.empty()) steps.back() += " " + options.Text();
  return steps;
}

Result<Steps> TranslateCreateIndex(const Phrase& words, TranslationContext& context) {
  Phrase key = words.Slice(1);
  TRY(TranslateKey(key, context));
  return key.empty() ? Steps() : Steps{words.Text()};
}

Steps TranslateView(Phrase words, TranslationContext& context) {
  if (words.Accept("ALTER")) {
    words.Insert(0, "CREATE OR REPLACE");
    context.Note("ALTER VIEW becomes CREATE OR REPLACE VIEW");
  }
  if (const auto at = words.Find("WITH CHECK OPTION")) {
    words.Insert(*at + 1, "CASCADED");
    context.Note("WITH CHECK OPTION is spelled out as CASCADED");
  }
  return {words.Text()};
}

// TiDB makes a job for each table, so a crash could fall between two.
Steps TranslateDrop(const Phrase& words, const Statement& statement) {
  Steps steps;
  for (const NamedObject& object : statement.objects) {
    steps.push_back(
        fmt::format("DROP {} {}{}", statement.kind == StatementKind::kDropView ? "VIEW" : "TABLE",
                    words.Find("IF EXISTS") ? "IF EXISTS " : "", QuoteName(object.name)));
  }
  return steps;
}

// From left to right, as the source goes about it.
Steps TranslateRename(const Statement& statement) {
  Steps steps;
  for (std::size_t i = 0; i + 1 < statement.objects.size(); i += 2) {
    steps.push_back(fmt::format("RENAME TABLE {} TO {}", QuoteName(statement.objects[i].name),
                                QuoteName(statement.objects[i + 1].name)));
  }
  return steps;
}

Result<Steps> StepsFor(Phrase words, TranslationContext& context) {
  using enum StatementKind;
  const Statement& statement = context.statement;
  if (words.HasOneOf(1, {"SEQUENCE", "OR REPLACE SEQUENCE"})) {
    return Status::Diverged("TiDB's sequences cannot take the rows that MariaDB logs for its own");
  }
  switch (statement.kind) {
    case kCreateDatabase:
    case kAlterDatabase:
      return TranslateDatabase(std::move(words), context);
    case kCreateTable:
      return TranslateCreateTable(std::move(words), context);
    case kAlterTable:
      return TranslateAlterTable(TakeBody(words, statement), context);
    case kCreateIndex:
      return TranslateCreateIndex(words, context);
    case kCreateView:
    case kAlterView:
      return TranslateView(std::move(words), context);
    case kDropTable:
    case kDropView:
      return TranslateDrop(words, statement);
    case kRenameTable:
      return TranslateRename(statement);
    case kTablespace:
      context.Note("it is left out, since TiDB has no such objects");
      return Steps();
    default:
      return Steps{words.Text()};
  }
}

}  // namespace

Result<Translation> TranslateForTiDb(const Statement& statement, const ServerFacts& target,
                                     const TiDbRelease& release) {
  std::vector<std::string> notes;
  TRY_ASSIGN(const Statement prepared, Prepared(statement, notes));
  const bool enforces_foreign_keys =
      release.IsAtLeast(6, 6) && target.Get("tidb_enable_foreign_key") != "OFF";
  TranslationContext context{prepared, target, enforces_foreign_keys, std::move(notes)};

  Phrase words(prepared);
  TRY(TranslateIntroducers(words, statement.charset(), context));
  TRY_ASSIGN(Steps steps, StepsFor(std::move(words), context));
  if (steps.size() > 1) context.Note(fmt::format("it runs as {} statements", steps.size()));
  return Translation{.steps = std::move(steps), .notes = std::move(context.notes)};
}

}  // namespace binrelay
