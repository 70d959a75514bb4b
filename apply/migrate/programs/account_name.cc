#include "apply/migrate/programs/account_name.h"

#include <algorithm>
#include <array>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {

AccountName AccountName::Parse(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos) return {std::string(text)};
  return {std::string(text.substr(0, at)), ToLower(text.substr(at + 1))};
}

std::string AccountName::Sql() const {
  const auto quote = [](const std::string& part) {
    return Contains(Quoted(part), "\\") ? QuoteName(part) : Quoted(part);
  };
  return host.empty() ? quote(user) : quote(user) + "@" + quote(host);
}

Result<AccountName> ReadCurrentAccount(ServerSession& session) {
  TRY_ASSIGN(const ResultSet self, session.Query("SELECT CURRENT_USER() AS account"));
  return AccountName::Parse(self.Text(0, "account"));
}

Result<std::optional<std::set<AccountName>>> ListAccounts(ServerSession& session) {
  const Result<ResultSet> rows = session.Query("SELECT user AS u, host AS h FROM mysql.user");
  if (IsAccessDenied(rows.status())) return std::nullopt;
  TRY(rows.status());
  std::set<AccountName> accounts;
  for (std::size_t row = 0; row < rows->rows.size(); ++row)
    accounts.insert({rows->Text(row, "u"), ToLower(rows->Text(row, "h"))});
  return accounts;
}

bool IsAccessDenied(const Status& error) {
  constexpr auto kErrors = std::to_array<std::uint16_t>({1044, 1045, 1142, 1143, 1227, 1370});
  return std::ranges::count(kErrors, error.server_errno()) > 0;
}

}  // namespace binrelay
