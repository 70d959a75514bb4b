#pragma once

#include <map>
#include <optional>
#include <set>

#include "apply/dialect/target.h"
#include "apply/migrate/programs/account_name.h"
#include "apply/migrate/programs/transcript.h"

namespace binrelay {

// Chooses definers on the target. A program or view whose definer is missing cannot be used, so
// binrelay's own account stands in for such a one.
class Definers {
 public:
  static Result<Definers> Read(Target& target);

  const AccountName& own() const { return own_; }
  // False only if the account is known to be missing.
  bool MayExist(const AccountName& account) const;
  // The target's name for `wanted`, if that can be a definer.
  std::optional<AccountName> Find(const AccountName& wanted) const;
  // For when the target has refused it.
  void Deny(const AccountName& wanted, const Status& error);
  void CountStandIn(const AccountName& wanted) { ++stand_ins_[wanted]; }

  // Says which definers have not been restored, and why.
  void Report(Transcript& transcript) const;

 private:
  AccountName own_;
  std::string right_;  // To name another definer.
  std::optional<std::set<AccountName>> accounts_;
  std::map<AccountName, Status> denied_;
  std::map<AccountName, std::size_t> stand_ins_;
};

}  // namespace binrelay
