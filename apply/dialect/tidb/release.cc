#include "apply/dialect/tidb/release.h"

#include "base/text.h"

namespace binrelay {
namespace {

// TiDB Cloud names its releases by date.
std::array<unsigned, 3> NumberIn(std::string_view name) {
  constexpr unsigned kNewest = 99;
  if (name.starts_with("CLOUD")) return {kNewest};
  if (!name.starts_with('v')) return {};
  const std::vector<std::string_view> parts = Split(Split(name.substr(1), '-').front(), '.');
  std::array<unsigned, 3> number{};
  for (std::size_t i = 0; i < std::min(parts.size(), number.size()); ++i) {
    number[i] = static_cast<unsigned>(ParseUnsigned(parts[i]).value_or(0));
  }
  return number;
}

}  // namespace

std::optional<TiDbRelease> TiDbRelease::Parse(std::string_view text) {
  for (const std::string_view lead : {"-TiDB-", "Release Version: "}) {
    const std::size_t at = text.find(lead);
    if (at == std::string_view::npos) continue;
    const std::string_view name = Trim(Split(text.substr(at + lead.size()), '\n').front());
    return TiDbRelease{std::string(name), NumberIn(name)};
  }
  return std::nullopt;
}

// The option server-version can replace the whole of `version`.
Result<std::optional<TiDbRelease>> TiDbRelease::Ask(ServerSession& session,
                                                    const ServerFacts& facts) {
  std::optional<TiDbRelease> release = Parse(facts.Get("version"));
  if (release || !facts.variables.contains("tidb_txn_mode")) return release;
  TRY_ASSIGN(const ResultSet reply, session.Query("SELECT tidb_version() AS build"));
  return std::optional(Parse(reply.Text(0, "build")).value_or(TiDbRelease{"of unknown version"}));
}

}  // namespace binrelay
