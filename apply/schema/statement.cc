#include "apply/schema/statement.h"

#include <algorithm>
#include <array>
#include <limits>

#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using enum StatementKind;

struct Phrase {
  std::string_view words;
  StatementKind kind;
};

// clang-format off
constexpr auto kKindNames = std::to_array<std::string_view>({
    "create database", "alter database", "drop database", "create table", "alter table",
    "drop table", "rename table", "truncate table", "create index", "drop index", "create view",
    "alter view", "drop view", "tablespace", "trigger", "event", "routine", "account",
    "administration", "rows", "unknown",
});

// Statements that their first words give away.
constexpr auto kOpenings = std::to_array<Phrase>({
    {"GRANT", kAccount}, {"REVOKE", kAccount}, {"RENAME USER", kAccount},
    {"SET PASSWORD", kAccount}, {"SET DEFAULT ROLE", kAccount},
    {"FLUSH", kAdministration}, {"ANALYZE", kAdministration}, {"OPTIMIZE", kAdministration},
    {"REPAIR", kAdministration}, {"INSTALL", kAdministration}, {"UNINSTALL", kAdministration},
    {"SELECT", kRows}, {"DO", kRows}, {"WITH", kRows}, {"LOAD", kRows},
});

// What can follow CREATE, ALTER or DROP without being about a database, table or view.
constexpr auto kOtherObjects = std::to_array<Phrase>({
    {"TRIGGER", kTrigger}, {"EVENT", kEvent}, {"PROCEDURE", kRoutine}, {"FUNCTION", kRoutine},
    {"AGGREGATE", kRoutine}, {"PACKAGE", kRoutine}, {"LIBRARY", kRoutine}, {"USER", kAccount},
    {"ROLE", kAccount}, {"TEMPORARY", kAdministration}, {"SERVER", kAdministration},
    {"INSTANCE", kAdministration}, {"RESOURCE GROUP", kAdministration},
    {"UNDO TABLESPACE", kAdministration}, {"TABLESPACE", kTablespace},
    {"SPATIAL REFERENCE", kTablespace},
});
// clang-format on

class Classifier {
 public:
  explicit Classifier(Statement& statement) : statement_(statement), tokens_(statement.Lex()) {}

  Status Run() {
    while (tokens_.Accept("SET STATEMENT")) SkipPast("FOR");
    statement_.kind = Classify();
    return error_;
  }

 private:
  enum class Verb { kCreate, kAlter, kDrop };

  StatementKind Classify() {
    if (const auto kind = AcceptKind(kOpenings)) return *kind;
    if (tokens_.Accept("CREATE")) return ClassifyDefinition(Verb::kCreate);
    if (tokens_.Accept("ALTER")) return ClassifyDefinition(Verb::kAlter);
    if (tokens_.Accept("DROP")) return ClassifyDefinition(Verb::kDrop);
    if (tokens_.Accept("RENAME TABLE") || tokens_.Accept("RENAME TABLES")) return ReadRenames();
    if (tokens_.Accept("TRUNCATE")) {
      tokens_.Accept("TABLE");
      return ReadTable() ? kTruncateTable : kUnknown;
    }
    return ClassifyRows();
  }

