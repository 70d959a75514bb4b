#pragma once

// The keys of the configuration. The file, the environment and the flags all go through these
// tables, so they cannot disagree on a name or on what a value may look like.

#include <functional>
#include <string>
#include <vector>

#include "cli/config/config.h"
#include "cli/config/limits.h"

namespace binrelay {

struct Setting {
  enum class Form { kValue, kSwitch, kList };

  std::string_view key;
  Form form = Form::kValue;
  // Takes one text, or for a list any number.
  std::function<Status(const std::vector<std::string>&)> set;
  // Such as "--data-dir DIR" or "--log-format text|json". Empty for a setting that has no flag.
  std::string_view usage;
  std::string_view help;
  std::size_t max_bytes = kMaxConfigValueBytes;

  std::string_view flag() const;
};

using Settings = std::vector<Setting>;

// Each writes into its argument, which must outlive it.
Settings SettingsOf(Config& config);
Settings SettingsOf(SourceConfig& source);
Settings SettingsOf(TargetConfig& target);
Settings SettingsOf(Route& route);
Settings SettingsOf(Filter& filter);
Settings SettingsOf(AccountConfig& account);
Settings SettingsOf(ListenerTls& tls);
Settings SettingsOf(RetentionPolicy& retention);
Settings SettingsOf(ArchiveConfig& archive);
Settings SettingsOf(EncryptionConfig& encryption);

}  // namespace binrelay
