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
  const auto is_named = [&clause](const Partition& partition) {
    return std::ranges::any_of(clause.names,
                               [&](const auto& name) { return SameName(name, partition.name); });
  };
  const auto first = std::ranges::find_if(partitions, is_named) - partitions.begin();
  if (clause.verb == kAdd) {
    const auto is_there = [&](const Partition& added) {
      return FindNamed(partitions, added.name) != nullptr;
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
    if (std::erase_if(partitions, is_named) != clause.names.size() && !clause.is_conditional) {
      return Mismatch("partition", clause.names.front());
    }
    partitions.insert(partitions.begin() + first, clause.definitions.begin(),
                      clause.definitions.end());
  }
  return Status::Ok();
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
    if (!builder.syntax.partitioning) {
      scheme->arguments.RenameColumns(
          [&builder](const std::string& name) { return builder.NameNow(name); });
    }
    BindToColumns(scheme->arguments, builder.table);
  }
  if (!builder.syntax.partition_change) return Status::Ok();
  if (partitioning.empty()) return Mismatch("partitioning of", builder.table.name.ToString());
  return ChangePartitions(partitioning.partitions, *builder.syntax.partition_change);
}

}  // namespace binrelay::schema
