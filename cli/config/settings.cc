#include "cli/config/settings.h"

#include <algorithm>

#include "base/text.h"
#include "cli/config/url.h"
#include "cli/config/values.h"

namespace binrelay {
namespace {

using Form = Setting::Form;
using Texts = std::vector<std::string>;

// An error quotes the value, which may be a URL in the wrong place.
template <class T>
Result<T> Discreet(Result<T> parsed) {
  if (parsed.ok()) return parsed;
  return Status::Invalid(HidePassword(std::string(parsed.status().message())));
}

template <class Field, class Parse>
auto Into(Field& field, Parse parse) {
  return [&field, parse](const Texts& texts) -> Status {
    TRY_ASSIGN(field, Discreet(parse(texts.back())));
    return Status::Ok();
  };
}

template <class Element, class Parse>
auto IntoList(std::vector<Element>& list, Parse parse) {
  return [&list, parse](const Texts& texts) -> Status {
    list.clear();
    for (const std::string& text : texts) {
      TRY_ASSIGN(list.emplace_back(), Discreet(parse(text)));
    }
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

Result<TargetOptions::Mode> ParseApplyMode(std::string_view text) {
  if (text == "ordered") return TargetOptions::Mode::kOrdered;
  if (text == "causal") return TargetOptions::Mode::kCausal;
  return Status::Invalid("'" + std::string(text) + "' is not ordered or causal");
}

Result<bool> ParseRecopies(std::string_view text) {
  if (text == "stop" || text == "recopy") return text == "recopy";
  return Status::Invalid("'" + std::string(text) + "' is not stop or recopy");
}

Result<Log::Format> ParseLogFormat(std::string_view text) {
  if (EqualsIgnoreCase(text, "text")) return Log::Format::kText;
  if (EqualsIgnoreCase(text, "json")) return Log::Format::kJson;
  return Status::Invalid("'" + std::string(text) + "' is not text or json");
}

// A limit that deletes must not be guessed at: 7 may be meant as days, and 0 as no limit.
template <auto kParse>
auto WithUnit(std::string_view text) -> decltype(kParse(text)) {
  TRY_ASSIGN(const auto limit, kParse(text));
  if (IsLetter(Trim(text).back()) && limit != decltype(limit){}) return limit;
  return Status::Invalid("'" + std::string(text) +
                         "' must be above 0 and have a unit; for no limit, leave it out");
}

Result<std::string> ParseBucketUrl(std::string_view text) {
  if (!text.starts_with("s3://") && !text.starts_with("file:///")) {
    return Status::Invalid("'" + std::string(text) +
                           "' is not like s3://bucket/prefix or file:///mnt/archive");
  }
  return std::string(text.substr(0, text.find_last_not_of('/') + 1));
}

Result<BucketLocation::AddressStyle> ParseAddressStyle(std::string_view text) {
  if (text == "auto") return BucketLocation::AddressStyle::kAuto;
  if (text == "path") return BucketLocation::AddressStyle::kPath;
  if (text == "virtual") return BucketLocation::AddressStyle::kVirtualHost;
  return Status::Invalid("'" + std::string(text) + "' is not auto, path or virtual");
}

Result<Address> ParseServerAddress(std::string_view text) {
  return Address::Parse(text, kMySqlPort);
}

Result<TableName> ParseDestination(std::string_view text) {
  TRY_ASSIGN(TableName name, ParseDottedName(text));
  for (const std::string& part : {name.schema, name.table}) {
    if (HasWildcard(part) && part != "*")
      return Status::Invalid("each part must be a name, or a lone * to keep the source's");
  }
  return name;
}

Result<std::string> ParseFilterKind(std::string_view text) {
  TRY(CheckFilterKind(ToLower(text)));
  return ToLower(text);
}

}  // namespace

Settings SettingsOf(Config& config) {
  Limits& limits = config.limits;
  return {
      {"data_dir", Form::kValue, Into(config.data_dir, ParsePath), "--data-dir DIR",
       "Where binlogs are stored (default: binrelay-data)"},
      {"http", Form::kValue, Into(config.http, ParseAddress), "--http HOST:PORT",
       "Where the status is served (default: 127.0.0.1:8307)"},
      {"loops", Form::kValue, Into(config.loops, CountUpTo<std::size_t, 256>), "--loops N",
       "Threads that serve replicas (default: one per core, at most 4)"},
      {"cache_size", Form::kValue, Into(config.cache_bytes, ParseSize), "--cache-size SIZE",
       "Memory for decompressed binlogs (default: 64MiB)"},
      {"log_level", Form::kValue, Into(config.log_level, ParseLogLevel), "--log-level LEVEL",
       "debug, info (default), warning or error"},
      {"log_format", Form::kValue, Into(config.log_format, ParseLogFormat), "--log-format FORMAT",
       "text (default) or json"},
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
      {"name", Form::kValue, Into(relay.name, ParseSourceName), "--name NAME",
       "Of the source's folder and of its checkpoint (default: default)"},
      {"url", Form::kValue, Into(source.url, AsText), "--source URL",
       "The primary: mysql://user[:password]@host[:port]"},
      {"password_file", Form::kValue, Into(source.password_file, ParsePath), "--password-file FILE",
       "The source's password, if the URL has none"},
      {"listen", Form::kValue, Into(relay.listen, ParseAddress), "--listen HOST:PORT",
       "Where replicas connect (default: 127.0.0.1:3307)"},
      {"start", Form::kValue, Into(follow.start, StartPoint::Parse), "--start WHERE",
       "On the first start: earliest (default), latest, FILE:POS or a GTID set"},
      {"failover", Form::kList, IntoList(follow.failover, ParseServerAddress),
       "--failover HOST:PORT", "Another member of the source's GTID history; may be repeated"},
      {"peers", Form::kList, IntoList(follow.peers, ParseAddress), "--peer HOST:PORT",
       "Another relay of this source, to catch up from when the source is gone; may be repeated"},
      {"semi_sync", Form::kSwitch, Into(follow.semi_sync, ParseSwitch), "--semi-sync",
       "Acknowledge the source's commits once they are on disk"},
      {"server_id", Form::kValue, Into(relay.server_id, kCount), "--server-id N",
       "The relay's own server id (default: random, and kept)"},
      {"server_uuid", Form::kValue, Into(relay.server_uuid, ParseUuid), "--server-uuid UUID",
       "The relay's own server UUID (default: random, and kept)"},
      {"assume_epoch", Form::kValue, Into(relay.assumed_epoch, kCount), "--assume-epoch N",
       "While N is the newest epoch, take every consumer to belong to it"},
      {"silence_timeout", Form::kValue, Into(follow.silence_timeout, ParseDuration)},
      {"time_zone", Form::kValue, Into(source.time_zone, AsText), "--time-zone ZONE",
       "The source's own time zone, such as +02:00"},
  };
}

Settings SettingsOf(TargetConfig& target) {
  TargetOptions& options = target.options;
  return {
      {"url", Form::kValue, Into(target.url, AsText), "--target URL",
       "A TiDB, MySQL or MariaDB server to keep equal to the source"},
      {"password_file", Form::kValue, Into(target.password_file, ParsePath),
       "--target-password-file FILE", "The target's password, if the URL has none"},
      {"mode", Form::kValue, Into(options.mode, ParseApplyMode), "--apply-mode MODE",
       "ordered (default), or causal to commit unrelated transactions in parallel"},
      {"workers", Form::kValue, Into(options.workers, CountUpTo<std::size_t, 256>), "--workers N",
       "The connections of the causal mode, a load or a snapshot (default: 8)"},
      {"split_transactions", Form::kSwitch, Into(options.splits_transactions, ParseSwitch),
       "--split-transactions", "Commit a transaction in parts if the target refuses it whole"},
      {"clustered_keys", Form::kValue, Into(options.has_clustered_keys, ParseSwitch),
       "--clustered-keys BOOL", "false gives TiDB's new tables primary keys that can change later"},
      {"snapshot", Form::kSwitch, Into(options.takes_snapshot, ParseSwitch), "--snapshot",
       "Copy the source's data on the first start, and tables that are included later"},
      {"copy_rate", Form::kValue, Into(options.copy_rate, kCount), "--copy-rate ROWS",
       "The most rows that a copy reads from a source in a second (default: no limit)"},
      {"on_unfaithful_ddl", Form::kValue, Into(options.recopies_unfaithful_ddl, ParseRecopies),
       "--on-unfaithful-ddl ACTION",
       "stop (default), or recopy a table whose ALTER the target cannot follow"},
      {"until", Form::kValue, Into(options.until, When::Parse), "--until WHEN",
       "Pause just before this time, FILE:POS or GTID"},
      {"delay", Form::kValue, Into(options.delay, ParseDuration), "--delay TIME",
       "Stay this far behind the source, such as 1h"},
      {"include", Form::kList, IntoList(target.include, TablePattern::Parse), "--include PATTERN",
       "Only these tables, such as 'shop.*'; may be repeated"},
      {"exclude", Form::kList, IntoList(target.exclude, TablePattern::Parse), "--exclude PATTERN",
       "Not these tables; may be repeated"},
  };
}

Settings SettingsOf(Route& route) {
  return {
      {"from", Form::kValue, Into(route.from, TablePattern::Parse)},
      {"to", Form::kValue, Into(route.to, ParseDestination)},
  };
}

Settings SettingsOf(Filter& filter) {
  return {
      {"match", Form::kValue, Into(filter.match, TablePattern::Parse)},
      {"ignore", Form::kList, IntoList(filter.ignore, ParseFilterKind)},
  };
}

Settings SettingsOf(AccountConfig& account) {
  return {
      {"user", Form::kValue, Into(account.user, AsText)},
      {"password", Form::kValue, Into(account.password, AsText)},
      {"password_file", Form::kValue, Into(account.password_file, ParsePath)},
      {"password_hash", Form::kValue, Into(account.password_hash, ParsePasswordHash)},
      {"pass_through", Form::kSwitch, Into(account.pass_through, ParseSwitch)},
      {"admin", Form::kSwitch, Into(account.is_admin, ParseSwitch)},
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

Settings SettingsOf(RetentionPolicy& retention) {
  return {
      {"max_age", Form::kValue, Into(retention.max_age, WithUnit<ParseDuration>), "--max-age TIME",
       "Purge a binlog this long after the source closed it, such as 30d"},
      {"max_size", Form::kValue, Into(retention.max_bytes, WithUnit<ParseSize>), "--max-size SIZE",
       "Purge the oldest binlogs while all take more disk than this"},
      {"min_free", Form::kValue, Into(retention.min_free_bytes, WithUnit<ParseSize>),
       "--min-free SIZE", "Purge the oldest binlogs while the disk has less room than this"},
      {"reconnect_grace", Form::kValue, Into(retention.reconnect_grace, ParseDuration),
       "--reconnect-grace TIME", "Keep a reader's binlogs this long after it has left (3min)"},
  };
}

Settings SettingsOf(ArchiveConfig& archive) {
  BucketLocation& location = archive.location;
  return {
      {"url", Form::kValue, Into(location.url, ParseBucketUrl), "--archive URL",
       "The archive: s3://bucket/prefix or file:///folder"},
      {"endpoint", Form::kValue, Into(location.endpoint, AsText), "--archive-endpoint URL",
       "The address of an S3 store other than AWS"},
      {"address_style", Form::kValue, Into(location.address_style, ParseAddressStyle),
       "--archive-address-style STYLE", "auto (default), path or virtual"},
      {"use_role", Form::kSwitch, Into(location.uses_roles, ParseSwitch), "--archive-use-role",
       "Take S3 credentials from the instance's or container's role"},
      {"max_delay", Form::kValue, Into(archive.policy.max_delay, ParseDuration),
       "--archive-max-delay TIME", "How far the archive may trail the store (default: 1min)"},
      {"max_age", Form::kValue, Into(archive.policy.max_age, WithUnit<ParseDuration>),
       "--archive-max-age TIME",
       "Delete an archived binlog this long after the source closed it, such as 90d"},
  };
}

Settings SettingsOf(EncryptionConfig& encryption) {
  return {
      {"key_file", Form::kValue, Into(encryption.key_file, ParsePath), "--key-file FILE",
       "Encryption keys: 64 hex digits on each line, of which the last encrypts"},
  };
}

std::optional<Setting> FindSetting(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? std::nullopt : std::optional(*found);
}

std::string_view Setting::flag() const { return usage.substr(0, usage.find(' ')); }

}  // namespace binrelay
