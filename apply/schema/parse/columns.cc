#include "apply/schema/names.h"
#include "apply/schema/parse/grammar.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

constexpr std::string_view kNowWords = "CURRENT_TIMESTAMP NOW LOCALTIME LOCALTIMESTAMP";

// The lexer cuts a number such as -1.5e-3 into several tokens.
void ReadNumber(Reader& in, Expression& value) {
  if (in.Sees("-") || in.Sees("+")) in.AppendTerm(value);
  for (bool goes_on = true; goes_on && in.ok();) {
    const Token& token = in.Peek();
    const bool ends_in_exponent =
        !token.text.starts_with("0x") && ToLower(token.text).ends_with('e');
    const bool wants_digits = in.Sees(".") || in.Sees("-") || in.Sees("+");
    in.AppendTerm(value);
    const Token& next = in.Peek();
    goes_on = next.begin == token.end && !next.text.empty() &&
              (in.Sees(".") || (wants_digits && IsDigit(next.text[0])) ||
               (ends_in_exponent && (in.Sees("-") || in.Sees("+"))));
  }
}

bool SeesNumber(const Reader& in) {
  const Token& token = in.Peek();
  const bool is_bare = token.kind == Token::Kind::kWord || token.kind == Token::Kind::kNumber;
  return in.Sees("-") || in.Sees("+") || in.Sees(".") || (is_bare && IsDigit(token.text[0]));
}

// Returns false unless a literal comes next.
bool AcceptLiteral(Reader& in, Expression& value) {
  const auto sees_string = [&in](std::size_t ahead) {
    return in.Peek(ahead).kind == Token::Kind::kString;
  };
  if (in.Peek().kind == Token::Kind::kWord && in.Peek().text.starts_with('_')) in.AppendTerm(value);
  if (in.SeesOneOf("X B N DATE TIME TIMESTAMP") && sees_string(1)) in.AppendTerm(value);
  if (sees_string(0) || in.SeesOneOf("TRUE FALSE")) {
    in.AppendTerm(value);
  } else if (SeesNumber(in)) {
    ReadNumber(in, value);
  }
  return !value.empty();
}

// What one column's attributes add to the syntax.
class ColumnReader {
 public:
  ColumnReader(Reader& in, ColumnClause& clause)
      : in_(in), clause_(clause), column_(clause.column) {}

  void Run() {
    if (in_.Accept("SERIAL")) {
      column_.type = {.name = "bigint", .is_unsigned = true};
      MakeSerial();
    } else {
      ReadDataType(in_, clause_);
    }
    while (AcceptEncoding() || AcceptValueRule() || AcceptConstraint() || AcceptOther()) {
    }
    if (in_.Accept("FIRST")) clause_.after = "";
    if (in_.Accept("AFTER")) clause_.after = in_.ColumnName();
  }

  // A column has at most one key of its own, and that comes before its foreign key.
  void AddKeys(const std::string& hints) {
    std::vector<KeyClause>& keys = in_.syntax().keys;
    const bool is_for_key = is_primary_ && Contains(ToLower(hints), "clustered");
    if (!is_for_key) column_.hints = hints;
    const auto add = [&](Index::Kind kind) -> KeyClause& {
      return keys.emplace_back(KeyClause{.index = {.kind = kind, .parts = {{column_.name}}},
                                         .of_column = column_.name,
                                         .is_conditional = clause_.is_conditional});
    };
    if (is_primary_) add(Index::Kind::kPrimary).index.hints = is_for_key ? hints : "";
    if (is_unique_ && (!is_primary_ || in_.statement().flavor == Flavor::kMySql)) {
      add(Index::Kind::kUnique);
    }
    if (!reference_.foreign_key) return;
    KeyClause& key = add(Index::Kind::kPlain);
    key.foreign_key = reference_.foreign_key;
    key.foreign_key->columns = {column_.name};
    key.constraint_name = reference_.constraint_name;
  }

 private:
  void MakeSerial() {
    column_.auto_increment = is_unique_ = true;
    clause_.nullable = false;
  }

  bool AcceptEncoding() {
    CharsetClause& charset = clause_.charset;
    if (in_.Accept("BINARY")) return charset.is_binary = true;
    const std::string_view word = in_.AcceptOneOf({"ASCII", "UNICODE", "BYTE"});
    if (word.empty()) return AcceptCharset(in_, charset);
    charset.charset = word == "ASCII" ? "latin1" : word == "UNICODE" ? "ucs2" : "binary";
    return true;
  }

