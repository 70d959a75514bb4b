#pragma once

#include <set>

#include "apply/dialect/target.h"
#include "apply/migrate/compare/accounts/grant.h"
#include "apply/migrate/compare/accounts/source_account.h"
#include "apply/migrate/programs/program.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// Turns a source's grants into statements that the target takes.
class GrantTranslator {
 public:
  // `target` must outlive it.
  static Result<GrantTranslator> Read(Target& target);

  // `held` is what the account has on the target already, and is left out.
  Status Translate(const AccountName& account, const std::vector<Grant>& grants,
                   const std::vector<Grant>& held, const Rules& rules, SqlScript& script) const;

 private:
  explicit GrantTranslator(Target& target) : target_(&target) {}

  Status AddPrivileges(const AccountName& account, Grant grant, const std::vector<Grant>& held,
                       SqlScript& script) const;
  void AddRoles(const AccountName& account, const Grant& grant, const std::vector<Grant>& held,
                SqlScript& script) const;
  std::optional<std::string> NameOnTarget(const std::string& privilege) const;
  Result<bool> HasObjectOf(const Grant& grant) const;

  Target* target_;
  std::set<std::string> privileges_;
  std::set<Program::Key> programs_;
};

}  // namespace binrelay