  // The table is named only where it is surely the only one that changes.
  StatementKind ClassifyRows() {
    const bool inserts = tokens_.Accept("INSERT") || tokens_.Accept("REPLACE");
    if (!inserts && !tokens_.Accept("UPDATE") && !tokens_.Accept("DELETE")) return kUnknown;
    while (AcceptOne({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO", "FROM"})) {
    }
    ReadTable();
    if (!inserts && !tokens_.Sees("SET") && !tokens_.Sees("WHERE") && !tokens_.AtEnd()) {
      statement_.objects.clear();
    }
    return kRows;
  }

  StatementKind ClassifyDefinition(Verb verb) {
    const auto by_verb = [verb](StatementKind create, StatementKind alter, StatementKind drop) {
      return verb == Verb::kCreate ? create : verb == Verb::kAlter ? alter : drop;
    };
    SkipModifiers();
    if (const auto kind = AcceptKind(kOtherObjects)) return *kind;
    if (tokens_.Accept("DATABASE") || tokens_.Accept("SCHEMA")) {
      ReadDatabase(verb);
      return by_verb(kCreateDatabase, kAlterDatabase, kDropDatabase);
    }
    AcceptOne({"UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"});
    if (tokens_.Accept("INDEX")) {
      SkipPast("ON");
      return ReadTable() ? by_verb(kCreateIndex, kUnknown, kDropIndex) : kUnknown;
    }
    const bool is_view = tokens_.Accept("VIEW");
    if (!is_view && !AcceptOne({"TABLE", "TABLES", "SEQUENCE"})) return kUnknown;
    do {
      if (!ReadTable()) return kUnknown;
    } while (verb == Verb::kDrop && tokens_.Accept(","));
    if (is_view) return by_verb(kCreateView, kAlterView, kDropView);
    if (verb == Verb::kAlter) ReadOtherTablesOfAlter();
    return by_verb(verb == Verb::kCreate && FillsItself() ? kRows : kCreateTable, kAlterTable,
                   kDropTable);
  }

  void SkipModifiers() {
    while (true) {
      if (tokens_.Accept("DEFINER =")) {
        SkipAccount();
      } else if (tokens_.Accept("ALGORITHM =") || tokens_.Accept("SQL SECURITY")) {
        tokens_.Next();
      } else if (!AcceptOne({"OR REPLACE", "ONLINE", "OFFLINE", "IGNORE"})) {
        return;
      }
    }
  }

  void SkipAccount() {
    tokens_.Next();
    if (!tokens_.Accept("( )") && tokens_.Peek().kind == Token::Kind::kUserVariable) tokens_.Next();
  }

  StatementKind ReadRenames() {
    do {
      if (!ReadTable()) return kUnknown;
      SkipPast("TO");
      if (!ReadTable()) return kUnknown;
    } while (tokens_.Accept(","));
    return kRenameTable;
  }

  // RENAME and WITH are reserved words, so they cannot be a column's bare name.
  void ReadOtherTablesOfAlter() {
    while (!tokens_.AtEnd()) {
      if (tokens_.Accept("RENAME")) {
        if (AcceptOne({"COLUMN", "INDEX", "KEY"})) continue;
        AcceptOne({"TO", "AS", "="});
        ReadTable();
      } else if (tokens_.Accept("WITH TABLE") || tokens_.Accept("TO TABLE") ||
                 tokens_.Accept("CONVERT TABLE")) {
        ReadTable();
      } else {
        tokens_.Next();
      }
    }
  }

  // In row format the server logs CREATE ... SELECT as a plain CREATE, and then the rows.
  bool FillsItself() {
    while (!tokens_.AtEnd() && !tokens_.Sees("SELECT") && !tokens_.Sees("AS TABLE")) tokens_.Next();
    return !tokens_.AtEnd();
  }

  // ALTER DATABASE may leave out the name.
  void ReadDatabase(Verb verb) {
    AcceptOne({"IF EXISTS", "IF NOT EXISTS"});
    NamedObject database{{statement_.event.database}, tokens_.Peek().begin, tokens_.Peek().begin};
    const bool is_option = verb == Verb::kAlter && AcceptOne({"DEFAULT", "CHARACTER", "CHARSET",
                                                              "COLLATE", "ENCRYPTION", "READ"});
    if (!is_option) database.name.schema = ReadName(database.end).value_or("");
    statement_.objects.push_back(std::move(database));
  }

  bool ReadTable() {
    AcceptOne({"IF EXISTS", "IF NOT EXISTS"});
    NamedObject table{{statement_.event.database}, tokens_.Peek().begin};
    std::optional<std::string> name = tokens_.Sees(".") ? table.name.schema : ReadName(table.end);
    if (name && tokens_.Accept(".")) {
      table.name.schema = *name;
      name = ReadName(table.end);
    }
    if (!name) return false;
    table.name.table = *name;
    statement_.objects.push_back(std::move(table));
    return true;
  }

  std::optional<std::string> ReadName(std::size_t& end) {
    const Token& token = tokens_.Next();
    if (token.kind == Token::Kind::kSymbol || token.kind == Token::Kind::kEnd) return std::nullopt;
    end = token.end;
    const Result<std::string> name = ToUtf8(token.text, statement_.charset());
    if (name.ok()) return *name;
    error_ = name.status().In("a name in the statement");
    return std::nullopt;
  }

  template <std::size_t kCount>
  std::optional<StatementKind> AcceptKind(const std::array<Phrase, kCount>& phrases) {
    for (const Phrase& phrase : phrases) {
      if (tokens_.Accept(phrase.words)) return phrase.kind;
    }
    return std::nullopt;
  }

  bool AcceptOne(std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [this](auto phrase) { return tokens_.Accept(phrase); });
  }

  void SkipPast(std::string_view word) {
    while (!tokens_.AtEnd() && !tokens_.Accept(word)) tokens_.Next();
  }

  Statement& statement_;
  Tokens tokens_;
  Status error_;
};

}  // namespace

std::string_view NameOf(StatementKind kind) { return kKindNames[static_cast<std::size_t>(kind)]; }

Result<Statement> Statement::Parse(StatementEvent event, Flavor flavor) {
  Statement statement{std::move(event), flavor};
  TRY(Classifier(statement).Run());
  return statement;
}

std::string_view Statement::charset() const {
  const std::string_view name = CharsetOfCollation(event.client_charset);
  return name.empty() ? "utf8mb4" : name;
}

// Before it logs a statement, a server turns the versioned comments that it skipped into plain
// ones.
Tokens Statement::Lex() const {
  const SqlDialect dialect{
      .version = std::numeric_limits<unsigned>::max(),
      .is_mariadb = flavor == Flavor::kMariaDb,
      .backslash_escapes = (event.sql_mode & sql_mode::kNoBackslashEscapes) == 0,
      .ansi_quotes = (event.sql_mode & sql_mode::kAnsiQuotes) != 0,
      .charset = charset()};
  constexpr std::size_t kLimit = std::size_t{1} << 20;  // Far beyond any table's definition.
  return {event.sql, dialect, kLimit};
}

std::string Statement::Excerpt() const {
  constexpr std::size_t kLongest = 1000;
  const Result<std::string> converted = ToUtf8(event.sql, charset());
  const std::string& text = converted.ok() ? *converted : event.sql;
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace binrelay