  bool AcceptValueRule() {
    if (in_.Accept("NOT NULL")) {
      clause_.nullable = false;
      in_.Accept("ENABLE");
    } else if (in_.Accept("NULL")) {
      clause_.nullable = true;
    } else if (in_.Accept("DEFAULT")) {
      column_.initial = ReadDefault(in_);
    } else if (in_.Accept("ON UPDATE")) {
      column_.updates_itself = ReadDefault(in_).kind == Default::Kind::kNow;
    } else if (in_.Accept("AUTO_INCREMENT")) {
      column_.auto_increment = true;
      clause_.nullable = false;
    } else if (in_.Accept("SERIAL DEFAULT VALUE")) {
      MakeSerial();
    } else if (!in_.AcceptOneOf({"GENERATED ALWAYS AS", "AS"}).empty()) {
      column_.generation = in_.InBrackets();
      column_.is_stored = !in_.AcceptOneOf({"STORED", "PERSISTENT"}).empty();
      in_.Accept("VIRTUAL");
    } else {
      return false;
    }
    return true;
  }

  bool AcceptConstraint() {
    if (!in_.AcceptOneOf({"UNIQUE KEY", "UNIQUE"}).empty()) return is_unique_ = true;
    if (!in_.AcceptOneOf({"PRIMARY KEY", "KEY"}).empty()) return is_primary_ = true;
    const bool is_named = in_.Accept("CONSTRAINT") && !in_.SeesOneOf("CHECK REFERENCES");
    const std::string name = is_named ? in_.Name() : "";
    if (in_.Accept("CHECK")) {
      in_.syntax().checks.push_back({ReadCheck(in_), column_.name});
      in_.syntax().checks.back().check.name = name;
      column_.check = in_.syntax().checks.back().check.condition;
    } else if (in_.Accept("REFERENCES")) {
      ReadReferences(in_, reference_);
      reference_.constraint_name = name;
    } else {
      if (is_named) in_.Fail();
      return false;
    }
    return true;
  }

  bool AcceptOther() {
    if (in_.Accept("COMMENT")) {
      column_.comment = in_.String();
    } else if (in_.SeesOneOf("VISIBLE INVISIBLE")) {
      column_.is_invisible = in_.Sees("INVISIBLE");
      in_.Next();
    } else if (in_.Accept("COMPRESSED")) {
      column_.is_compressed = true;
      if (in_.Accept("=")) in_.Name();
    } else if (in_.Accept("SRID")) {
      column_.srid = in_.Number();
    } else if (in_.SeesOneOf("COLUMN_FORMAT STORAGE REF_SYSTEM_ID ENGINE_ATTRIBUTE "
                             "SECONDARY_ENGINE_ATTRIBUTE")) {
      in_.Next();
      in_.Accept("=");
      in_.Next();
    } else {
      return in_.Accept("NOT SECONDARY");
    }
    return true;
  }

  Reader& in_;
  ColumnClause& clause_;
  Column& column_;
  bool is_primary_ = false;
  bool is_unique_ = false;
  KeyClause reference_;
};

}  // namespace

// MariaDB needs no brackets around a call or a column.
Default ReadDefault(Reader& in) {
  if (in.Accept("NULL")) return {};
  if (in.Sees("(")) return {Default::Kind::kExpression, in.InBrackets()};
  Default initial{Default::Kind::kLiteral};
  if (AcceptLiteral(in, initial.value)) return initial;
  initial.kind = in.SeesOneOf(kNowWords) ? Default::Kind::kNow : Default::Kind::kExpression;
  if (!IsName(in.Peek())) in.Fail();
  if (in.Sees("NEXT VALUE FOR") || in.Sees("PREVIOUS VALUE FOR")) {
    for (int words = 0; words < 3; ++words) in.AppendTerm(initial.value);
    const bool has_schema = in.Peek(1).text == ".";
    for (int terms = has_schema ? 2 : 0; terms > 0; --terms) in.AppendTerm(initial.value);
  }
  in.AppendTerm(initial.value);
  if (in.Sees("(")) in.AppendBrackets(initial.value);
  return initial;
}

void ReadColumn(Reader& in, ColumnClause clause) {
  const std::size_t start = in.mark();
  ColumnReader reader(in, clause);
  reader.Run();
  reader.AddKeys(in.HintsSince(start));
  in.syntax().columns.push_back(std::move(clause));
}

}  // namespace binrelay::schema
