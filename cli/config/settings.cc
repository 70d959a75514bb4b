#include "cli/config/settings.h"

#include "base/text.h"
#include "base/wording.h"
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
  return Status::Invalid(Abbreviate(HidePassword(std::string(parsed.status().message())), 600));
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
                         "' must be above 0 and have a unit, as in 30d or 10GB; for no limit, "
                         "leave the setting out");
}

Result<std::string> ParseBucketUrl(std::string_view text) {
  if (!text.starts_with("s3://") && !text.starts_with("file:///")) {
    return Status::Invalid(
        "'" + std::string(text) +
        "' is not an archive URL such as s3://bucket/prefix or file:///mnt/archive");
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
      return Status::Invalid(
          "the database and the table must each be a name, or a lone * to keep the source's name");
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
       "The folder where the relay stores binlogs (default: binrelay-data)"},
      {"http", Form::kValue, Into(config.http, ParseAddress), "--http HOST:PORT",
       "The address of the relay's status page and metrics (default: 127.0.0.1:8307)"},
      {"loops", Form::kValue, Into(config.loops, CountUpTo<std::size_t, 256>), "--loops N",
       "The number of threads that serve replicas (default: one per core, at most 4)"},
      {"cache_size", Form::kValue, Into(config.cache_bytes, ParseSize), "--cache-size SIZE",
       "Memory for decompressed binlogs (default: 64MiB)"},
      {"log_level", Form::kValue, Into(config.log_level, ParseLogLevel),
       "--log-level debug|info|warning|error", "The least severe level to log (default: info)"},
      {"log_format", Form::kValue, Into(config.log_format, ParseLogFormat),
       "--log-format text|json", "The format of the log (default: text)"},
      {"max_connections", Form::kValue, Into(limits.max_connections, kCount), "",
       "The most client connections on all listeners together (default: 4096)"},
      {"max_connections_per_address", Form::kValue,
       Into(limits.max_connections_per_address, kCount), "",
       "The most client connections from one address (default: 4096)"},
      {"max_failed_logins", Form::kValue, Into(limits.max_failed_logins, kCount), "",
       "Block an address for a minute after this many failed logins in a row (default: 100)"},
      {"login_timeout", Form::kValue, Into(limits.login_timeout, ParseDuration), "",
       "How long a client may take to log in (default: 10s)"},
  };
}

Settings SettingsOf(SourceConfig& source) {
  RelayOptions& relay = source.relay;
  FollowOptions& follow = relay.follow;
  return {
      {"name", Form::kValue, Into(relay.name, ParseSourceName), "--name NAME",
       "The source's name, which also names its folder and its checkpoint (default: default)"},
      {"url", Form::kValue, Into(source.url, AsText), "--source URL",
       "The source server, as mysql://user[:password]@host[:port]"},
      {"password_file", Form::kValue, Into(source.password_file, ParsePath), "--password-file FILE",
       "A file that holds the source's password, if the URL has none"},
      {"listen", Form::kValue, Into(relay.listen, ParseAddress), "--listen HOST:PORT",
       "The address that replicas connect to (default: 127.0.0.1:3307)"},
      {"start", Form::kValue, Into(follow.start, StartPoint::Parse), "--start WHERE",
       "Where to begin on the first start: earliest (default), latest, FILE:POS or a GTID set",
       kMaxConfigGtidSetBytes},
      {"failover", Form::kList, IntoList(follow.failover, ParseServerAddress),
       "--failover HOST:PORT", "Other servers with the source's GTID history, to fail over to"},
      {"peers", Form::kList, IntoList(follow.peers, ParseAddress), "--peer HOST:PORT",
       "Other relays of this source, to catch up from when the source is gone"},
      {"semi_sync", Form::kSwitch, Into(follow.semi_sync, ParseSwitch), "--semi-sync",
       "Acknowledge each commit to the source once it is on the relay's disk"},
      {"server_id", Form::kValue, Into(relay.server_id, kCount), "--server-id N",
       "The relay's own server ID (default: chosen at random, then kept)"},
      {"server_uuid", Form::kValue, Into(relay.server_uuid, ParseUuid), "--server-uuid UUID",
       "The relay's own server UUID (default: chosen at random, then kept)"},
      {"assume_epoch", Form::kValue, Into(relay.assumed_epoch, kCount), "--assume-epoch N",
       "While this epoch is the newest, assume that every consumer belongs to it"},
      {"silence_timeout", Form::kValue, Into(follow.silence_timeout, ParseDuration), "",
       "Reconnect if the source sends nothing, not even a heartbeat, for this long (default: 15s)"},
      {"time_zone", Form::kValue, Into(source.time_zone, AsText), "--time-zone ZONE",
       "The time zone that SYSTEM stands for on the source, such as +02:00"},
  };
}

