#pragma once

// The SQL that an applier sends to MySQL or MariaDB. Of the product it uses only the lexer, so that
// a mistake in the product's schema model cannot cancel out.

#include <string_view>

#include "tests/sim/applier/sql_reader.h"

namespace binrelay::test {

// Fails with a server's error, kBlocked or kUnknownSql.
Result<ResultSet> ExecuteSql(ModelDatabase& database, ModelSession& session, std::string_view sql);

bool IsDdl(std::string_view sql);
bool IsRowChange(std::string_view sql);

// The parts of ExecuteSql().
struct SqlRequest {
  ModelDatabase& database;
  ModelSession& session;
  SqlReader& in;
};
Result<ResultSet> ExecuteOnRows(SqlRequest request);
Status ExecuteDdl(SqlRequest request);
Result<ResultSet> QueryCatalogue(SqlRequest request);

}  // namespace binrelay::test
