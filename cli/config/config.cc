#include "cli/config/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <set>
#include <system_error>

#include "apply/server/own_table.h"
#include "cli/config/config_file.h"
#include "cli/config/settings.h"
#include "cli/config/url.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

// It may be a pipe, so it is read to its end.
Result<std::string> ReadTextFile(const std::string& path) {
  constexpr std::streamsize kLimit = std::streamsize{4} << 20;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kLimit);
  std::ifstream file(path, std::ios::binary);
  file.read(buffer.get(), kLimit);
  const std::string_view text(buffer.get(), static_cast<std::size_t>(file.gcount()));
  if (!file.eof()) {
    const std::string why =
        file.good() ? "it is too large" : std::generic_category().message(errno);
    return Status::Invalid(HidePassword(fmt::format("cannot read {}: {}", path, why)));
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return std::string(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
}

template <class Section>
bool IsFlagOf(const std::string& flag) {
  Section section;
  return std::ranges::count(SettingsOf(section), flag, &Setting::flag) > 0;
}

Status Set(const ConfigArguments::Flag& flag, const Settings& settings) {
  return std::ranges::find(settings, flag.name, &Setting::flag)->set(flag.values);
}

Status ApplyFlag(const ConfigArguments::Flag& flag, Config& config) {
  if (IsFlagOf<Config>(flag.name)) return Set(flag, SettingsOf(config));
  if (IsFlagOf<RetentionPolicy>(flag.name)) return Set(flag, SettingsOf(config.retention));
  if (IsFlagOf<ArchiveConfig>(flag.name)) return Set(flag, SettingsOf(config.archive));
  if (IsFlagOf<EncryptionConfig>(flag.name)) return Set(flag, SettingsOf(config.encryption));
  if (IsFlagOf<TargetConfig>(flag.name)) {
    return Set(flag, SettingsOf(config.target ? *config.target : config.target.emplace()));
  }
  if (config.sources.size() > 1) {
    return Status::Invalid("it is about one source, and the configuration has several");
  }
  config.sources.resize(1);
  return Set(flag, SettingsOf(config.sources.front()));
}

Status CompleteSource(SourceConfig& source, std::size_t cache_bytes) {
  if (source.url.empty())
    return Status::Invalid("it needs --source, or a url in the configuration");
  TRY_ASSIGN(source.relay.source,
             ReadEndpoint(source.url, source.password_file, "BINRELAY_SOURCE_PASSWORD"));
  source.relay.cache_bytes = cache_bytes;
  return Status::Ok();
}

Status CompleteTarget(TargetConfig& target, std::size_t sources) {
  const TargetOptions& options = target.options;
  if ((options.delay || options.until) && options.recopies_unfaithful_ddl) {
    return Status::Invalid(
        "a copy reads the source as it is now, so delay and until need on_unfaithful_ddl = "
        "\"stop\"");
  }
  if (options.until && options.until->is_position() && sources > 1)
    return Status::Invalid("with several sources, until must be a time or a GTID");
  if (target.url.empty())
    return Status::Invalid("it needs --target, or a url in the configuration");
  TRY_ASSIGN(target.options.endpoint,
             ReadEndpoint(target.url, target.password_file, "BINRELAY_TARGET_PASSWORD"));
  return Status::Ok();
}

Status KeepOnly(const std::string& name, Config& config) {
  if (config.sources.empty()) {
    TRY_ASSIGN(config.sources.emplace_back().relay.name, ParseSourceName(name));
  }
  config.other_sources = std::erase_if(
      config.sources, [&name](const SourceConfig& source) { return source.relay.name != name; });
  return config.sources.empty() ? Status::Invalid("no source is named " + name) : Status::Ok();
}

Status CheckRules(const Config& config) {
  for (const Route& route : config.routes) {
    if (route.from.parts.schema.empty() || route.to.schema.empty())
      return Status::Invalid("a [[route]] needs both from and to");
    if (std::ranges::count(config.routes, route.from.parts,
                           [](const Route& each) { return each.from.parts; }) > 1) {
      return Status::Invalid("two routes are from " + route.from.parts.ToString());
    }
    if (IsSystemSchema(route.to.schema))
      return Status::Invalid("no route may lead into " + route.to.schema);
  }
  for (const Filter& filter : config.filters) {
    if (filter.match.parts.schema.empty() || filter.ignore.empty())
      return Status::Invalid("a [[filter]] needs both match and ignore");
  }
  return Status::Ok();
}

Status CompleteSources(Config& config) {
  if (config.sources.empty()) {
    return Status::Invalid("there is no source: give --source, or --config with a [[source]]");
  }
  std::set<std::string> taken;
  for (SourceConfig& source : config.sources) {
    const RelayOptions& relay = source.relay;
    TRY(CompleteSource(source, config.cache_bytes / config.sources.size())
            .In("source " + relay.name));
    for (const std::string& claim : {"name " + relay.name, "listen " + relay.listen.ToString()}) {
      if (!taken.insert(claim).second) {
        return Status::Invalid(fmt::format("two sources have {}; each needs its own", claim));
      }
    }
  }
  return Status::Ok();
}

Status CompleteAccount(AccountConfig& account) {
  const std::array given = {account.password.has_value(), !account.password_file.empty(),
                            !account.password_hash.empty()};
  if (std::ranges::count(given, true) != 1) {
    return Status::Invalid("it needs exactly one of password, password_file and password_hash");
  }
  if (!account.password_file.empty()) {
    TRY_ASSIGN(account.password, ReadPasswordFile(account.password_file));
    // A file that is just being rewritten must not open the account to all.
    if (account.password == "") {
      return Status::Invalid(account.password_file +
                             " is empty; for no password, write password = \"\"");
    }
  }
  return Status::Ok();
}

bool IsLoopback(const Address& address) {
  return address.host == "localhost" || address.host == "::1" || address.host.starts_with("127.");
}

// Stored binlogs are served without the source, so one start with the password forgotten would
// give them to anyone.
Status CheckDefaultAccount(const RelayOptions& relay) {
  if (!relay.source.password.empty() || IsLoopback(relay.listen)) return Status::Ok();
  return Status::Invalid(
      fmt::format("it has no password, so anyone could log in on {}. Give the source's password, "
                  "or configure an [[account]]",
                  relay.listen.ToString()));
}

Status CompleteAccounts(Config& config) {
  TRY(CheckDefaultAccounts(config));
  std::set<std::string> users;
  for (AccountConfig& account : config.accounts) {
    if (account.user.empty()) return Status::Invalid("an [[account]] has no user");
    if (!users.insert(account.user).second) {
      return Status::Invalid("two accounts have the user " + account.user);
    }
    TRY(CompleteAccount(account).In("account " + account.user));
  }
  return Status::Ok();
}

Result<Config> ReadFileAndFlags(const ConfigArguments& arguments) {
  Config config;
  if (!arguments.file.empty()) {
    TRY_ASSIGN(const std::string text, ReadTextFile(arguments.file));
    TRY(ParseConfigFile(text, config).In(arguments.file));
  }
  if (!arguments.only.empty()) TRY(KeepOnly(arguments.only, config));
  for (const ConfigArguments::Flag& flag : arguments.flags) {
    TRY(ApplyFlag(flag, config).In(flag.name));
  }
  return config;
}

Status CompleteStorage(Config& config) {
  const ArchiveConfig& archive = config.archive;
  if (archive.location.url.empty() &&
      (archive.location != BucketLocation() || archive.policy != ArchivePolicy()))
    return Status::Invalid("the archive needs --archive, or a url in the configuration");
  const std::string& path = config.encryption.key_file;
  if (path.empty()) return Status::Ok();
  TRY_ASSIGN(const std::string text, ReadTextFile(path));
  TRY_ASSIGN(config.encryption.keys, MasterKeys::Parse(text, path));
  return Status::Ok();
}

}  // namespace

