#pragma once

#include <string>
#include <utility>

#include "apply/schema/interpret.h"
#include "tests/unit/checks.h"

namespace binrelay::test {

inline constexpr schema::ServerVersion kMySql84Version{Flavor::kMySql, 80402};
inline constexpr schema::ServerVersion kMariaDbVersion{Flavor::kMariaDb, 101106};

// As a session in utf8mb4 and in the database d logs it.
inline Statement ParseDdl(std::string sql, Flavor flavor = Flavor::kMySql) {
  return Must(Statement::Parse({.sql = std::move(sql),
                                .database = "d",
                                .client_charset = 45,
                                .connection_collation = 45,
                                .server_collation = 45},
                               flavor));
}

// A catalogue that starts with the empty database d.
class SchemaModel {
 public:
  explicit SchemaModel(schema::ServerVersion server = kMySql84Version) : rules_{server} {
    Run("CREATE DATABASE d");
  }

  schema::SchemaChange Run(std::string sql) {
    schema::SchemaChange change =
        schema::Interpret(ParseDdl(std::move(sql), rules_.version.flavor), catalogue_, rules_);
    catalogue_.Apply(change);
    return change;
  }

  const schema::Catalogue& catalogue() const { return catalogue_; }
  const schema::Table& table(const std::string& name) const {
    return *catalogue_.tables().at({"d", name});
  }
  bool Knows(const std::string& name) const {
    const schema::TablePointer found = catalogue_.Find({"d", name});
    return found && found->is_known;
  }

 private:
  schema::ServerRules rules_;
  schema::Catalogue catalogue_;
};

}  // namespace binrelay::test
