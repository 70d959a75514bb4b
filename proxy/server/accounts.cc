#include "proxy/server/accounts.h"

#include "base/crypto.h"

namespace binrelay {

Accounts::Accounts(const std::vector<Account>& accounts)
    : nobody_{.verifier = Verifier::FromPassword(RandomBytes(32))} {
  for (const Account& account : accounts) accounts_.emplace(account.user, account);
}

Account Accounts::Find(const std::string& user) const {
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(user);
  return found == accounts_.end() ? nobody_ : found->second;
}

void Accounts::Remember(const std::string& user, std::string_view password) {
  const std::lock_guard lock(mutex_);
  accounts_.at(user).verifier = Verifier::FromPassword(password);
}

}  // namespace binrelay
