#include <algorithm>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/rules/builder.h"

namespace binrelay::schema {
namespace {

constexpr std::size_t kMostPartitions = 8192;

void AddNumberedPartitions(std::vector<Partition>& partitions, std::size_t count) {
  for (; count > 0 && partitions.size() < kMostPartitions; --count) {
    partitions.push_back({"p" + std::to_string(partitions.size())});
  }
}

Status ChangePartitions(std::vector<Partition>& partitions, const PartitionClause& clause) {
  using enum PartitionClause::Verb;
  std::set<std::string> names;
  for (const std::string& name : clause.names) names.insert(FoldCase(name));
  const auto is_named = [&names](const Partition& partition) {
    return names.contains(FoldCase(partition.name));
  };
  const auto first = std::ranges::find_if(partitions, is_named) - partitions.begin();
  if (clause.verb == kAdd) {
    const std::set<std::string> present = FoldedNames(partitions);
    const auto is_there = [&](const Partition& added) {
      return present.contains(FoldCase(added.name));
    };
    if (clause.is_conditional && std::ranges::any_of(clause.definitions, is_there))
      return Status::Ok();
    partitions.insert(partitions.end(), clause.definitions.begin(), clause.definitions.end());
    AddNumberedPartitions(partitions, clause.count);
  } else if (clause.verb == kCoalesce) {
    if (clause.count >= partitions.size())
      return Mismatch("number of partitions", std::to_string(clause.count));
    partitions.resize(partitions.size() - clause.count);
  } else if (clause.verb == kDrop || clause.verb == kReorganize) {
    if (std::erase_if(partitions, is_named) != names.size() && !clause.is_conditional) {
      return Mismatch("partition", clause.names.front());
    }
    partitions.insert(partitions.begin() + first, clause.definitions.begin(),
                      clause.definitions.end());
  }
  return Status::Ok();
}

// If some have names of their own, a definition must name all.
void NameSubpartitions(std::vector<Partition>& partitions, const std::vector<Partition>& before) {
  std::size_t count = before.empty() ? 0 : before.front().subpartitions.size();
  for (const Partition& each : partitions) count = std::max(count, each.subpartitions.size());
  if (count * partitions.size() > kMostPartitions) return;
  for (Partition& partition : partitions) {
    std::vector<std::string>& names = partition.subpartitions;
    while (names.size() < count) {
      names.push_back(partition.name + "sp" + std::to_string(names.size()));
    }
  }
}

}  // namespace

Status BuildPartitions(TableBuilder& builder) {
  Partitioning& partitioning = builder.table.partitioning;
  if (builder.syntax.partitioning) {
    partitioning = *builder.syntax.partitioning;
    const std::uint32_t count = std::exchange(partitioning.scheme.count, 0);
    if (!partitioning.empty() && partitioning.partitions.empty()) {
      AddNumberedPartitions(partitioning.partitions, std::max(count, 1U));
    }
  }
  for (PartitionScheme* scheme : {&partitioning.scheme, &partitioning.subscheme}) {
    // Only MariaDB's follow a renamed column.
    const bool follows = builder.server.is_mariadb() && !builder.syntax.partitioning;
    follows ? builder.Rebind(scheme->arguments) : builder.Bind(scheme->arguments);
  }
  if (!builder.syntax.partition_change) return Status::Ok();
  if (partitioning.empty()) return Mismatch("partitioning of", builder.table.name.ToString());
  TRY(ChangePartitions(partitioning.partitions, *builder.syntax.partition_change));
  NameSubpartitions(partitioning.partitions, builder.before.partitioning.partitions);
  return Status::Ok();
}

}  // namespace binrelay::schema
