#pragma once

// The limits on the configuration and on the files that it names. docs/configuration.md states
// them.

#include <chrono>
#include <cstddef>

namespace binrelay {

inline constexpr std::size_t kMaxConfigFileBytes = std::size_t{4} << 20;   // Key and TLS files too.
inline constexpr std::size_t kMaxConfigValueBytes = std::size_t{8} << 10;  // Password files too.
inline constexpr std::size_t kMaxConfigGtidSetBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxConfigKeyBytes = 100;
inline constexpr std::size_t kMaxConfigDepth = 8;  // Parts of a dotted key, and nested brackets.
inline constexpr std::size_t kMaxConfigItems = 100'000;  // Keys, headings and list items together.
inline constexpr std::size_t kMaxConfigSources = 1'000;
inline constexpr std::size_t kMaxConfigAccounts = 10'000;
inline constexpr std::size_t kMaxUsageErrorBytes = 2'000;

struct PipePatience {
  std::chrono::seconds for_writer{3};
  // Long, since the writer may be a password manager that is asking its user something.
  std::chrono::seconds for_end{60};
};

}  // namespace binrelay
