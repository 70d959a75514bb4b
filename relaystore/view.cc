#include "relaystore/view.h"

#include <algorithm>

namespace binrelay {

std::optional<std::size_t> StoreView::IndexOf(SegmentId id) const {
  if (!empty() && live->id() == id) return older->size();
  const auto found = std::ranges::partition_point(
      *older, [id](const auto& segment) { return segment->id() < id; });
  if (found == older->end() || (*found)->id() != id) return std::nullopt;
  return static_cast<std::size_t>(found - older->begin());
}

StoreView::Segments StoreView::Named(std::string_view name) const {
  Segments named;
  for (std::size_t i = 0; i < size(); ++i) {
    if ((*this)[i]->name() == name) named.push_back((*this)[i]);
  }
  return named;
}

StoreView::Segments StoreView::InEpoch(std::uint32_t number) const {
  Segments members;
  for (std::size_t i = 0; i < size(); ++i) {
    if ((*this)[i]->epoch().number == number) members.push_back((*this)[i]);
  }
  return members;
}

std::uint64_t StoreView::BinlogBytes() const {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < size(); ++i) bytes += (*this)[i]->end.value;
  return bytes;
}

std::uint64_t StoreView::DiskBytes() const {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    if (!(*this)[i]->is_archived) bytes += (*this)[i]->stored_end.value;
  }
  return empty() || live->unsealed.empty() ? bytes : bytes + live->unsealed.back()->size();
}

Coordinates StoreView::End() const {
  Coordinates end{live->epoch().number, {live->name(), live->end}, live->after.gtids};
  end.gtids.Add(unlogged);
  return end;
}

Lineage StoreView::LineageAround(std::size_t index) const {
  const auto gap_before = [this](std::size_t i) {
    return IsAfterGap(*(*this)[i - 1], *(*this)[i]);
  };
  Lineage lineage{index, index};
  while (lineage.first > 0 && !gap_before(lineage.first)) --lineage.first;
  while (lineage.last + 1 < size() && !gap_before(lineage.last + 1)) ++lineage.last;
  return lineage;
}

GtidSet StoreView::Purged(Lineage lineage) const {
  GtidSet purged = (*this)[lineage.first]->header->before.gtids;
  if (lineage.last == size() - 1) purged.Add(unlogged);
  return purged;
}

std::size_t StoreView::FirstLocal() const {
  const auto is_archived = [](const auto& segment) { return segment->is_archived; };
  return static_cast<std::size_t>(std::ranges::find_if_not(*older, is_archived) - older->begin());
}

StoreView::Segments StoreView::PurgedEndsBefore(SegmentId first_kept) const {
  Segments ends = *purged_ends;
  for (std::size_t i = 0; i < older->size() && (*this)[i]->id() < first_kept; ++i) {
    if ((*this)[i]->epoch() != (*this)[i + 1]->epoch()) ends.push_back((*this)[i]);
  }
  return ends;
}

StoreView::Segments StoreView::PurgedBeforeGap() const {
  Segments ends = *purged_ends;
  for (auto next = (*this)[0]; !ends.empty() && !IsAfterGap(*ends.back(), *next); ends.pop_back()) {
    next = ends.back();
  }
  return ends;
}

bool IsAfterGap(const Segment& previous, const Segment& segment) {
  return segment.epoch().start == Epoch::Start::kGap &&
         segment.epoch().number != previous.epoch().number;
}

}  // namespace binrelay
