#include "apply/dialect/dialect.h"

#include "apply/dialect/mysql_dialect.h"
#include "apply/dialect/tidb/tidb_dialect.h"

namespace binrelay {

Result<std::unique_ptr<Dialect>> DetectDialect(ServerSession& session, const ServerFacts& facts,
                                               const std::string& applier) {
  TRY_ASSIGN(const std::optional<TiDbRelease> tidb, TiDbRelease::Ask(session, facts));
  if (tidb) return std::make_unique<TiDbDialect>(facts, *tidb);
  return std::make_unique<MySqlDialect>(facts, applier);
}

}  // namespace binrelay
