#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/schema/server_version.h"

namespace binrelay::test {

// What a generator may write. By default it is all that the server can read.
struct DdlRepertoire {
  schema::ServerVersion server;
  // If set, only the types, collations and clauses that this server has too.
  std::optional<schema::ServerVersion> target;
  // The databases that it makes and fills. It touches no other.
  std::vector<std::string> databases = {"ddl_a", "Ddl_B"};
  bool folds_names = false;  // The server ignores the case of table names, so that may vary.

  bool converts_values = true;  // Redefines or numbers a column, converts text, drops partitions.
  bool computes_values = true;  // Generated columns, and defaults that are not constants.
  bool other_engines = true;    // Besides InnoDB.
  bool foreign_keys = true;
  bool checks = true;
  bool partitions = true;
  bool views = true;
  bool changes_session = true;  // SET of sql_mode and the like.
  bool drops_databases = true;
};

// Writes random DDL, in many spellings. The seed and the catalogues alone decide what.
class DdlGenerator {
 public:
  DdlGenerator(std::uint64_t seed, DdlRepertoire repertoire);
  ~DdlGenerator();

  // The next statement for a server that holds `catalogue`. All must run in one session in utf8mb4,
  // since some are a USE or a SET. A server refuses about a third.
  std::string Next(const schema::Catalogue& catalogue);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace binrelay::test