// Editors end a file with a line break, which nobody means as part of a password.
Result<std::string> ReadPasswordFile(const std::string& path) {
  TRY_ASSIGN(std::string password, ReadTextFile(path));
  password.erase(password.find_last_not_of("\r\n") + 1);
  return password;
}

Result<Endpoint> ReadEndpoint(const std::string& url, const std::string& password_file,
                              const char* password_variable) {
  TRY_ASSIGN(ServerUrl parsed, ParseServerUrl(url));
  if (parsed.has_password) return parsed.endpoint;
  if (!password_file.empty()) {
    TRY_ASSIGN(parsed.endpoint.password, ReadPasswordFile(password_file));
  } else if (const char* password = std::getenv(password_variable)) {
    parsed.endpoint.password = password;
  }
  return parsed.endpoint;
}

Status CheckDefaultAccounts(const Config& config) {
  if (!config.accounts.empty()) return Status::Ok();
  for (const SourceConfig& source : config.sources) {
    TRY(CheckDefaultAccount(source.relay).In("source " + source.relay.name));
  }
  return Status::Ok();
}

Result<Config> LoadStorageConfig(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, ReadFileAndFlags(arguments));
  TRY(CompleteStorage(config));
  return config;
}

Result<Config> LoadConfig(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, ReadFileAndFlags(arguments));
  if (!arguments.needs_target) TRY(CompleteStorage(config));
  if (arguments.needs_source_url) TRY(CompleteSources(config));
  if (config.sources.empty()) config.sources.emplace_back();
  if (arguments.needs_target && !config.target) config.target.emplace();
  if (config.target) TRY(CompleteTarget(*config.target, config.sources.size()).In("target"));
  if (!arguments.needs_target) TRY(CompleteAccounts(config));
  TRY(CheckRules(config));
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
