#pragma once

// The sections of the configuration. The file, the environment, the flags and the manual all find
// their keys here.

#include <span>

#include "cli/config/settings.h"

namespace binrelay {

struct ConfigSection {
  std::string_view name;  // Empty for the keys at the top of the file.
  std::size_t max_tables;
  // The settings of the table with this index, which is added if it is the next one.
  Settings (*open)(Config& config, std::size_t index);
  std::size_t (*count)(const Config& config) = nullptr;  // Only for a section that repeats.

  bool repeats() const { return max_tables > 1; }
  // Such as [target] or [[source]].
  std::string Heading() const;
  // Such as "under [target]".
  std::string Place() const;
  // Makes sure that `config` has the table with this index, which is at most the next one.
  Status AddTable(Config& config, std::size_t index) const;
};

// The first is the top of the file.
std::span<const ConfigSection> ConfigSections();

struct ConfigKey {
  const ConfigSection* section;
  Setting setting;  // Without its `set`.

  // Sets the key in the section's table with this index, and notes it in `config.given`.
  Status Set(Config& config, std::size_t index, const std::vector<std::string>& texts) const;
};

std::span<const ConfigKey> ConfigKeys();

// ConfigKey::Set() knows sources and accounts by number, since their names can still change. This
// puts their names into `config.given`.
void NameGivenTables(Config& config);

}  // namespace binrelay
