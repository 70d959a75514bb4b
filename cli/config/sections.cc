#include "cli/config/sections.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "cli/config/limits.h"
#include "cli/config/url.h"

namespace binrelay {
namespace {

template <auto kMember>
constexpr ConfigSection SingleSection(std::string_view name) {
  return {name, 1, [](Config& config, std::size_t) { return SettingsOf(config.*kMember); }};
}

template <auto kMember>
constexpr ConfigSection RepeatedSection(std::string_view name, std::size_t max_tables) {
  return {name, max_tables,
          [](Config& config, std::size_t index) {
            auto& tables = config.*kMember;
            return SettingsOf(index < tables.size() ? tables[index] : tables.emplace_back());
          },
          [](const Config& config) { return (config.*kMember).size(); }};
}

Settings OpenTop(Config& config, std::size_t /*index*/) { return SettingsOf(config); }

Settings OpenTargetTable(Config& config, std::size_t /*index*/) {
  return SettingsOf(config.target ? *config.target : config.target.emplace());
}

constexpr auto kSections = std::to_array<ConfigSection>({
    {"", 1, OpenTop},
    RepeatedSection<&Config::sources>("source", kMaxConfigSources),
    {"target", 1, OpenTargetTable},
    RepeatedSection<&Config::routes>("route", kMaxConfigItems),
    RepeatedSection<&Config::filters>("filter", kMaxConfigItems),
    SingleSection<&Config::retention>("retention"),
    SingleSection<&Config::archive>("archive"),
    SingleSection<&Config::encryption>("encryption"),
    RepeatedSection<&Config::accounts>("account", kMaxConfigAccounts),
    SingleSection<&Config::tls>("tls"),
});

std::vector<ConfigKey> ListConfigKeys() {
  Config scratch;
  std::vector<ConfigKey> keys;
  for (const ConfigSection& section : kSections) {
    for (Setting& setting : section.open(scratch, 0)) {
      setting.set = nullptr;
      keys.push_back({&section, std::move(setting)});
    }
  }
  return keys;
}

void NoteGiven(const ConfigKey& key, std::size_t index, std::string text, Config& config) {
  const std::string_view name = key.setting.key;
  if (name == "password" || name == "password_hash") return;
  std::string path(key.section->name);
  if (key.section->repeats()) path += fmt::format(".{}", index + 1);
  config.given[fmt::format("{}{}{}", path, path.empty() ? "" : ".", name)] =
      name == "url" || name == "endpoint" ? WithoutPassword(std::move(text)) : std::move(text);
}

std::string WithTableName(const std::string& path, const Config& config) {
  const std::vector<std::string_view> parts = Split(path, '.');
  if (parts[0] != "source" && parts[0] != "account") return path;
  const std::size_t index = *ParseUnsigned(parts[1]) - 1;
  const std::string& name =
      parts[0] == "source" ? config.sources[index].relay.name : config.accounts[index].user;
  return fmt::format("{}.{}.{}", parts[0], name, parts[2]);
}

}  // namespace

std::string ConfigSection::Heading() const {
  return repeats() ? fmt::format("[[{}]]", name) : fmt::format("[{}]", name);
}

std::string ConfigSection::Place() const {
  return name.empty() ? "at the top of the file" : "under " + Heading();
}

Status ConfigSection::AddTable(Config& config, std::size_t index) const {
  if (index >= max_tables) {
    return Status::Invalid(
        fmt::format("the configuration may have at most {} {} tables", max_tables, Heading()));
  }
  open(config, index);
  return Status::Ok();
}

std::span<const ConfigSection> ConfigSections() { return kSections; }

Status ConfigKey::Set(Config& config, std::size_t index,
                      const std::vector<std::string>& texts) const {
  for (const std::string& text : texts) {
    if (text.size() <= setting.max_bytes) continue;
    return Status::Invalid(
        fmt::format("the value has {} bytes, and the limit is {}", text.size(), setting.max_bytes));
  }
  const Settings settings = section->open(config, index);
  TRY(std::ranges::find(settings, setting.key, &Setting::key)->set(texts));
  NoteGiven(*this, index, Join(texts, ", "), config);
  return Status::Ok();
}

std::span<const ConfigKey> ConfigKeys() {
  static const std::vector<ConfigKey> kKeys = ListConfigKeys();
  return kKeys;
}

void NameGivenTables(Config& config) {
  std::map<std::string, std::string> named;
  for (auto& [path, text] : config.given) named[WithTableName(path, config)] = std::move(text);
  config.given = std::move(named);
}

}  // namespace binrelay
