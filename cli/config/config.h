#pragma once

// All that an operator can set, from the configuration file, the environment and the flags.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/sync/options.h"
#include "base/log.h"
#include "base/tls.h"
#include "cli/config/text_file.h"
#include "proxy/relay.h"
#include "proxy/server/connection_limiter.h"
#include "relaystore/archive/policy.h"
#include "relaystore/retention/plan.h"
#include "relaystore/storage.h"

namespace binrelay {

inline constexpr std::string_view kDefaultDataDir = "binrelay-data";
inline constexpr std::string_view kDefaultHttpAddress = "127.0.0.1:8307";

struct SourceConfig {
  std::string url;
  std::string password_file;
  std::string password_variable;  // Set if the environment has a password for this source alone.
  std::string time_zone;
  RelayOptions relay{.listen = {"127.0.0.1", 3307}};  // LoadConfig() fills in its `source`.
};

struct TargetConfig {
  std::string url;
  std::string password_file;
  TargetOptions options;  // LoadConfig() fills in its `endpoint`.
  std::vector<TablePattern> include;
  std::vector<TablePattern> exclude;
};

struct AccountConfig {
  std::string user;
  std::optional<std::string> password;  // LoadConfig() reads `password_file` into it.
  std::string password_file;
  std::string password_hash;
  bool pass_through = false;
  bool is_admin = false;
};

struct ListenerTls {
  TlsFiles files;
  bool required = false;
};

struct ArchiveConfig {
  BucketLocation location;  // Without a URL there is no archive.
  ArchivePolicy policy;
};

struct EncryptionConfig {
  std::string key_file;
  std::optional<MasterKeys> keys;  // LoadConfig() reads `key_file` into it.
};

struct Config {
  std::string data_dir{kDefaultDataDir};
  Address http = *Address::Parse(kDefaultHttpAddress);
  std::optional<std::size_t> loops;
  std::size_t cache_bytes = RelayOptions().cache_bytes;
  Log::Level log_level = Log::Level::kInfo;
  Log::Format log_format = Log::Format::kText;
  Limits limits;
  RetentionPolicy retention;
  ArchiveConfig archive;
  EncryptionConfig encryption;
  ListenerTls tls;
  std::vector<AccountConfig> accounts;
  std::vector<SourceConfig> sources;
  std::optional<TargetConfig> target;
  std::vector<Route> routes;
  std::vector<Filter> filters;
  std::size_t other_sources = 0;  // Configured, and left out of `sources` by name.
  // Each key that the file, the environment or a flag has set, with its winning value as text.
  // They are such as data_dir, target.url, source.NAME.url, account.USER.admin and route.1.from.
  // It holds no secret: URLs come without passwords, and password and password_hash are left out.
  std::map<std::string, std::string> given;

  Log NewLog() const { return Log::ToStderr(log_level, log_format); }

  StorageOptions storage() const { return {archive.location, encryption.keys}; }
  // These two need a target.
  ApplierOptions ApplierOptionsFor(const SourceConfig& source) const;
  std::unique_ptr<Migration> NewMigration() const;
};

using ConfigVariables = std::map<std::string, std::string, std::less<>>;

// What the command line and the environment say about the configuration.
struct ConfigArguments {
  struct Flag {
    std::string name;
    std::vector<std::string> values;
  };

  std::string file;
  ConfigVariables variables;  // They override the file.
  std::vector<Flag> flags;    // They override both.
  std::string only;           // Unless empty, the name of the one source to keep.
  bool needs_source_url = true;
  bool needs_target = false;  // For commands that work on it, and so serve nobody.
  std::shared_ptr<TextFiles> files = std::make_shared<TextFiles>();  // Copies share it.

  bool Has(std::string_view flag) const { return std::ranges::count(flags, flag, &Flag::name) > 0; }
};

// Reads the file, the variables, the flags, and the passwords and certificates that they name. The
// result has at least one source. Every error is Code::kInvalid.
Result<Config> LoadConfig(const ConfigArguments& arguments);

// The same for a command that works on stored binlogs alone, and so needs no password. The
// result may have no source.
Result<Config> LoadStorageConfig(const ConfigArguments& arguments);
// The keys alone. It opens no file that they name.
Result<Config> LoadSettings(const ConfigArguments& arguments);
// The password is the URL's, else the file's, else the environment's.
Result<Endpoint> ReadTargetEndpoint(const std::string& url, const std::string& password_file);
Result<std::string> ReadPasswordFile(const std::string& path);
// Fails if, for want of accounts, a listener would let anyone in. LoadConfig() has checked this.
Status CheckDefaultAccounts(const Config& config);

}  // namespace binrelay
