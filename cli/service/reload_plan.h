#pragma once

// What differs between the settings that a relay runs with and its configuration as it is now.

#include <map>
#include <string>
#include <vector>

#include "cli/config/config.h"

namespace binrelay {

struct SettingValue {
  std::string text;
  std::string secret;  // A password, or the content of the file that `text` names. Never shown.

  friend bool operator==(const SettingValue&, const SettingValue&) = default;
};

// By keys such as "retention.max_age" and "source.eu.password".
using SettingValues = std::map<std::string, SettingValue>;

SettingValues ValuesOf(const Config& config, FileSystem& fs);

struct SettingChange {
  enum class Kind {
    kAccounts,
    kCertificates,
    kPasswords,
    kRetention,
    kNewSource,
    kOldSource,
    kRestart
  };

  Kind kind;
  std::string key;  // Or for a whole source or account, what its keys begin with: "source.eu".
  std::string description;

  // Of a key that begins with "source.".
  std::string SourceName() const;
  // Records that it has been taken over from `wanted`.
  void ApplyTo(SettingValues& running, const SettingValues& wanted) const;
};

std::vector<SettingChange> PlanReload(const SettingValues& running, const SettingValues& wanted);

// Such as "reloaded accounts, passwords; 1 change needs a restart".
std::string Summarize(const std::vector<SettingChange>& changes);

}  // namespace binrelay
