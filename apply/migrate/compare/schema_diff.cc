#include "apply/migrate/compare/schema_diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/translator.h"
#include "apply/dialect/plan/verify.h"
#include "apply/migrate/compare/table_outline.h"
#include "apply/sync/ddl/ddl.h"

namespace binrelay {
namespace {

Result<std::optional<schema::Table>> ReadShardDefinition(const Sides::Shard& shard) {
  ServerSession& session = shard.source->reader.session();
  TRY(session.Execute("SET SESSION character_set_results = 'utf8mb4'"));
  auto table = ReadTable(session, shard.source->version(), shard.table.name);
  TRY(session.Execute("SET SESSION character_set_results = NULL"));
  return table;
}

std::vector<std::string> DiffOutlines(const TableOutline& wanted, const TableOutline& found) {
  std::vector<std::string> differences;
  for (const auto& [key, part] : wanted) {
    const auto other = found.find(key);
    if (other == found.end()) {
      if (!part.is_optional) differences.push_back("the target lacks " + part.name);
    } else if (other->second.essence != part.essence) {
      differences.push_back(fmt::format("{} should be {}, and the target has {}", part.name,
                                        part.shown, other->second.shown));
    }
  }
  for (const auto& [key, part] : found) {
    if (!wanted.contains(key) && !part.is_optional)
      differences.push_back("only the target has " + part.name);
  }
  return differences;
}

Result<std::vector<std::string>> DiffShardDefinition(const Sides::Shard& shard,
                                                     const schema::Table& found,
                                                     const DdlTraits& target) {
  TRY_ASSIGN(const std::optional<schema::Table> own, ReadShardDefinition(shard));
  // The model has no definition for a sequence.
  if (!own || (!own->has_definition() && !found.has_definition()))
    return std::vector<std::string>();
  if (!own->has_definition() || !found.has_definition())
    return std::vector<std::string>{
        "the definitions on the source and the target cannot be compared"};
  const schema::ServerVersion version = shard.source->version();
  const schema::Table wanted =
      Translator(version, target).Translate(RouteTable(*own, shard.source->rules, version));
  return DiffOutlines(OutlineOf(wanted, found, target), OutlineOf(found, wanted, target));
}

}  // namespace

Result<std::vector<std::string>> DiffDefinitions(Sides& sides) {
  const DdlTraits& target = sides.target().dialect().ddl_traits();
  std::vector<std::string> all;
  for (const auto& [name, shards] : sides.tables()) {
    TRY_ASSIGN(const auto found, ReadTable(sides.target().control(), target.version, name));
    if (!found) continue;
    std::set<std::string> said;
    for (const Sides::Shard& shard : shards) {
      const auto differences = DiffShardDefinition(shard, *found, target);
      TRY(differences.status().In("table " + name.ToString()));
      for (const std::string& difference : *differences) {
        if (said.insert(difference).second) all.push_back(name.ToString() + ": " + difference);
      }
    }
  }
  return all;
}

}  // namespace binrelay
