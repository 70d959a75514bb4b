#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/sql/lexer.h"
#include "tests/sim/applier/database.h"

namespace binrelay::test {

// SQL that the model does not know. It fails the run.
inline constexpr Status::Reason kUnknownSql = StopReason("unknown_sql");

// `inserted` is the row that VALUES() reads.
using Formula = std::function<Cell(const Row& row, const Row& inserted)>;

// Reads a statement's parts. After an error it gives empty ones, and Finish() reports it.
class SqlReader : public Tokens {
 public:
  SqlReader(std::string_view sql, const ModelSession& session)
      : Tokens(sql, {}, SIZE_MAX), session_(session) {}

  void Expect(std::string_view phrase);
  std::string Name();
  TableName Table();
  // In brackets.
  std::vector<std::string> Names();
  std::size_t ColumnOf(const ModelTable& table);
  Formula Expression(const ModelTable& table);
  Cell Constant() { return Expression({})({}, {}); }

  void Fail(Status error);
  // Fails also unless the whole statement has been read.
  Status Finish();

 private:
  Formula Conjunction(const ModelTable& table);
  Formula Comparison(const ModelTable& table);
  Formula Operand(const ModelTable& table);
  Formula Call(const ModelTable& table);
  void FailHere();

  const ModelSession& session_;
  Status error_;
};

}  // namespace binrelay::test
