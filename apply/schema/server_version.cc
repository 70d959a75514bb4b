#include "apply/schema/server_version.h"

#include "base/text.h"
#include "protocol/wire/server_version.h"

namespace binrelay::schema {

ServerVersion ServerVersion::Parse(std::string_view text) {
  constexpr std::string_view kForOldClients = "5.5.5-";
  const bool is_mariadb = Contains(text, "MariaDB");
  if (is_mariadb && text.starts_with(kForOldClients)) text.remove_prefix(kForOldClients.size());
  return {is_mariadb ? Flavor::kMariaDb : Flavor::kMySql, VersionNumber(text)};
}

}  // namespace binrelay::schema
