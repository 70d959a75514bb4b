#include "cli/config/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "apply/server/own_table.h"
#include "base/text.h"
#include "base/wording.h"
#include "cli/config/config_file.h"
#include "cli/config/environment.h"
#include "cli/config/quoting.h"
#include "cli/config/url.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

// Editors end a file with a line break, which nobody means as part of a password.
Result<std::string> ReadPassword(TextFiles& files, const std::string& path) {
  TRY_ASSIGN(std::string password, files.Read(path, kMaxConfigValueBytes));
  password.erase(password.find_last_not_of("\r\n") + 1);
  return password;
}

Result<Endpoint> ReadEndpoint(TextFiles& files, const std::string& url,
                              const std::string& password_file, const char* password_variable) {
  TRY_ASSIGN(ServerUrl parsed, ParseServerUrl(url));
  if (parsed.has_password) return parsed.endpoint;
  if (!password_file.empty()) {
    TRY_ASSIGN(parsed.endpoint.password, ReadPassword(files, password_file));
  } else if (const char* password = std::getenv(password_variable)) {
    parsed.endpoint.password = password;
  }
  return parsed.endpoint;
}

// `source` is the index of the source that --name has chosen.
Status ApplyFlag(const ConfigArguments::Flag& flag, std::optional<std::size_t> source,
                 Config& config) {
  const ConfigKey& key = *std::ranges::find(
      ConfigKeys(), flag.name, [](const ConfigKey& each) { return each.setting.flag(); });
  if (!key.section->repeats()) return key.Set(config, 0, flag.values);
  if (!source && config.sources.size() > 1) {
    return Status::Invalid(
        "this flag applies to one source, but the configuration has several. Set the value in the "
        "source's [[source]] section instead");
  }
  return key.Set(config, source.value_or(0), flag.values);
}

Status CompleteSource(TextFiles& files, SourceConfig& source, std::size_t cache_bytes) {
  if (source.url.empty()) {
    return Status::Invalid(
        "no URL is given; it needs --source, BINRELAY_SOURCE_URL or a url under [[source]]");
  }
  const std::string& own = source.password_variable;
  TRY_ASSIGN(source.relay.source,
             ReadEndpoint(files, source.url, source.password_file,
                          own.empty() ? kSourcePasswordVariable : own.c_str()));
  source.relay.cache_bytes = cache_bytes;
  return Status::Ok();
}

Status CompleteTarget(TextFiles& files, TargetConfig& target, std::size_t sources) {
  const TargetOptions& options = target.options;
  if ((options.delay || options.until) && options.recopies_unfaithful_ddl) {
    return Status::Invalid(
        "delay and until need on_unfaithful_ddl = \"stop\", because copying a table again would "
        "put the source's present rows on a target that is held back");
  }
  if (options.until && options.until->is_position() && sources > 1)
    return Status::Invalid("with several sources, until must be a time or a GTID");
  if (target.url.empty()) {
    return Status::Invalid(
        "no URL is given; it needs --target, BINRELAY_TARGET_URL or a url under [target]");
  }
  TRY_ASSIGN(target.options.endpoint,
             ReadEndpoint(files, target.url, target.password_file, kTargetPasswordVariable));
  return Status::Ok();
}

Result<std::size_t> ChooseOnlySource(const std::string& name, Config& config) {
  if (config.sources.empty()) {
    TRY_ASSIGN(config.sources.emplace_back().relay.name, ParseSourceName(name));
  }
  for (std::size_t index = 0; index < config.sources.size(); ++index) {
    if (config.sources[index].relay.name == name) return index;
  }
  return Status::Invalid("no source is named " + name);
}

Status CheckRules(const Config& config) {
  std::set<TableName> routed;
  for (const Route& route : config.routes) {
    if (route.from.parts.schema.empty() || route.to.schema.empty())
      return Status::Invalid("a [[route]] needs both from and to");
    if (!routed.insert(route.from.parts).second)
      return Status::Invalid("two routes have the same from pattern, " +
                             route.from.parts.ToString());
    if (IsSystemSchema(route.to.schema))
      return Status::Invalid("a route cannot send tables to the system database " +
                             route.to.schema);
  }
  for (const Filter& filter : config.filters) {
    if (filter.match.parts.schema.empty() || filter.ignore.empty())
      return Status::Invalid("a [[filter]] needs both match and ignore");
  }
  return Status::Ok();
}

Status CompleteSources(TextFiles& files, Config& config) {
  if (config.sources.empty()) {
    return Status::Invalid(
        "there is no source: give --source, set BINRELAY_SOURCE_URL, or give --config with a "
        "[[source]]");
  }
  std::set<std::string> taken;
  for (SourceConfig& source : config.sources) {
    const RelayOptions& relay = source.relay;
    TRY(CompleteSource(files, source, config.cache_bytes / config.sources.size())
            .In("source " + relay.name));
    for (const std::string& claim :
         {"the name " + relay.name, "the listen address " + relay.listen.ToString()}) {
      if (!taken.insert(claim).second) {
        return Status::Invalid(fmt::format("two sources have {}; each needs its own", claim));
      }
    }
  }
  return Status::Ok();
}

Status CompleteAccount(TextFiles& files, AccountConfig& account) {
  const std::array given = {account.password.has_value(), !account.password_file.empty(),
                            !account.password_hash.empty()};
  if (std::ranges::count(given, true) != 1) {
    return Status::Invalid("give exactly one of password, password_file and password_hash");
  }
  if (!account.password_file.empty()) {
    TRY_ASSIGN(account.password, ReadPassword(files, account.password_file));
    // A file that is just being rewritten must not open the account to all.
    if (account.password == "") {
      return Status::Invalid(account.password_file +
                             " is empty; for no password, write password = \"\"");
    }
  }
  return Status::Ok();
}

