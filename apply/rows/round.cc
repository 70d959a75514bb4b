#include "apply/rows/round.h"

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

// The lane of each member. The largest cluster is placed first, always in the emptiest lane.
std::vector<std::size_t> AssignLanes(const Round& round, std::size_t lanes) {
  const std::size_t count = round.members.size();
  std::vector<std::size_t> lane_of(count);
  if (lanes == 1) return lane_of;

  Clusters clusters(count);
  for (std::size_t member = 0; member < count; ++member) {
    for (const Write& write : round.members[member].writes) {
      for (const Claim& claim : write.claims.all) clusters.Claim(member, claim);
    }
  }
  std::vector<std::size_t> weights(count);
  std::vector<std::size_t> roots;
  for (std::size_t member = 0; member < count; ++member) {
    weights[clusters.Root(member)] += round.members[member].bytes;
    if (clusters.Root(member) == member) roots.push_back(member);
  }
  std::ranges::sort(roots, std::greater(), [&](std::size_t root) { return weights[root]; });

  std::vector<std::size_t> loads(lanes);
  for (const std::size_t root : roots) {
    const auto emptiest = std::ranges::min_element(loads);
    *emptiest += weights[root];
    lane_of[root] = static_cast<std::size_t>(emptiest - loads.begin());
  }
  for (std::size_t member = 0; member < count; ++member) {
    lane_of[member] = lane_of[clusters.Root(member)];
  }
  return lane_of;
}

}  // namespace

std::vector<std::vector<Round::Member*>> DivideRound(Round& round, std::size_t lanes) {
  const std::vector<std::size_t> lane_of = AssignLanes(round, lanes);
  std::vector<std::vector<Round::Member*>> lists(lanes);
  for (std::size_t i = 0; i < lane_of.size(); ++i) lists[lane_of[i]].push_back(&round.members[i]);
  std::erase_if(lists, [](const auto& list) { return list.empty(); });
  return lists;
}

}  // namespace binrelay
