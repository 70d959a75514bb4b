#include "apply/schema/parse/parser.h"

#include <array>

#include "apply/schema/parse/grammar.h"

namespace binrelay::schema {
namespace {

struct Opening {
  std::string_view words;
  StatementKind kind;
};

class StatementReader {
  using enum StatementKind;

  // clang-format off
  // Statements that their first words give away.
  static constexpr auto kOpenings = std::to_array<Opening>({
      {"GRANT", kAccount}, {"REVOKE", kAccount}, {"RENAME USER", kAccount},
      {"SET PASSWORD", kAccount}, {"SET DEFAULT ROLE", kAccount},
      {"FLUSH", kAdministration}, {"ANALYZE", kAdministration}, {"OPTIMIZE", kAdministration},
      {"REPAIR", kAdministration}, {"INSTALL", kAdministration}, {"UNINSTALL", kAdministration},
      {"SELECT", kRows}, {"DO", kRows}, {"WITH", kRows}, {"LOAD", kRows},
  });

  // What can follow CREATE, ALTER or DROP without being about a database, table or view.
  static constexpr auto kOtherObjects = std::to_array<Opening>({
      {"TRIGGER", kTrigger}, {"EVENT", kEvent}, {"PROCEDURE", kRoutine}, {"FUNCTION", kRoutine},
      {"AGGREGATE", kRoutine}, {"PACKAGE", kRoutine}, {"LIBRARY", kRoutine}, {"USER", kAccount},
      {"ROLE", kAccount}, {"TEMPORARY", kAdministration}, {"SERVER", kAdministration},
      {"INSTANCE", kAdministration}, {"RESOURCE GROUP", kAdministration},
      {"UNDO TABLESPACE", kAdministration}, {"TABLESPACE", kTablespace},
      {"SPATIAL REFERENCE", kTablespace},
  });
  // clang-format on

 public:
  StatementReader(Statement& statement, Syntax& syntax)
      : statement_(statement), syntax_(syntax), in_(statement, syntax) {}

  Status Run() {
    while (in_.Accept("SET STATEMENT")) in_.SkipPast("FOR");
    syntax_.view.verb = {in_.Peek().begin, in_.Peek().end};
    statement_.kind = Read();
    return in_.error();
  }

 private:
  enum class Verb { kCreate, kAlter, kDrop };

  StatementKind Read() {
    if (const auto kind = AcceptKind(kOpenings)) return *kind;
    if (in_.Accept("CREATE")) return ReadDefinition(Verb::kCreate);
    if (in_.Accept("ALTER")) return ReadDefinition(Verb::kAlter);
    if (in_.Accept("DROP")) return ReadDefinition(Verb::kDrop);
    if (in_.Accept("RENAME TABLE") || in_.Accept("RENAME TABLES")) return ReadRenames();
    if (in_.Accept("TRUNCATE")) {
      in_.Accept("TABLE");
      return ReadObject() ? kTruncateTable : kUnknown;
    }
    return ReadRows();
  }

  // The table is named only where it is surely the only one that changes.
  StatementKind ReadRows() {
    const std::string_view verb = in_.AcceptOneOf({"INSERT", "REPLACE", "UPDATE", "DELETE"});
    if (verb.empty()) return kUnknown;
    while (in_.SeesOneOf("LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE INTO FROM")) in_.Next();
    ReadObject();
    if (verb == "UPDATE" || verb == "DELETE") {
      syntax_.row_ops = {verb == "UPDATE" ? RowOp::kUpdate : RowOp::kDelete};
      if (!in_.SeesOneOf("SET WHERE ORDER LIMIT") && !in_.AtEnd()) statement_.objects.clear();
      return kRows;
    }
    syntax_.row_ops = {RowOp::kInsert};
    while (!in_.AtEnd() && !in_.Sees("ON DUPLICATE KEY UPDATE")) in_.Next();
    if (verb == "REPLACE" || !in_.AtEnd()) syntax_.row_ops.push_back(RowOp::kUpdate);
    if (verb == "REPLACE") syntax_.row_ops.push_back(RowOp::kDelete);
    return kRows;
  }

  StatementKind ReadDefinition(Verb verb) {
    ReadModifiers();
    if (const auto kind = AcceptKind(kOtherObjects)) return *kind;
    if (in_.Accept("DATABASE") || in_.Accept("SCHEMA")) return ReadDatabase(verb);
    const std::string_view index = in_.AcceptOneOf({"UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"});
    if (in_.Accept("INDEX")) return ReadIndex(verb, index);
    const std::string_view what = in_.AcceptOneOf({"VIEW", "TABLE", "TABLES", "SEQUENCE"});
    if (what.empty()) return kUnknown;
    syntax_.is_sequence = what == "SEQUENCE";
    do {
      if (!ReadObject()) return kUnknown;
    } while (verb == Verb::kDrop && in_.Accept(","));
    if (verb == Verb::kDrop) return what == "VIEW" ? kDropView : kDropTable;
    if (what == "VIEW") {
      ReadViewBody(in_);
      return verb == Verb::kCreate ? kCreateView : kAlterView;
    }
    return verb == Verb::kCreate ? ReadNewTable() : ReadAlter();
  }