bool IsLoopback(const Address& address) {
  const std::string& host = address.host;
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && std::ranges::none_of(host, IsLetter));
}

// Stored binlogs are served without the source, so one start with the password forgotten would
// give them to anyone.
Status CheckDefaultAccount(const RelayOptions& relay) {
  if (!relay.source.password.empty() || IsLoopback(relay.listen)) return Status::Ok();
  return Status::Invalid(fmt::format(
      "consumers log in with the source's password, which is empty, so anyone could log in to the "
      "relay on {}. Give the source's password, or configure an [[account]]",
      relay.listen.ToString()));
}

Status CompleteAccounts(TextFiles& files, Config& config) {
  TRY(CheckDefaultAccounts(config));
  std::set<std::string> users;
  for (AccountConfig& account : config.accounts) {
    if (account.user.empty()) return Status::Invalid("an [[account]] has no user");
    if (!users.insert(account.user).second) {
      return Status::Invalid("two accounts have the user " + account.user);
    }
    TRY(CompleteAccount(files, account).In("account " + account.user));
  }
  return Status::Ok();
}

// The file, then the variables, then the flags: the later wins.
Status ReadKeys(const ConfigArguments& arguments, Config& config) {
  if (!arguments.file.empty()) {
    TRY_ASSIGN(const std::string text, arguments.files->Read(arguments.file, kMaxConfigFileBytes));
    TRY(ParseConfigFile(text, config).In(arguments.file));
  }
  TRY(ApplyVariables(arguments.variables, config));
  std::optional<std::size_t> only;
  if (!arguments.only.empty()) {
    TRY_ASSIGN(only, ChooseOnlySource(arguments.only, config));
  }
  for (const ConfigArguments::Flag& flag : arguments.flags) {
    TRY(ApplyFlag(flag, only, config).In(flag.name));
  }
  FindPasswordVariables(arguments.variables, config);
  NameGivenTables(config);
  config.other_sources = std::erase_if(config.sources, [&](const SourceConfig& source) {
    return only && source.relay.name != arguments.only;
  });
  return Status::Ok();
}

Status CompleteStorage(TextFiles& files, Config& config) {
  const ArchiveConfig& archive = config.archive;
  if (archive.location.url.empty() &&
      (archive.location != BucketLocation() || archive.policy != ArchivePolicy())) {
    return Status::Invalid(
        "the archive needs --archive, BINRELAY_ARCHIVE_URL or a url under [archive]");
  }
  const std::string& path = config.encryption.key_file;
  if (path.empty()) return Status::Ok();
  TRY_ASSIGN(const std::string text, files.Read(path, kMaxConfigFileBytes));
  TRY_ASSIGN(config.encryption.keys, MasterKeys::Parse(text, path));
  return Status::Ok();
}

Status CompleteConfig(const ConfigArguments& arguments, Config& config) {
  TextFiles& files = *arguments.files;
  if (!arguments.needs_target) TRY(CompleteStorage(files, config));
  if (arguments.needs_source_url) TRY(CompleteSources(files, config));
  if (config.sources.empty()) config.sources.emplace_back();
  if (arguments.needs_target && !config.target) config.target.emplace();
  if (config.target) TRY(CompleteTarget(files, *config.target, config.sources.size()).In("target"));
  if (!arguments.needs_target) {
    TRY(CompleteAccounts(files, config));
    TRY(CheckTlsFiles(config.tls.files));
  }
  return CheckRules(config);
}

}  // namespace

Result<std::string> ReadPasswordFile(const std::string& path) {
  TextFiles files;
  return ReadPassword(files, path);
}

Result<Endpoint> ReadTargetEndpoint(const std::string& url, const std::string& password_file) {
  TextFiles files;
  return ReadEndpoint(files, url, password_file, kTargetPasswordVariable);
}

Status CheckDefaultAccounts(const Config& config) {
  if (!config.accounts.empty()) return Status::Ok();
  for (const SourceConfig& source : config.sources) {
    TRY(CheckDefaultAccount(source.relay).In("source " + source.relay.name));
  }
  return Status::Ok();
}

Result<Config> LoadSettings(const ConfigArguments& arguments) {
  Config config;
  TRY(Abbreviate(ReadKeys(arguments, config)));
  return config;
}

Result<Config> LoadStorageConfig(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, LoadSettings(arguments));
  TRY(Abbreviate(CompleteStorage(*arguments.files, config)));
  return config;
}

Result<Config> LoadConfig(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, LoadSettings(arguments));
  TRY(Abbreviate(CompleteConfig(arguments, config)));
  return config;
}

ApplierOptions Config::ApplierOptionsFor(const SourceConfig& source) const {
  return {source.relay.name, target->options, source.relay.follow.start, source.time_zone};
}

std::unique_ptr<Migration> Config::NewMigration() const {
  auto migration = std::make_unique<Migration>();
  migration->rules = {routes, filters, target->include, target->exclude,
                      sources.size() + other_sources};
  migration->has_clustered_keys = target->options.has_clustered_keys;
  for (const SourceConfig& source : sources) {
    if (!source.relay.source.address.host.empty())
      migration->sources[source.relay.name] = source.relay.source;
  }
  return migration;
}

}  // namespace binrelay
