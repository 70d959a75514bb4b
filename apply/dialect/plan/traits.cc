#include "apply/dialect/plan/traits.h"

#include <fmt/core.h>

#include "apply/schema/collations.h"

namespace binrelay {
namespace {

std::string MissingFunctions(schema::ServerVersion version) {
  const std::string of_mysql_8 = "UUID_TO_BIN BIN_TO_UUID IS_UUID REGEXP_LIKE JSON_SCHEMA_VALID";
  if (version.is_mariadb()) return of_mysql_8 + " JSON_STORAGE_SIZE";
  const std::string of_mariadb =
      "SYS_GUID NEXTVAL LASTVAL UUID_V4 UUID_V7 JSON_QUERY JSON_EXISTS JSON_COMPACT JSON_DETAILED "
      "JSON_LOOSE JSON_NORMALIZE NATURAL_SORT_KEY NVL NVL2 TO_CHAR ";
  if (version.IsMySql(80000)) return of_mariadb + "PASSWORD ENCRYPT ENCODE DECODE";
  return of_mariadb + of_mysql_8 +
         " REGEXP_REPLACE REGEXP_SUBSTR REGEXP_INSTR JSON_VALUE JSON_OVERLAPS JSON_TABLE OVER";
}

}  // namespace

DdlTraits DdlTraits::Of(const ServerFacts& facts) {
  const auto version = schema::ServerVersion::Parse(facts.Get("version"));
  const auto since = [version](unsigned mysql, unsigned mariadb) {
    return version.IsMySql(mysql) || version.IsMariaDb(mariadb);
  };
  const std::string_view folding = facts.Get("lower_case_table_names");
  DdlTraits traits{.product = fmt::format("{} {}.{}", version.is_mariadb() ? "MariaDB" : "MySQL",
                                          version.number / 10000, version.number / 100 % 100),
                   .version = version,
                   .folds_names = !folding.empty() && folding != "0",
                   .missing_functions = MissingFunctions(version),
                   .has_checks = since(80016, 100200),
                   .has_descending_keys = since(80000, 100800),
                   .has_expression_defaults = since(80013, 100200),
                   .has_full_text = true,
                   .has_functional_keys = version.IsMySql(80013),
                   .has_invisible_columns = since(80023, 100300),
                   .has_invisible_keys = since(80000, 100600),
                   .has_spatial_types = true,
                   .has_vectors = since(90000, 110700),
                   .enforces_foreign_keys = true,
                   .renames_columns = since(80000, 100502),
                   .can_cut_fractions = since(80000, 100000)};
  for (const auto& [id, name] : facts.collations)
    traits.collations[schema::CanonicalCollation(name)] = name;
  return traits;
}

}  // namespace binrelay
