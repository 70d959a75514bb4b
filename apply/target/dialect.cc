#include "apply/target/dialect.h"

#include "apply/target/mysql_dialect.h"

namespace binrelay {

Result<std::unique_ptr<Dialect>> DetectDialect(TargetSession& /*session*/, const TargetFacts& facts,
                                               const std::string& applier) {
  return std::make_unique<MySqlDialect>(facts, applier);
}

}  // namespace binrelay
