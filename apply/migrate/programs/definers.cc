#include "apply/migrate/programs/definers.h"

#include <fmt/core.h>

namespace binrelay {

Result<Definers> Definers::Read(Target& target) {
  Definers definers;
  TRY_ASSIGN(definers.own_, ReadCurrentAccount(target.control()));
  TRY_ASSIGN(definers.accounts_, ListAccounts(target.control()));
  const DdlTraits& traits = target.dialect().ddl_traits();
  definers.right_ = traits.is_tidb                     ? "SUPER"
                    : traits.version.IsMySql(80200)    ? "SET_ANY_DEFINER, SYSTEM_USER"
                    : traits.version.IsMySql(80016)    ? "SET_USER_ID, SYSTEM_USER"
                    : traits.version.IsMariaDb(100502) ? "SET USER"
                                                       : "SUPER";
  return definers;
}

bool Definers::MayExist(const AccountName& account) const {
  return !accounts_ || accounts_->contains(account);
}

// A role of MariaDB has the host % on MySQL.
std::optional<AccountName> Definers::Find(const AccountName& wanted) const {
  if (wanted == own_) return own_;
  if (!accounts_ || denied_.contains(wanted)) return std::nullopt;
  if (accounts_->contains(wanted)) return wanted;
  const AccountName role{wanted.user, "%"};
  return wanted.host.empty() && accounts_->contains(role) ? std::optional(role) : std::nullopt;
}

void Definers::Deny(const AccountName& wanted, const Status& error) { denied_[wanted] = error; }

void Definers::Report(Transcript& transcript) const {
  for (const auto& [account, count] : stand_ins_) {
    const std::string fact =
        fmt::format("binrelay's account stands in for {} as the definer of {} {}", account.Sql(),
                    count, count == 1 ? "stored program or view" : "stored programs and views");
    if (const auto denial = denied_.find(account); denial != denied_.end()) {
      transcript.Fault(fmt::format("{}: {}. Run on the target: GRANT {} ON *.* TO {}", fact,
                                   denial->second.ToString(), right_, own_.Sql()));
    } else if (!accounts_) {
      transcript.Fault(fmt::format(
          "{}, since it cannot see the target's accounts. Run there: GRANT SELECT ON mysql.* TO {}",
          fact, own_.Sql()));
    } else {
      transcript.Say(fact +
                     ", since the target lacks that account. Create the account, and run cutover "
                     "--finish again");
    }
  }
}

}  // namespace binrelay
