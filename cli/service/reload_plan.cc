#include "cli/service/reload_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/text.h"

namespace binrelay {
namespace {

using Kind = SettingChange::Kind;

constexpr std::array kKeysOfFiles = {"tls.cert", "tls.key", "tls.ca", "encryption.key_file"};
// A source that came or went under the old value of one of these would put data in the wrong place.
constexpr std::array kKeysAboutData = {"data_dir", "archive.", "encryption.",
                                       "target.",  "route.",   "filter."};

// "source.eu" of "source.eu.url". An account's name may have dots too, but a key's last part
// cannot.
std::string TableOf(const std::string& key) { return key.substr(0, key.rfind('.')); }

SettingValue ValueIn(const SettingValues& values, const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() ? SettingValue() : found->second;
}

// ValuesOf() gives every source and account a password, if only an empty one.
bool HasTable(const SettingValues& values, const std::string& table) {
  return values.contains(table + ".password");
}

bool CanBeReadAgain(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::string Describe(const std::string& key, const SettingValue& from, const SettingValue& to) {
  if (from.text == to.text) {
    return to.text.empty() ? key + " has changed"
                           : fmt::format("{}: the file {} has changed", key, to.text);
  }
  if (from.text.empty()) return fmt::format("{} is now {}", key, to.text);
  if (to.text.empty()) return fmt::format("{} is no longer set; it was {}", key, from.text);
  return fmt::format("{} has changed from {} to {}", key, from.text, to.text);
}

class ReloadPlanner {
 public:
  ReloadPlanner(const SettingValues& running, const SettingValues& wanted)
      : running_(running), wanted_(wanted) {}

  SettingChange Compare(const std::string& key) const {
    const std::string table = TableOf(key);
    const bool is_source = key.starts_with("source."), is_account = key.starts_with("account.");
    if ((is_source || is_account) && HasTable(running_, table) != HasTable(wanted_, table)) {
      const bool is_new = HasTable(wanted_, table);
      return {is_account ? Kind::kAccounts
              : is_new   ? Kind::kNewSource
                         : Kind::kOldSource,
              table, fmt::format("{} has been {}", table, is_new ? "added" : "removed")};
    }
    SettingChange change{Kind::kRestart, key,
                         Describe(key, ValueIn(running_, key), ValueIn(wanted_, key))};
    if (is_account) {
      change.kind = Kind::kAccounts;
    } else if (table == "tls") {
      change.kind = Kind::kCertificates;
    } else if (table == "retention") {
      change.kind = Kind::kRetention;
    } else if (key.ends_with(".password") || key.ends_with(".password_file")) {
      const std::string obstacle = ObstacleToNewPassword(table);
      if (obstacle.empty()) change.kind = Kind::kPasswords;
      change.description += obstacle;
    }
    return change;
  }

 private:
  std::string ObstacleToNewPassword(const std::string& table) const {
    // It may be another account's password, or be meant for another server.
    if (ValueIn(running_, table + ".url") != ValueIn(wanted_, table + ".url"))
      return ", together with the URL";
    // Variables go by a source's number, which changes when one above it comes or goes.
    const std::string variable = table + ".password_variable";
    if (ValueIn(running_, variable) != ValueIn(wanted_, variable))
      return ", together with " + variable;
    // Its file may be in the middle of being rewritten.
    if (ValueIn(wanted_, table + ".password").secret.empty())
      return ", but the new password is empty, so the relay keeps the old one";
    return "";
  }

  const SettingValues& running_;
  const SettingValues& wanted_;
};

void PostponeSourcesIfNeeded(std::vector<SettingChange>& changes) {
  const auto obstacle = std::ranges::find_if(changes, [](const SettingChange& change) {
    return change.kind == Kind::kRestart &&
           std::ranges::any_of(kKeysAboutData,
                               [&](const char* start) { return change.key.starts_with(start); });
  });
  if (obstacle == changes.end()) return;
  for (SettingChange& change : changes) {
    if (change.kind != Kind::kNewSource && change.kind != Kind::kOldSource) continue;
    change.kind = Kind::kRestart;
    change.description += ", together with the change of " + obstacle->key;
  }
}

}  // namespace

SettingValues ValuesOf(const Config& config, FileSystem& fs) {
  SettingValues values;
  for (const auto& [key, text] : config.given) values[key].text = text;
  for (const SourceConfig& source : config.sources) {
    const std::string table = "source." + source.relay.name;
    values[table + ".password"].secret = source.relay.source.password.text();
    if (!source.password_variable.empty())
      values[table + ".password_variable"].text = source.password_variable;
  }
  for (const AccountConfig& account : config.accounts)
    values["account." + account.user + ".password"].secret =
        account.password.value_or(account.password_hash);
  if (const std::optional<TargetConfig>& target = config.target)
    values["target.password"].secret = target->options.endpoint.password.text();
  for (const char* key : kKeysOfFiles) {
    const std::string path = ValueIn(values, key).text;
    if (!CanBeReadAgain(path)) continue;
    if (const Result<std::string> content = ReadFile(fs, path); content.ok())
      values[key].secret = *content;
  }
  return values;
}

std::string SettingChange::SourceName() const { return std::string(Split(key, '.').at(1)); }

void SettingChange::ApplyTo(SettingValues& running, const SettingValues& wanted) const {
  const auto is_meant = [this](const auto& value) {
    return value.first == key || TableOf(value.first) == key;
  };
  std::erase_if(running, is_meant);
  std::ranges::copy_if(wanted, std::inserter(running, running.end()), is_meant);
}

std::vector<SettingChange> PlanReload(const SettingValues& running, const SettingValues& wanted) {
  std::set<std::string> keys;
  for (const SettingValues* values : {&running, &wanted}) {
    for (const auto& [key, value] : *values) keys.insert(key);
  }
  const ReloadPlanner planner(running, wanted);
  std::vector<SettingChange> changes;
  std::set<std::string> listed;
  for (const std::string& key : keys) {
    if (ValueIn(running, key) == ValueIn(wanted, key) &&
        running.contains(key) == wanted.contains(key))
      continue;
    SettingChange change = planner.Compare(key);
    if (listed.insert(change.key).second) changes.push_back(std::move(change));
  }
  PostponeSourcesIfNeeded(changes);
  return changes;
}

std::string Summarize(const std::vector<SettingChange>& changes) {
  constexpr std::array kNames = {"accounts",  "certificates", "passwords",
                                 "retention", "sources",      "sources"};
  std::set<std::string> parts;
  for (const SettingChange& change : changes) {
    if (change.kind != Kind::kRestart)
      parts.insert(kNames.at(static_cast<std::size_t>(change.kind)));
  }
  std::string text = parts.empty() ? "reloaded the configuration, and changed nothing"
                                   : "reloaded " + Join({parts.begin(), parts.end()}, ", ");
  if (const auto count = std::ranges::count(changes, Kind::kRestart, &SettingChange::kind))
    text += fmt::format("; {} {} a restart", count, count == 1 ? "change needs" : "changes need");
  return text;
}

}  // namespace binrelay