Settings SettingsOf(TargetConfig& target) {
  TargetOptions& options = target.options;
  return {
      {"url", Form::kValue, Into(target.url, AsText), "--target URL",
       "The TiDB, MySQL or MariaDB server to migrate to, as mysql://user[:password]@host[:port]"},
      {"password_file", Form::kValue, Into(target.password_file, ParsePath),
       "--target-password-file FILE",
       "A file that holds the target's password, if the URL has none"},
      {"mode", Form::kValue, Into(options.mode, ParseApplyMode), "--apply-mode ordered|causal",
       "Commit in the source's order (default), or commit unrelated transactions in parallel"},
      {"workers", Form::kValue, Into(options.workers, CountUpTo<std::size_t, 256>), "--workers N",
       "The number of target connections for the causal mode, a load or a snapshot (default: 8)"},
      {"split_transactions", Form::kSwitch, Into(options.splits_transactions, ParseSwitch),
       "--split-transactions", "Commit a transaction in parts if it is too large for the target"},
      {"clustered_keys", Form::kValue, Into(options.has_clustered_keys, ParseSwitch),
       "--clustered-keys true|false",
       "With false, new tables on TiDB get primary keys that can be changed later (default: true)"},
      {"snapshot", Form::kSwitch, Into(options.takes_snapshot, ParseSwitch), "--snapshot",
       "Copy the source's existing data on the first start, and any table that is included later"},
      {"defer_indexes", Form::kValue, Into(options.defers_indexes, ParseSwitch),
       "--defer-indexes true|false",
       "With false, a load or a snapshot keeps all indexes while it inserts rows (default: true)"},
      {"copy_rate", Form::kValue, Into(options.copy_rate, kCount), "--copy-rate ROWS",
       "The most rows per second that a copy reads from a source (default: no limit)"},
      {"on_unfaithful_ddl", Form::kValue, Into(options.recopies_unfaithful_ddl, ParseRecopies),
       "--on-unfaithful-ddl stop|recopy",
       "If the target cannot follow an ALTER exactly: stop (default), or copy the table again"},
      {"until", Form::kValue, Into(options.until, When::Parse), "--until WHEN",
       "Pause the applier just before this time, FILE:POS or GTID"},
      {"delay", Form::kValue, Into(options.delay, ParseDuration), "--delay TIME",
       "Keep the target this far behind the source, such as 1h"},
      {"include", Form::kList, IntoList(target.include, TablePattern::Parse), "--include PATTERN",
       "Migrate only these tables, such as 'shop.*'"},
      {"exclude", Form::kList, IntoList(target.exclude, TablePattern::Parse), "--exclude PATTERN",
       "Leave out these tables"},
  };
}

Settings SettingsOf(Route& route) {
  return {
      {"from", Form::kValue, Into(route.from, TablePattern::Parse), "",
       "The source's tables that the route is for, such as 'shop_*.orders'"},
      {"to", Form::kValue, Into(route.to, ParseDestination), "",
       "Their database and table on the target, where * keeps the source's name"},
  };
}

Settings SettingsOf(Filter& filter) {
  return {
      {"match", Form::kValue, Into(filter.match, TablePattern::Parse), "",
       "The source's tables that the filter is for"},
      {"ignore", Form::kList, IntoList(filter.ignore, ParseFilterKind), "",
       "The kinds of change that are not applied to these tables, such as 'delete'"},
  };
}

