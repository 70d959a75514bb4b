#pragma once

#include <map>
#include <string>
#include <string_view>

#include "apply/schema/server_version.h"
#include "apply/server/facts.h"

namespace binrelay {

// What a target's definitions can have.
struct DdlTraits {
  std::string product;  // For messages, such as "MySQL 5.7".
  schema::ServerVersion version;
  bool is_tidb = false;
  bool folds_names = false;
  std::map<std::string, std::string> collations;  // Its own spelling, by the model's.
  std::string missing_functions;                  // With spaces between them.

  bool has_checks = false;
  bool has_descending_keys = false;
  bool has_expression_defaults = false;
  bool has_full_text = false;
  bool has_functional_keys = false;
  bool has_invisible_columns = false;
  bool has_invisible_keys = false;
  bool has_spatial_types = false;
  bool has_vectors = false;
  bool enforces_foreign_keys = false;
  bool renames_columns = false;    // Without a new definition.
  bool can_cut_fractions = false;  // Of a second, rather than round them.

  // For MySQL or MariaDB.
  static DdlTraits Of(const ServerFacts& facts);

  bool is_mariadb() const { return version.is_mariadb(); }
};

}  // namespace binrelay
