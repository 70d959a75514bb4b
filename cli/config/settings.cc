#include "cli/config/settings.h"

#include <algorithm>

#include "cli/config/values.h"

namespace binrelay {
namespace {

using Form = Setting::Form;
using Texts = std::vector<std::string>;

template <class Field, class Parse>
auto Into(Field& field, Parse parse) {
  return [&field, parse](const Texts& texts) -> Status {
    TRY_ASSIGN(field, parse(texts.back()));
    return Status::Ok();
  };
}

Result<std::string> AsText(std::string_view text) { return std::string(text); }

Result<Address> ParseAddress(std::string_view text) { return Address::Parse(text); }

template <class T, std::uint64_t kHighest>
Result<T> CountUpTo(std::string_view text) {
  TRY_ASSIGN(const std::uint64_t count, ParseCount(text, kHighest));
  return static_cast<T>(count);
}

constexpr auto kCount = CountUpTo<std::uint32_t, std::numeric_limits<std::uint32_t>::max()>;

Status SetFailover(const Texts& texts, std::vector<Address>& addresses) {
  addresses.clear();
  for (const std::string& text : texts) {
    TRY_ASSIGN(addresses.emplace_back(), Address::Parse(text, kMySqlPort));
  }
  return Status::Ok();
}

}  // namespace

Settings SettingsOf(Config& config) {
  Limits& limits = config.limits;
  return {
      {"data_dir", Form::kValue, Into(config.data_dir, ParsePath), "DIR",
       "Where binlogs are stored (default: binrelay-data)"},
      {"http", Form::kValue, Into(config.http, ParseAddress), "HOST:PORT",
       "Where the status is served (default: 127.0.0.1:8307)"},
      {"loops", Form::kValue, Into(config.loops, CountUpTo<std::size_t, 256>), "N",
       "Threads that serve replicas (default: one per core, at most 4)"},
      {"cache_size", Form::kValue, Into(config.cache_bytes, ParseSize), "SIZE",
       "Memory for decompressed binlogs (default: 64MiB)"},
      {"log_level", Form::kValue, Into(config.log_level, ParseLogLevel), "LEVEL",
       "debug, info (default), warning or error"},
      {"max_connections", Form::kValue, Into(limits.max_connections, kCount)},
      {"max_connections_per_address", Form::kValue,
       Into(limits.max_connections_per_address, kCount)},
      {"max_failed_logins", Form::kValue, Into(limits.max_failed_logins, kCount)},
      {"login_timeout", Form::kValue, Into(limits.login_timeout, ParseDuration)},
  };
}

Settings SettingsOf(SourceConfig& source) {
  RelayOptions& relay = source.relay;
  FollowOptions& follow = relay.follow;
  return {
      {"name", Form::kValue, Into(relay.name, ParseSourceName)},
      {"url", Form::kValue, Into(source.url, AsText), "URL",
       "The primary: mysql://user[:password]@host[:port]"},
      {"password_file", Form::kValue, Into(source.password_file, ParsePath), "FILE",
       "The source's password, if the URL has none"},
      {"listen", Form::kValue, Into(relay.listen, ParseAddress), "HOST:PORT",
       "Where replicas connect (default: 127.0.0.1:3307)"},
      {"start", Form::kValue, Into(follow.start, StartPoint::Parse), "WHERE",
       "On the first start: earliest (default), latest, FILE:POS or a GTID set"},
      {"failover", Form::kList,
       [&follow](const Texts& texts) { return SetFailover(texts, follow.failover); }, "HOST:PORT",
       "Another member of the source's GTID history; may be repeated"},
      {"semi_sync", Form::kSwitch, Into(follow.semi_sync, ParseSwitch), "",
       "Acknowledge the source's commits once they are on disk"},
      {"server_id", Form::kValue, Into(relay.server_id, kCount), "N",
       "The relay's own server id (default: random, and kept)"},
      {"server_uuid", Form::kValue, Into(relay.server_uuid, ParseUuid), "UUID",
       "The relay's own server UUID (default: random, and kept)"},
      {"assume_epoch", Form::kValue, Into(relay.assumed_epoch, kCount), "N",
       "While N is the newest epoch, take every consumer to belong to it"},
      {"silence_timeout", Form::kValue, Into(follow.silence_timeout, ParseDuration)},
  };
}

Settings SettingsOf(AccountConfig& account) {
  return {
      {"user", Form::kValue, Into(account.user, AsText)},
      {"password", Form::kValue, Into(account.password, AsText)},
      {"password_file", Form::kValue, Into(account.password_file, ParsePath)},
      {"password_hash", Form::kValue, Into(account.password_hash, ParsePasswordHash)},
      {"pass_through", Form::kSwitch, Into(account.pass_through, ParseSwitch)},
  };
}

Settings SettingsOf(ListenerTls& tls) {
  return {
      {"cert", Form::kValue, Into(tls.files.cert, ParsePath)},
      {"key", Form::kValue, Into(tls.files.key, ParsePath)},
      {"ca", Form::kValue, Into(tls.files.ca, ParsePath)},
      {"require", Form::kSwitch, Into(tls.required, ParseSwitch)},
  };
}

std::optional<Setting> FindSetting(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? std::nullopt : std::optional(*found);
}

std::string FlagFor(std::string_view key) {
  std::string flag = "--" + std::string(key == "url" ? "source" : key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace binrelay
