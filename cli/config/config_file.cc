#include "cli/config/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "base/wording.h"
#include "cli/config/quoting.h"
#include "cli/config/sections.h"
#include "cli/config/toml_shape.h"

namespace binrelay {
namespace {

struct KnownKey {
  std::string_view name;
  const ConfigSection* section;
};

Status UnknownKey(std::string_view name, const ConfigSection& section) {
  if (name.size() > kMaxConfigKeyBytes) {
    return Status::Invalid(fmt::format("a key may have at most {} bytes", kMaxConfigKeyBytes));
  }
  std::vector<KnownKey> known;
  const std::span<const ConfigSection> sections = ConfigSections();
  for (const ConfigSection& each : sections.subspan(1)) known.push_back({each.name, &sections[0]});
  for (const ConfigKey& key : ConfigKeys()) known.push_back({key.setting.key, key.section});
  const KnownKey nearest = std::ranges::min(known, {}, [&](const KnownKey& key) {
    return std::pair(EditDistance(ToLower(name), key.name), key.section != &section);
  });
  const std::string place = nearest.section->Place();
  if (nearest.name == name) {
    return Status::Invalid(fmt::format("this key belongs {}, not {}", place, section.Place()));
  }
  return Status::Invalid(fmt::format("there is no such key; the nearest is {}{}", nearest.name,
                                     nearest.section == &section ? "" : " " + place));
}

Result<std::string> TextOf(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (node.is_date_time() || node.is_date()) {
    std::ostringstream time;
    time << toml::node_view(node);
    return time.str();
  }
  return Status::Invalid("this key takes a single value: a text, a number, true or false");
}

Result<std::vector<std::string>> TextsOf(const toml::node& node, Setting::Form form) {
  std::vector<std::string> texts;
  if (form == Setting::Form::kList && node.is_array()) {
    for (const toml::node& element : *node.as_array()) {
      TRY_ASSIGN(texts.emplace_back(), TextOf(element));
    }
  } else {
    TRY_ASSIGN(texts.emplace_back(), TextOf(node));
  }
  return texts;
}

Status At(const toml::key& key, const Status& error) {
  if (error.ok()) return error;
  return error.In(fmt::format("line {}: {}", key.source().begin.line, Abbreviate(key.str())));
}

Status ReadKey(std::string_view name, const toml::node& node, const ConfigSection& section,
               std::size_t index, Config& config) {
  for (const ConfigKey& key : ConfigKeys()) {
    if (key.section != &section || key.setting.key != name) continue;
    TRY_ASSIGN(const std::vector<std::string> texts, TextsOf(node, key.setting.form));
    return key.Set(config, index, texts);
  }
  return UnknownKey(name, section);
}

Status ReadSection(const toml::key& heading, const toml::node& node, const ConfigSection& section,
                   Config& config) {
  if (section.repeats() ? !node.is_array_of_tables() : !node.is_table()) {
    return At(heading, Status::Invalid("write it as a heading: " + section.Heading()));
  }
  const std::size_t count = section.repeats() ? node.as_array()->size() : 1;
  for (std::size_t index = 0; index < count; ++index) {
    TRY(section.AddTable(config, index));
    const toml::node& table = section.repeats() ? (*node.as_array())[index] : node;
    for (const auto& [key, value] : *table.as_table()) {
      TRY(At(key, ReadKey(key.str(), value, section, index, config)));
    }
  }
  return Status::Ok();
}

Status ReadTopKey(const toml::key& key, const toml::node& node, Config& config) {
  for (const ConfigSection& section : ConfigSections().subspan(1)) {
    if (key == section.name) return ReadSection(key, node, section, config);
  }
  return At(key, ReadKey(key.str(), node, ConfigSections().front(), 0, config));
}

// The system's toml++ is built to throw. What it saw is left out, since that may be a password.
Result<toml::table> ParseToml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    const std::vector<std::string_view> lines = Split(text, '\n');
    const bool is_secret = line - 1 < lines.size() && Contains(lines[line - 1], "password");
    const std::string_view why = error.description();
    return Status::Invalid(fmt::format("line {}, column {}: {}", line, column,
                                       why.substr(0, why.find(is_secret ? ":" : ", saw"))));
  }
}

}  // namespace

Status ParseConfigFile(std::string_view text, Config& config) {
  TRY(CheckTomlShape(text));
  TRY_ASSIGN(const toml::table document, ParseToml(text));
  for (const auto& [key, node] : document) TRY(ReadTopKey(key, node, config));
  return Status::Ok();
}

}  // namespace binrelay
