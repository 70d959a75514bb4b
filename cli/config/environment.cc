#include "cli/config/environment.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "base/wording.h"
#include "cli/config/quoting.h"

namespace binrelay {
namespace {

constexpr std::string_view kVariablePrefix = "BINRELAY_";

std::string PrefixOf(const ConfigSection& section) {
  return fmt::format("{}{}{}", kVariablePrefix, ToUpper(section.name),
                     section.name.empty() ? "" : "_");
}

// BINRELAY_SOURCE_2_URL is BINRELAY_SOURCE_URL with the number 2.
struct NumberedVariable {
  std::string name;
  std::optional<std::uint64_t> number;
};

NumberedVariable SplitOffNumber(const std::string& name) {
  for (const ConfigSection& section : ConfigSections()) {
    const std::string prefix = PrefixOf(section);
    const std::size_t end = name.find('_', prefix.size());
    if (!section.repeats() || !name.starts_with(prefix) || end == std::string::npos) continue;
    if (const auto number = ParseUnsigned(name.substr(prefix.size(), end - prefix.size()))) {
      return {prefix + name.substr(end + 1), number};
    }
  }
  return {name, std::nullopt};
}

struct KeyVariable {
  std::string_view name;
  std::string_view value;
  const ConfigKey* key;
  std::optional<std::uint64_t> number;

  std::uint64_t table() const { return number.value_or(1); }
};

// In the order of their tables, so that each table is added after the one before it.
std::vector<KeyVariable> FindKeyVariables(const ConfigVariables& variables) {
  std::map<std::string, const ConfigKey*> keys;
  for (const ConfigKey& key : ConfigKeys()) keys[VariableOf(key)] = &key;
  std::vector<KeyVariable> found;
  for (const auto& [name, value] : variables) {
    const NumberedVariable split = SplitOffNumber(name);
    const auto key = keys.find(split.name);
    if (key != keys.end()) found.push_back({name, value, key->second, split.number});
  }
  std::ranges::sort(found, {}, [](const KeyVariable& each) {
    return std::tuple(each.table(), each.key, each.name);
  });
  return found;
}

std::vector<std::string> TextsOf(const KeyVariable& variable) {
  if (variable.key->setting.form != Setting::Form::kList) return {std::string(variable.value)};
  std::vector<std::string> texts;
  for (const std::string_view item : Split(variable.value, ',')) texts.emplace_back(Trim(item));
  return texts;
}

Status ApplyVariable(const KeyVariable& variable, Config& config) {
  const ConfigSection& section = *variable.key->section;
  if (variable.table() == 0) return Status::Invalid("the numbers start at 1");
  const std::size_t index = variable.table() - 1;
  if (section.repeats() && index > section.count(config)) {
    return Status::Invalid(fmt::format("there is no {} number {}; number them without a gap",
                                       section.name, section.count(config) + 1));
  }
  TRY(section.AddTable(config, index));
  return variable.key->Set(config, index, TextsOf(variable));
}

// With several tables, a variable without a number could be meant for the first or for all.
Status CheckIsUnambiguous(const KeyVariable& variable, const Config& config) {
  const ConfigSection& section = *variable.key->section;
  if (variable.number || !section.repeats() || section.count(config) == 1) return Status::Ok();
  return Status::Invalid(
      fmt::format("the configuration has several {}s, so give the number of one, as in {}1_{}",
                  section.name, PrefixOf(section), ToUpper(variable.key->setting.key)));
}

// The variable of the key whose flag `name` is made from, or else one that is spelt nearly alike.
std::optional<std::string> GuessVariable(const std::string& name,
                                         const std::vector<std::string>& known) {
  constexpr std::size_t kNear = 2;
  std::string flag = "--" + ToLower(name.substr(kVariablePrefix.size()));
  std::ranges::replace(flag, '_', '-');
  for (const ConfigKey& key : ConfigKeys()) {
    if (key.setting.flag() == flag) return VariableOf(key);
  }
  const auto nearest = std::ranges::find_if(
      known, [&name](const std::string& each) { return EditDistance(name, each) <= kNear; });
  return nearest == known.end() ? std::nullopt : std::optional(*nearest);
}

}  // namespace

ConfigVariables ReadVariables() {
  ConfigVariables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = std::min(text.find('='), text.size());
    if (text.starts_with(kVariablePrefix) && equals + 1 < text.size()) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

std::string VariableOf(const ConfigKey& key) {
  return PrefixOf(*key.section) + ToUpper(key.setting.key);
}

Status ApplyVariables(const ConfigVariables& variables, Config& config) {
  const std::vector<KeyVariable> found = FindKeyVariables(variables);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (i > 0 && found[i - 1].key == found[i].key && found[i - 1].table() == found[i].table()) {
      return Status::Invalid(fmt::format("{} and {} set the same key; unset one of them",
                                         found[i - 1].name, found[i].name));
    }
    TRY(ApplyVariable(found[i], config).In(found[i].name));
  }
  for (const KeyVariable& each : found) TRY(CheckIsUnambiguous(each, config).In(each.name));
  return Status::Ok();
}

void FindPasswordVariables(const ConfigVariables& variables, Config& config) {
  for (std::size_t i = 0; i < config.sources.size(); ++i) {
    const std::string own = fmt::format("{}SOURCE_{}_PASSWORD", kVariablePrefix, i + 1);
    if (variables.contains(own)) config.sources[i].password_variable = own;
  }
}

std::vector<std::string> FindMisspeltVariables(const ConfigVariables& variables) {
  std::vector<std::string> known = {std::string(kConfigVariable), kSourcePasswordVariable,
                                    kTargetPasswordVariable};
  for (const ConfigKey& key : ConfigKeys()) known.push_back(VariableOf(key));
  std::vector<std::string> warnings;
  for (const auto& variable : variables) {
    const std::string name = SplitOffNumber(variable.first).name;
    if (name.size() > kMaxConfigKeyBytes || std::ranges::count(known, name) > 0) continue;
    if (const std::optional<std::string> meant = GuessVariable(ToUpper(name), known)) {
      warnings.push_back(fmt::format("the variable {} is ignored; did you mean {}?",
                                     Abbreviate(variable.first), *meant));
    }
  }
  return warnings;
}

}  // namespace binrelay
