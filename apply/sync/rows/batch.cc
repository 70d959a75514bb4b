#include "apply/sync/rows/batch.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace binrelay {
namespace {

// Sets of transactions, by their numbers, that are tied together through conflicts.
class Clusters {
 public:
  explicit Clusters(std::size_t count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  std::size_t Root(std::size_t member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  void Claim(std::size_t member, const binrelay::Claim& claim) {
    KeyUse& use = keys_[claim.key];
    if (use.owner) Tie(member, *use.owner);
    if (claim.is_exclusive) {
      for (const std::size_t sharer : std::exchange(use.sharers, {})) Tie(member, sharer);
      use.owner = member;
    } else if (!use.owner && (use.sharers.empty() || use.sharers.back() != member)) {
      use.sharers.push_back(member);
    }
  }

 private:
  struct KeyUse {
    std::optional<std::size_t> owner;
    std::vector<std::size_t> sharers;  // Until there is an owner, to which all are tied.
  };

  void Tie(std::size_t a, std::size_t b) { parent_[Root(a)] = Root(b); }

  std::vector<std::size_t> parent_;
  std::unordered_map<std::uint64_t, KeyUse> keys_;
};

// The worker of each member. Clusters go, largest first, to the worker with the least to do.
std::vector<std::size_t> AssignWorkers(const Batch& batch, std::size_t workers) {
  const std::size_t count = batch.members.size();
  std::vector<std::size_t> worker_of(count);
  if (workers == 1) return worker_of;

  Clusters clusters(count);
  for (std::size_t member = 0; member < count; ++member) {
    for (const Write& write : batch.members[member].writes) {
      for (const Claim& claim : write.claims.all) clusters.Claim(member, claim);
    }
  }
  std::vector<std::size_t> weights(count);
  std::vector<std::size_t> roots;
  for (std::size_t member = 0; member < count; ++member) {
    weights[clusters.Root(member)] += batch.members[member].bytes;
    if (clusters.Root(member) == member) roots.push_back(member);
  }
  std::ranges::sort(roots, std::greater(), [&](std::size_t root) { return weights[root]; });

  std::vector<std::size_t> loads(workers);
  for (const std::size_t root : roots) {
    const auto emptiest = std::ranges::min_element(loads);
    *emptiest += weights[root];
    worker_of[root] = static_cast<std::size_t>(emptiest - loads.begin());
  }
  for (std::size_t member = 0; member < count; ++member) {
    worker_of[member] = worker_of[clusters.Root(member)];
  }
  return worker_of;
}

}  // namespace

std::vector<std::vector<Batch::Member*>> DivideBatch(Batch& batch, std::size_t workers) {
  const std::vector<std::size_t> worker_of = AssignWorkers(batch, workers);
  std::vector<std::vector<Batch::Member*>> lists(workers);
  for (std::size_t i = 0; i < worker_of.size(); ++i)
    lists[worker_of[i]].push_back(&batch.members[i]);
  std::erase_if(lists, [](const auto& list) { return list.empty(); });
  return lists;
}

}  // namespace binrelay
