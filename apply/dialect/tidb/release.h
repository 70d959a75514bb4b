#pragma once

#include <array>
#include <optional>
#include <string>

#include "apply/server/facts.h"

namespace binrelay {

// Which TiDB a target is.
struct TiDbRelease {
  std::string name;                  // Such as "v8.5.0".
  std::array<unsigned, 3> number{};  // Zeros for a build without one, so it counts as the oldest.

  // From the variable `version`, or from tidb_version(). Nothing if the text is not TiDB's.
  static std::optional<TiDbRelease> Parse(std::string_view text);
  // Nothing if the target is no TiDB.
  static Result<std::optional<TiDbRelease>> Ask(ServerSession& session, const ServerFacts& facts);

  bool IsAtLeast(unsigned major, unsigned minor, unsigned patch = 0) const {
    return number >= std::array{major, minor, patch};
  }
};

}  // namespace binrelay
