#include "apply/server/facts.h"

#include <algorithm>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {

Result<ServerFacts> ServerFacts::Read(ServerSession& session) {
  ServerFacts facts;
  TRY(facts.ReadVariables(session, "SHOW SESSION VARIABLES"));
  TRY(facts.ReadCollations(session));
  return facts;
}

Status ServerFacts::ReadVariables(ServerSession& session, std::string_view show) {
  TRY_ASSIGN(const ResultSet shown, session.Query(show));
  for (std::size_t row = 0; row < shown.rows.size(); ++row) {
    variables[ToLower(shown.Text(row, "Variable_name"))] = shown.Text(row, "Value");
  }
  return Status::Ok();
}

Status ServerFacts::ReadCollations(ServerSession& session) {
  // MariaDB lists its newer collations, which belong to several character sets, only here.
  Result<ResultSet> shown =
      session.Query(is_mariadb() ? "SELECT id AS Id, full_collation_name AS Collation FROM "
                                   "information_schema.collation_character_set_applicability"
                                 : "SHOW COLLATION");
  if (shown.status().code() == Status::Code::kServer) shown = session.Query("SHOW COLLATION");
  TRY(shown.status());
  for (std::size_t row = 0; row < shown->rows.size(); ++row) {
    const std::uint64_t id = ParseUnsigned(shown->Text(row, "Id")).value_or(0);
    collations[static_cast<std::uint16_t>(id)] = shown->Text(row, "Collation");
  }
  return Status::Ok();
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
    assignments.push_back(name + " = " + (is_number || value == "DEFAULT" ? value : Quoted(value)));
  }
  return assignments.empty() ? "" : "SET SESSION " + Join(assignments, ", ");
}

}  // namespace binrelay
