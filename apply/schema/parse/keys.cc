#include "apply/schema/parse/grammar.h"
#include "base/text.h"

namespace binrelay::schema {
namespace {

constexpr std::size_t kMostKeyParts = 64;  // MySQL allows 16, and MariaDB 32.

KeyPart ReadKeyPart(Reader& in) {
  KeyPart part;
  if (in.Sees("(")) {
    part.expression = in.InBrackets();
    if (part.expression.empty()) in.Fail();
  } else {
    part.column = in.ColumnName();
    if (in.Accept("(")) {
      part.prefix = in.Number();
      in.Expect(")");
    }
  }
  part.is_descending = in.AcceptOneOf({"ASC", "DESC"}) == "DESC";
  return part;
}

bool AcceptIndexType(Reader& in, Index& index) {
  const bool has_word = in.Sees("USING") || (in.Sees("TYPE") && IsName(in.Peek(1)));
  if (!has_word) return false;
  in.Next();
  index.is_hashed = ToLower(in.Name()) == "hash";
  return true;
}

bool AcceptIndexOption(Reader& in, Index& index) {
  if (in.Accept("COMMENT")) {
    index.comment = in.String();
  } else if (in.Accept("WITH PARSER")) {
    index.parser = ToLower(in.Name());
  } else if (!in.AcceptOneOf({"INVISIBLE", "IGNORED"}).empty()) {
    index.is_invisible = true;
  } else if (!in.AcceptOneOf({"VISIBLE", "NOT IGNORED"}).empty()) {
    index.is_invisible = false;
  } else if (in.SeesOneOf("KEY_BLOCK_SIZE ENGINE_ATTRIBUTE SECONDARY_ENGINE_ATTRIBUTE")) {
    in.Next();
    in.Accept("=");
    in.Next();
  } else {
    return AcceptIndexType(in, index);
  }
  return true;
}

std::string ReadAction(Reader& in) {
  const std::string_view action =
      in.AcceptOneOf({"CASCADE", "SET NULL", "RESTRICT", "NO ACTION", "SET DEFAULT"});
  if (action.empty()) in.Fail();
  return std::string(action);
}

Index::Kind ReadIndexKind(Reader& in) {
  using enum Index::Kind;
  const Index::Kind kind = in.Accept("PRIMARY")    ? kPrimary
                           : in.Accept("UNIQUE")   ? kUnique
                           : in.Accept("FULLTEXT") ? kFullText
                           : in.Accept("SPATIAL")  ? kSpatial
                                                   : kPlain;
  if (in.AcceptOneOf({"KEY", "INDEX"}).empty() && kind == kPlain) in.Fail();
  return kind;
}

}  // namespace

bool SeesKeyOrConstraint(const Reader& in) {
  return in.SeesOneOf("CONSTRAINT PRIMARY UNIQUE KEY INDEX FOREIGN FULLTEXT SPATIAL CHECK");
}

void ReadKeyOrConstraint(Reader& in) {
  const std::size_t start = in.mark();
  KeyClause key;
  if (in.Accept("CONSTRAINT")) {
    key.is_conditional = in.AcceptCondition();
    if (!SeesKeyOrConstraint(in)) key.constraint_name = in.ColumnName();
  }
  if (in.Accept("CHECK")) {
    in.syntax().checks.push_back({ReadCheck(in), "", key.is_conditional});
    in.syntax().checks.back().check.name = key.constraint_name;
    return;
  }
  const bool is_foreign = in.Accept("FOREIGN KEY");
  if (!is_foreign) key.index.kind = ReadIndexKind(in);
  key.is_conditional = in.AcceptCondition() || key.is_conditional;
  if (!in.Sees("(") && !in.Sees("USING")) key.index.name = in.ColumnName();
  AcceptIndexType(in, key.index);
  ReadKeyBody(in, key.index);
  if (is_foreign) {
    in.Expect("REFERENCES");
    ReadReferences(in, key);
    for (const KeyPart& part : key.index.parts) key.foreign_key->columns.push_back(part.column);
  }
  key.index.hints = in.HintsSince(start);
  in.syntax().keys.push_back(std::move(key));
}

void ReadKeyBody(Reader& in, Index& index) {
  in.Expect("(");
  do {
    index.parts.push_back(ReadKeyPart(in));
  } while (index.parts.size() < kMostKeyParts && in.Accept(","));
  in.Expect(")");
  in.Accept("NOWAIT");
  if (in.Accept("WAIT")) in.Number();
  while (AcceptIndexOption(in, index)) {
  }
}

void SkipIndexType(Reader& in) {
  Index ignored;
  AcceptIndexType(in, ignored);
}

// A parent without a schema is in the child's.
void ReadReferences(Reader& in, KeyClause& clause) {
  const NamedObject parent = in.Table(in.statement().objects.front().name.schema);
  in.syntax().references.push_back({parent});
  ForeignKey& key = clause.foreign_key.emplace(ForeignKey{.parent = parent.name});
  if (in.Sees("(")) key.parent_columns = in.NamesInBrackets();
  if (key.parent_columns.size() > kMostKeyParts) in.Fail();
  clause.says_match = in.Accept("MATCH");
  if (clause.says_match) in.Name();
  while (true) {
    if (in.Accept("ON DELETE")) {
      key.on_delete = ReadAction(in);
    } else if (in.Accept("ON UPDATE")) {
      key.on_update = ReadAction(in);
    } else {
      return;
    }
  }
}

Check ReadCheck(Reader& in) {
  Check check{.condition = in.InBrackets()};
  if (check.condition.empty()) in.Fail();
  check.is_enforced = in.AcceptOneOf({"ENFORCED", "NOT ENFORCED"}) != "NOT ENFORCED";
  return check;
}

}  // namespace binrelay::schema
