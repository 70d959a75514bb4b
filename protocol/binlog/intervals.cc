#include "protocol/binlog/intervals.h"

#include <algorithm>

namespace binrelay {
namespace {

// Whether a number lies between the two runs. Written so that it cannot overflow.
bool EndsWellBefore(Intervals::Run earlier, Intervals::Run later) {
  return earlier.last < later.first && later.first - earlier.last > 1;
}

}  // namespace

void Intervals::Add(Run run) {
  const auto begin = std::ranges::partition_point(
      runs_, [run](Run existing) { return EndsWellBefore(existing, run); });
  auto end = begin;
  for (; end != runs_.end() && !EndsWellBefore(run, *end); ++end) {
    run = {std::min(run.first, end->first), std::max(run.last, end->last)};
  }
  if (begin == end) {
    runs_.insert(begin, run);
  } else {
    *begin = run;
    runs_.erase(begin + 1, end);
  }
}

bool Intervals::Contains(Run run) const {
  const auto found = std::ranges::lower_bound(runs_, run.first, {}, &Run::last);
  return found != runs_.end() && found->first <= run.first && run.last <= found->last;
}

Intervals Intervals::Minus(const Intervals& other) const {
  Intervals rest;
  for (Run run : runs_) {
    auto cut = std::ranges::lower_bound(other.runs_, run.first, {}, &Run::last);
    bool survives = true;
    for (; survives && cut != other.runs_.end() && cut->first <= run.last; ++cut) {
      if (cut->first > run.first) rest.runs_.push_back({run.first, cut->first - 1});
      survives = cut->last < run.last;
      run.first = cut->last + 1;
    }
    if (survives) rest.runs_.push_back(run);
  }
  return rest;
}

}  // namespace binrelay
