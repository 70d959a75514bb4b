#include "tests/sim/applier/sql_reader.h"

#include <utility>

#include "base/text.h"

namespace binrelay::test {
namespace {

Cell Truth(bool holds) { return holds ? "1" : "0"; }

Formula Fixed(Cell value) {
  return [value = std::move(value)](const Row&, const Row&) { return value; };
}

Formula Combined(Formula left, Formula right, Cell (*combine)(const Cell&, const Cell&)) {
  return [left = std::move(left), right = std::move(right), combine](const Row& row,
                                                                     const Row& inserted) {
    return combine(left(row, inserted), right(row, inserted));
  };
}

// The applier negates nothing, so unknown may count as false.
Cell AreEqual(const Cell& a, const Cell& b) { return Truth(a && a == b); }
Cell AreSame(const Cell& a, const Cell& b) { return Truth(a == b); }
Cell Either(const Cell& a, const Cell& b) { return Truth(a == "1" || b == "1"); }
Cell Both(const Cell& a, const Cell& b) { return Truth(a == "1" && b == "1"); }
Cell Sum(const Cell& a, const Cell& b) {
  return a && b ? Cell(std::to_string(std::stoll(*a) + std::stoll(*b))) : std::nullopt;
}

}  // namespace

void SqlReader::Expect(std::string_view phrase) {
  if (!Accept(phrase)) FailHere();
}

std::string SqlReader::Name() {
  const std::optional<std::string> name = AcceptName();
  if (!name) FailHere();
  return name.value_or("");
}

TableName SqlReader::Table() {
  std::string first = Name();
  if (Accept(".")) return {std::move(first), Name()};
  return {session_.database, std::move(first)};
}

std::vector<std::string> SqlReader::Names() {
  std::vector<std::string> names;
  Expect("(");
  do {
    names.push_back(Name());
  } while (Accept(","));
  Expect(")");
  return names;
}

std::size_t SqlReader::ColumnOf(const ModelTable& table) {
  const Result<std::size_t> column = table.Find(Name());
  Fail(column.status());
  return column.ok() ? *column : 0;
}

Formula SqlReader::Expression(const ModelTable& table) {
  Formula formula = Conjunction(table);
  while (Accept("OR")) formula = Combined(std::move(formula), Conjunction(table), Either);
  return error_.ok() ? std::move(formula) : Fixed(std::nullopt);
}

Formula SqlReader::Conjunction(const ModelTable& table) {
  Formula formula = Comparison(table);
  while (Accept("AND")) formula = Combined(std::move(formula), Comparison(table), Both);
  return formula;
}

Formula SqlReader::Comparison(const ModelTable& table) {
  Formula left = Operand(table);
  if (Accept("+")) return Combined(std::move(left), Operand(table), Sum);
  if (Accept("=")) return Combined(std::move(left), Operand(table), AreEqual);
  if (Accept("IS NULL")) return Combined(std::move(left), Fixed(std::nullopt), AreSame);
  if (!Accept("IN (")) return left;
  Formula any = Fixed(Truth(false));
  do {
    any = Combined(std::move(any), Combined(left, Operand(table), AreEqual), Either);
  } while (Accept(","));
  Expect(")");
  return any;
}

Formula SqlReader::Operand(const ModelTable& table) {
  const Token::Kind kind = Peek().kind;
  if (kind == Token::Kind::kNumber || kind == Token::Kind::kString || Accept("_binary"))
    return Fixed(Next().text);
  if (Accept("X")) return Fixed(FromHex(Next().text));
  if (Accept("NULL")) return Fixed(std::nullopt);
  if (Sees("(") || (kind == Token::Kind::kWord && Peek(1).text == "(")) {
    Formula inner = Call(table);
    Expect(")");
    return inner;
  }
  return [column = ColumnOf(table)](const Row& row, const Row&) { return row[column]; };
}

// Up to the closing bracket.
Formula SqlReader::Call(const ModelTable& table) {
  if (Accept("(")) return Expression(table);
  if (Accept("CONNECTION_ID (")) return Fixed(std::to_string(session_.id));
  if (Accept("VALUES ("))
    return [column = ColumnOf(table)](const Row&, const Row& inserted) { return inserted[column]; };
  if (Accept("CAST (")) {
    Formula inner = Expression(table);
    Expect("AS BINARY");
    return inner;
  }
  Expect("IF (");
  if (!error_.ok()) return Fixed(std::nullopt);
  std::vector<Formula> parts;
  do {
    parts.push_back(Expression(table));
  } while (Accept(","));
  if (parts.size() != 3) FailHere();
  return [parts = std::move(parts)](const Row& row, const Row& inserted) {
    return parts[parts[0](row, inserted) == "1" ? 1 : 2](row, inserted);
  };
}

void SqlReader::Fail(Status error) {
  if (error_.ok()) error_ = std::move(error);
}

void SqlReader::FailHere() { Fail({kUnknownSql, "unknown SQL at '" + Peek().text + "'"}); }

Status SqlReader::Finish() {
  if (!AtEnd()) FailHere();
  return error_;
}

}  // namespace binrelay::test
