#include "apply/target/dialect.h"

#include "apply/target/mysql_dialect.h"
#include "apply/tidb/tidb_dialect.h"

namespace binrelay {

Result<std::unique_ptr<Dialect>> DetectDialect(TargetSession& session, const TargetFacts& facts,
                                               const std::string& applier) {
  TRY_ASSIGN(const std::optional<TiDbRelease> tidb, TiDbRelease::Ask(session, facts));
  if (tidb) return std::make_unique<TiDbDialect>(facts, *tidb);
  return std::make_unique<MySqlDialect>(facts, applier);
}

}  // namespace binrelay