Settings SettingsOf(AccountConfig& account) {
  return {
      {"user", Form::kValue, Into(account.user, AsText), "",
       "The user name with which a consumer logs in to the relay"},
      {"password", Form::kValue, Into(account.password, AsText), "", "The account's password"},
      {"password_file", Form::kValue, Into(account.password_file, ParsePath), "",
       "A file that holds the account's password"},
      {"password_hash", Form::kValue, Into(account.password_hash, ParsePasswordHash), "",
       "The hash of the account's password, as authentication_string in mysql.user has it"},
      {"pass_through", Form::kSwitch, Into(account.pass_through, ParseSwitch), "",
       "Run the statements that the relay does not answer itself on the source (default: false)"},
      {"admin", Form::kSwitch, Into(account.is_admin, ParseSwitch), "",
       "Let the account purge the relay's binlogs (default: false)"},
  };
}

Settings SettingsOf(ListenerTls& tls) {
  return {
      {"cert", Form::kValue, Into(tls.files.cert, ParsePath), "",
       "A PEM file with the listeners' certificate (default: a self-signed certificate)"},
      {"key", Form::kValue, Into(tls.files.key, ParsePath), "",
       "A PEM file with the certificate's private key"},
      {"ca", Form::kValue, Into(tls.files.ca, ParsePath), "",
       "Accept only clients with a certificate that the authority in this PEM file has signed"},
      {"require", Form::kSwitch, Into(tls.required, ParseSwitch), "",
       "Refuse clients that do not use TLS (default: false)"},
  };
}

Settings SettingsOf(RetentionPolicy& retention) {
  return {
      {"max_age", Form::kValue, Into(retention.max_age, WithUnit<ParseDuration>), "--max-age TIME",
       "Purge a binlog this long after the source closed it, such as 30d"},
      {"max_size", Form::kValue, Into(retention.max_bytes, WithUnit<ParseSize>), "--max-size SIZE",
       "Purge the oldest binlogs while the stored binlogs take more disk space than this"},
      {"min_free", Form::kValue, Into(retention.min_free_bytes, WithUnit<ParseSize>),
       "--min-free SIZE", "Purge the oldest binlogs while the disk has less free space than this"},
      {"reconnect_grace", Form::kValue, Into(retention.reconnect_grace, ParseDuration),
       "--reconnect-grace TIME",
       "After a consumer disconnects, keep the binlogs that it needs for this long (default: "
       "3min)"},
  };
}

Settings SettingsOf(ArchiveConfig& archive) {
  BucketLocation& location = archive.location;
  return {
      {"url", Form::kValue, Into(location.url, ParseBucketUrl), "--archive URL",
       "Where binlogs are archived: s3://bucket/prefix or file:///folder"},
      {"endpoint", Form::kValue, Into(location.endpoint, AsText), "--archive-endpoint URL",
       "The address of an S3 service other than AWS"},
      {"address_style", Form::kValue, Into(location.address_style, ParseAddressStyle),
       "--archive-address-style auto|path|virtual",
       "Whether S3 requests name the bucket in the path or in the host name (default: auto)"},
      {"use_role", Form::kSwitch, Into(location.uses_roles, ParseSwitch), "--archive-use-role",
       "Take S3 credentials from the instance's or container's role"},
      {"max_delay", Form::kValue, Into(archive.policy.max_delay, ParseDuration),
       "--archive-max-delay TIME", "How far the archive may lag behind the relay (default: 1min)"},
      {"max_age", Form::kValue, Into(archive.policy.max_age, WithUnit<ParseDuration>),
       "--archive-max-age TIME",
       "Delete an archived binlog this long after the source closed it, such as 90d"},
  };
}

Settings SettingsOf(EncryptionConfig& encryption) {
  return {
      {"key_file", Form::kValue, Into(encryption.key_file, ParsePath), "--key-file FILE",
       "A file of encryption keys, 64 hex digits on each line; the last key encrypts new data"},
  };
}

std::string_view Setting::flag() const { return usage.substr(0, usage.find(' ')); }

}  // namespace binrelay
