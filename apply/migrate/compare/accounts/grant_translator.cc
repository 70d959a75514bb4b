#include "apply/migrate/compare/accounts/grant_translator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "apply/migrate/programs/program_installer.h"
#include "base/text.h"

namespace binrelay {
namespace {

// What stands in for a privilege that the target does not know, if it knows that one.
constexpr auto kPrivilegeStandIns = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"BINLOG MONITOR", "REPLICATION CLIENT"},
    {"SLAVE MONITOR", "REPLICATION CLIENT"},
    {"REPLICATION CLIENT", "BINLOG MONITOR"},
    {"SET_USER_ID", "SET_ANY_DEFINER"},
});

// Returns false if the object is not migrated. A database may be a pattern, with _ escaped.
bool RouteGrant(Grant& grant, const Rules& rules) {
  TableName name = grant.object;
  if (name.table.empty()) std::erase(name.schema, '\\');
  if (name.schema == kOwnDatabase) return false;
  if (name.schema.empty() || IsSystemSchema(name.schema) || Contains(name.schema, "%")) return true;
  if (!grant.routine_type.empty()) name.table.clear();
  if (!rules.Includes(name)) return false;
  const TableName destination = rules.Destination(name);
  if (destination.schema != name.schema) grant.object.schema = destination.schema;
  if (!name.table.empty()) grant.object.table = destination.table;
  return true;
}

bool IsHeld(const Grant& grant, const Grant::Privilege& privilege, const std::vector<Grant>& held) {
  return std::ranges::any_of(held, [&](const Grant& other) {
    if (other.kind != grant.kind || !EqualsIgnoreCase(other.ObjectSql(), grant.ObjectSql()))
      return false;
    // An account with any privilege on the whole server is as somebody has set it up.
    if (grant.object.schema.empty()) return !other.privileges.empty();
    return std::ranges::count(other.privileges, privilege) > 0 ||
           std::ranges::count(other.privileges, Grant::Privilege{"ALL PRIVILEGES"}) > 0;
  });
}

}  // namespace

Result<GrantTranslator> GrantTranslator::Read(Target& target) {
  GrantTranslator translator(target);
  TRY_ASSIGN(const ResultSet known, target.control().Query("SHOW PRIVILEGES"));
  translator.privileges_ = {"ALL PRIVILEGES", "GRANT OPTION"};
  for (const Row& row : known.rows)
    translator.privileges_.insert(ToUpper(row.front().value_or("")));
  if (target.dialect().ddl_traits().is_tidb) return translator;
  TRY_ASSIGN(const std::vector<Program> programs, ListPrograms(target.control()));
  for (const Program& program : programs) translator.programs_.insert(KeyOn(target, program));
  return translator;
}

Status GrantTranslator::Translate(const AccountName& account, const std::vector<Grant>& grants,
                                  const std::vector<Grant>& held, const Rules& rules,
                                  SqlScript& script) const {
  // Without its exceptions, such a grant would give more than the account had.
  const bool has_exceptions =
      std::ranges::count(grants, Grant::Kind::kPartialRevoke, &Grant::kind) > 0;
  const bool skips_global = has_exceptions && target_->facts().Get("partial_revokes") != "ON";
  if (skips_global) {
    script.push_back(
        fmt::format("-- {} does not get its grants on *.*, since it has partial revokes, which "
                    "need partial_revokes = ON",
                    account.Sql()));
  }
  for (Grant grant : grants) {
    if (grant.kind == Grant::Kind::kProxy) {
      if (held.empty()) script.push_back(fmt::format("-- {} does not get PROXY", account.Sql()));
    } else if (grant.kind == Grant::Kind::kRoles) {
      AddRoles(account, grant, held, script);
    } else if (grant.kind == Grant::Kind::kPartialRevoke) {
      RouteGrant(grant, rules);
      if (!skips_global) TRY(AddPrivileges(account, std::move(grant), held, script));
    } else if (RouteGrant(grant, rules) && !(skips_global && grant.object.schema.empty())) {
      TRY(AddPrivileges(account, std::move(grant), held, script));
    }
  }
  return Status::Ok();
}

Status GrantTranslator::AddPrivileges(const AccountName& account, Grant grant,
                                      const std::vector<Grant>& held, SqlScript& script) const {
  std::vector<std::string> unknown;
  for (const Grant::Privilege& own : std::exchange(grant.privileges, {})) {
    const std::optional<std::string> name = NameOnTarget(own.name);
    const Grant::Privilege privilege{name.value_or(own.name), own.column};
    if (IsHeld(grant, privilege, held) || std::ranges::count(grant.privileges, privilege) > 0)
      continue;
    name ? grant.privileges.push_back(privilege) : unknown.push_back(own.name);
  }
  if (!unknown.empty()) {
    script.push_back(fmt::format("-- {} does not get {} on {}, which the target does not know",
                                 account.Sql(), Join(unknown, ", "), grant.ObjectSql()));
  }
  if (grant.privileges.empty()) return Status::Ok();
  if (target_->dialect().ddl_traits().is_tidb && !grant.privileges.back().column.empty())
    script.emplace_back("-- TiDB may accept a grant on columns without enforcing it");
  TRY_ASSIGN(const bool has_object, HasObjectOf(grant));
  script.push_back((has_object ? "" : "-- the target lacks the object of this grant: ") +
                   grant.Sql(account));
  return Status::Ok();
}

void GrantTranslator::AddRoles(const AccountName& account, const Grant& grant,
                               const std::vector<Grant>& held, SqlScript& script) const {
  const DdlTraits& traits = target_->dialect().ddl_traits();
  for (const AccountName& own : grant.roles) {
    const AccountName role = RoleOn(traits, own);
    const auto has_it = [&role](const Grant& other) {
      return std::ranges::count(other.roles, role) > 0;
    };
    if (std::ranges::any_of(held, has_it)) continue;
    script.push_back(fmt::format(
        "{}GRANT {} TO {}{}", HasRoles(traits) ? "" : "-- the target has no roles: ", role.Sql(),
        account.Sql(), grant.has_admin_option && !traits.is_tidb ? " WITH ADMIN OPTION" : ""));
  }
}

std::optional<std::string> GrantTranslator::NameOnTarget(const std::string& privilege) const {
  if (privileges_.contains(privilege)) return privilege;
  for (const auto& [name, other] : kPrivilegeStandIns) {
    if (name == privilege && privileges_.contains(std::string(other))) return std::string(other);
  }
  return std::nullopt;
}

Result<bool> GrantTranslator::HasObjectOf(const Grant& grant) const {
  if (grant.object.table.empty()) return true;
  if (const auto kind = ProgramKindNamed(grant.routine_type))
    return programs_.contains(KeyOn(*target_, Program{*kind, grant.object}));
  const Result<ObjectKind> kind = KindOf(target_->control(), grant.object);
  if (kind.status().code() == Status::Code::kServer) return false;
  TRY(kind.status());
  return *kind != ObjectKind::kNone;
}

}  // namespace binrelay
