#include "apply/server/facts.h"

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {

Result<ServerFacts> ServerFacts::Read(ServerSession& session) {
  ServerFacts facts;
  TRY_ASSIGN(const ResultSet variables, session.Query("SHOW SESSION VARIABLES"));
  for (std::size_t row = 0; row < variables.rows.size(); ++row) {
    facts.variables[ToLower(variables.Text(row, "Variable_name"))] = variables.Text(row, "Value");
  }
  // MariaDB lists its newer collations, which belong to several character sets, only here.
  Result<ResultSet> collations =
      session.Query(facts.is_mariadb() ? "SELECT id AS Id, full_collation_name AS Collation FROM "
                                         "information_schema.collation_character_set_applicability"
                                       : "SHOW COLLATION");
  if (collations.status().code() == Status::Code::kServer) {
    collations = session.Query("SHOW COLLATION");
  }
  if (!collations.ok()) return collations.status();
  for (std::size_t row = 0; row < collations->rows.size(); ++row) {
    const std::uint64_t id = ParseUnsigned(collations->Text(row, "Id")).value_or(0);
    facts.collations[static_cast<std::uint16_t>(id)] = collations->Text(row, "Collation");
  }
  return facts;
}

std::string_view ServerFacts::Get(std::string_view variable) const {
  const auto found = variables.find(variable);
  return found == variables.end() ? std::string_view() : found->second;
}

bool ServerFacts::is_mariadb() const { return Contains(Get("version"), "MariaDB"); }

bool ServerFacts::HasCollation(std::string_view name) const {
  return std::ranges::any_of(
      collations, [name](const auto& entry) { return EqualsIgnoreCase(entry.second, name); });
}

std::string SetStatement(const SessionSettings& wanted, const ServerFacts& facts) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : wanted) {
    if (!facts.variables.contains(name) || EqualsIgnoreCase(facts.Get(name), value)) continue;
    const bool is_number =
        !value.empty() && std::ranges::all_of(value, [](char c) { return IsDigit(c) || c == '.'; });
    assignments.push_back(name + " = " + (is_number ? value : Quoted(value)));
  }
  return assignments.empty() ? "" : "SET SESSION " + Join(assignments, ", ");
}

}  // namespace binrelay
