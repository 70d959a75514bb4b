#include "cli/service/access.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace binrelay {
namespace {

Result<TlsFiles> OwnCertificate(const std::string& data_dir, FileSystem& fs) {
  const TlsFiles files{.cert = data_dir + "/server.pem", .key = data_dir + "/server-key.pem"};
  if (ReadFile(fs, files.cert).ok() && ReadFile(fs, files.key).ok()) return files;

  TRY_ASSIGN(const RsaKey key, RsaKey::Generate());
  TRY_ASSIGN(const std::string certificate, key.SelfSignedCertificatePem("binrelay"));
  TRY(fs.Remove(files.cert));  // A crash in between must not leave a pair that does not match.
  TRY(ReplaceFile(fs, files.key, key.PrivatePem()));
  TRY(ReplaceFile(fs, files.cert, certificate));
  return files;
}

Result<TlsContext> ListenerContext(const Config& config, FileSystem& fs) {
  TlsFiles files = config.tls.files;
  if (files.cert.empty() && files.key.empty()) {
    TRY_ASSIGN(files, OwnCertificate(config.data_dir, fs));
    files.ca = config.tls.files.ca;
  }
  return TlsContext::ForServer(files);
}

Result<TlsContext> TemporaryContext(FileSystem& fs) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "binrelay-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return Status::FromErrno(errno, "cannot create " + folder);
  const Result<TlsFiles> files = OwnCertificate(folder, fs);
  Result<TlsContext> context = files.ok() ? TlsContext::ForServer(*files) : files.status();
  std::filesystem::remove_all(folder, ignored);
  return context;
}

Result<std::vector<Account>> ConfiguredAccounts(const Config& config) {
  std::vector<Account> accounts;
  for (const AccountConfig& account : config.accounts) {
    TRY_ASSIGN(const Verifier verifier, account.password
                                            ? Verifier::FromPassword(*account.password)
                                            : Verifier::FromHash(account.password_hash));
    accounts.push_back({account.user, verifier, account.pass_through, account.is_admin});
  }
  return accounts;
}

// Pass-through lends these very credentials.
Account DefaultAccount(const Endpoint& source) {
  return {source.user, Verifier::FromPassword(source.password.text()), true};
}

bool NeedsWholePassword(const Account& account) {
  return !account.verifier.ChecksProofOf(kNativePassword) &&
         !account.verifier.ChecksProofOf(kCachingSha2Password);
}

}  // namespace

Result<std::vector<AccessPolicy>> MakeAccessPolicies(const Config& config,
                                                     std::shared_ptr<ConnectionLimiter> limiter,
                                                     FileSystem& fs) {
  TRY_ASSIGN(const std::vector<Account> accounts, ConfiguredAccounts(config));
  // A client that could skip TLS could skip showing its certificate.
  AccessPolicy shared{.limiter = std::move(limiter),
                      .require_tls = config.tls.required || !config.tls.files.ca.empty()};
  TRY_ASSIGN(shared.tls, ListenerContext(config, fs));
  if (std::ranges::any_of(accounts, NeedsWholePassword)) {
    TRY_ASSIGN(shared.password_key, RsaKey::Generate());
  }

  std::vector<AccessPolicy> policies;
  for (const SourceConfig& source : config.sources) {
    policies.emplace_back(shared).accounts = std::make_shared<Accounts>(
        accounts.empty() ? std::vector{DefaultAccount(source.relay.source)} : accounts);
  }
  return policies;
}

Result<AccessPolicy> MakeTemporaryAccessPolicy(const std::string& user, std::string_view password,
                                               FileSystem& fs) {
  const Account account{user, Verifier::FromPassword(password)};
  AccessPolicy policy{.accounts = std::make_shared<Accounts>(std::vector{account}),
                      .limiter = std::make_shared<ConnectionLimiter>(Limits())};
  TRY_ASSIGN(policy.tls, TemporaryContext(fs));
  return policy;
}

}  // namespace binrelay
