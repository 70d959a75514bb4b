#include "proxy/wording.h"

#include <array>

#include "base/text.h"

namespace binrelay {

Wording WordingOf(const SourceProfile& profile) {
  const bool is_new = profile.flavor() == Flavor::kMySql && profile.version_number() >= 80022;
  return is_new ? Wording::kNew : Wording::kOld;
}

std::string Reword(std::string text, Wording wording) {
  using Pair = std::pair<std::string_view, std::string_view>;
  constexpr std::array kPairs = {Pair{"Source", "Master"}, Pair{"source", "master"},
                                 Pair{"Replica", "Slave"}, Pair{"replica", "slave"}};
  if (wording == Wording::kNew) return text;
  for (const auto& [modern, old] : kPairs) {
    for (std::size_t at = 0; (at = text.find(modern, at)) != std::string::npos; ++at) {
      // "replicate" and "replication" stay.
      if (!IsLetter(text[at + modern.size()])) text.replace(at, modern.size(), old);
    }
  }
  return text;
}

}  // namespace binrelay