  void ReadModifiers() {
    while (true) {
      const std::size_t start = in_.mark();
      if (in_.Accept("DEFINER =")) {
        in_.Next();
        if (!in_.Accept("( )") && in_.Peek().kind == Token::Kind::kUserVariable) in_.Next();
        syntax_.view.definer = in_.SpansSince(start);
      } else if (in_.Accept("ALGORITHM =") || in_.Accept("SQL SECURITY")) {
        in_.Next();
      } else if (in_.Accept("OR REPLACE")) {
        syntax_.or_replace = true;
      } else if (in_.Accept("IGNORE")) {
        syntax_.ignores_errors = true;
      } else if (in_.AcceptOneOf({"ONLINE", "OFFLINE"}).empty()) {
        return;
      }
    }
  }

  // In row format the server logs CREATE ... SELECT as a plain CREATE, and then the rows.
  StatementKind ReadNewTable() {
    const std::size_t body = in_.mark();
    while (!in_.AtEnd() && !in_.SeesOneOf("SELECT TABLE") && !in_.Sees("VALUES ROW")) in_.Next();
    if (!in_.AtEnd()) return kRows;
    in_.Rewind(body);
    if (!syntax_.is_sequence) ReadCreateTable(in_);
    return kCreateTable;
  }

  StatementKind ReadAlter() {
    if (syntax_.is_sequence) return kAlterTable;
    for (NamedObject& other : ReadAlterTable(in_)) statement_.objects.push_back(std::move(other));
    return kAlterTable;
  }

  StatementKind ReadIndex(Verb verb, std::string_view kind) {
    using enum Index::Kind;
    const bool is_conditional = in_.AcceptCondition();
    const std::string name = in_.Name();
    SkipIndexType(in_);
    in_.Expect("ON");
    if (verb == Verb::kAlter || !ReadObject()) return kUnknown;
    if (verb == Verb::kDrop || syntax_.or_replace) {
      syntax_.drops.push_back(
          {DropClause::What::kIndex, name, is_conditional || syntax_.or_replace});
    }
    if (verb == Verb::kDrop) return kDropIndex;
    KeyClause key{.index = {name}, .is_conditional = is_conditional};
    key.index.kind = kind == "UNIQUE"     ? kUnique
                     : kind == "FULLTEXT" ? kFullText
                     : kind == "SPATIAL"  ? kSpatial
                                          : kPlain;
    in_.Rest([&] {
      ReadKeyBody(in_, key.index);
      if (kind == "VECTOR") in_.Fail();
      while (!in_.AcceptOneOf({"ALGORITHM", "LOCK"}).empty()) {
        in_.Accept("=");
        in_.Next();
      }
    });
    syntax_.keys.push_back(std::move(key));
    return kCreateIndex;
  }

  StatementKind ReadRenames() {
    do {
      if (!ReadObject()) return kUnknown;
      in_.SkipPast("TO");
      if (!ReadObject()) return kUnknown;
    } while (in_.Accept(","));
    return kRenameTable;
  }

  // ALTER DATABASE may leave out the name.
  StatementKind ReadDatabase(Verb verb) {
    syntax_.is_conditional = in_.AcceptCondition();
    const bool lacks_name = verb == Verb::kAlter &&
                            in_.SeesOneOf("DEFAULT CHAR CHARACTER CHARSET COLLATE ENCRYPTION READ");
    const std::size_t at = in_.Peek().begin;
    statement_.objects.push_back(lacks_name ? NamedObject{{statement_.event.database}, at, at}
                                            : in_.Database());
    if (!in_.ok()) return kUnknown;
    in_.Rest([this] {
      while (in_.Accept("READ ONLY") ? AcceptReadOnly() : AcceptTableOption(in_)) {
      }
    });
    return verb == Verb::kCreate  ? kCreateDatabase
           : verb == Verb::kAlter ? kAlterDatabase
                                  : kDropDatabase;
  }

  bool AcceptReadOnly() {
    in_.Accept("=");
    syntax_.options.push_back({"READ ONLY", in_.Next().text});
    return true;
  }

  bool ReadObject() {
    const std::size_t start = in_.mark();
    if (in_.AcceptCondition()) {
      syntax_.is_conditional = true;
      syntax_.view.if_not_exists = in_.SpansSince(start);
    }
    NamedObject object = in_.Table(statement_.event.database);
    if (in_.ok()) statement_.objects.push_back(std::move(object));
    return in_.ok();
  }

  template <std::size_t kCount>
  std::optional<StatementKind> AcceptKind(const std::array<Opening, kCount>& openings) {
    for (const Opening& opening : openings) {
      if (in_.Accept(opening.words)) return opening.kind;
    }
    return std::nullopt;
  }

  Statement& statement_;
  Syntax& syntax_;
  Reader in_;
};

}  // namespace

Status ParseInto(Statement& statement) {
  const auto syntax = std::make_shared<Syntax>();
  statement.syntax = syntax;
  return StatementReader(statement, *syntax).Run();
}

}  // namespace binrelay::schema
