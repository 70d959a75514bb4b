#include "relaystore/archive/kinship.h"

#include <fmt/format.h>

#include <algorithm>

#include "relaystore/archive/reasons.h"

namespace binrelay {
namespace {

// Whether the store holds all of this file, under whatever number.
bool HoldsLocally(const StoreView& store, const Segment& file) {
  return std::ranges::any_of(store.Named(file.name()), [&](const auto& own) {
    return own->epoch().token == file.epoch().token && own->header->head == file.header->head &&
           own->end >= file.end && !own->is_archived;
  });
}

bool IsRenumbered(const StoreView& store, const Catalog& archive) {
  const StoreView archived = archive.View();
  return HoldsLocally(store, *archived[0]) && HoldsLocally(store, *archived.live);
}

std::optional<Kinship> CompareEnds(const StoreView& store, const Catalog& archive) {
  const Segment& last = *archive.open->summary;
  const SegmentId common = std::min(last.id(), store.durable_end.segment);
  const ArchivedFile* const theirs = archive.Find(common);
  const std::optional<std::size_t> index = store.IndexOf(common);
  if (theirs == nullptr || !index || *store[*index]->header != *theirs->summary->header)
    return std::nullopt;
  if (store.durable_end < Place{last.id(), last.end}) return Kinship::kBehind;
  const Segment& own = *store[*index];
  const bool has_all = own.end >= last.end && own.after.gtids.Contains(last.after.gtids);
  return has_all ? std::optional(Kinship::kContinues) : std::nullopt;
}

}  // namespace

Result<Kinship> KinshipOf(const StoreView& store, const std::string& relay,
                          const Catalog& archive) {
  const std::optional<Kinship> kinship =
      archive.open ? CompareEnds(store, archive) : Kinship::kContinues;
  if (kinship) {
    TRY(CheckHasArchivedFiles(store, archive));
    return *kinship;
  }
  if (archive.lease.relay == relay && IsRenumbered(store, archive)) return Kinship::kRenumbered;
  return Status(kArchiveOfOtherHistory,
                fmt::format("the archive holds a history that this relay's data folder does not "
                            "continue. That history ends at {}, and was written by the relay at "
                            "{}. Give this relay an archive prefix of its own, or start it on an "
                            "empty data folder to continue the archive's history",
                            archive.View().End().position.ToString(), archive.lease.address));
}

Status CheckHasArchivedFiles(const StoreView& store, const Catalog& archive) {
  for (const auto& own : *store.older) {
    if (!own->is_archived || own->id() < archive.expired_before) continue;
    const ArchivedFile* const theirs = archive.FindClosed(own->id());
    if (theirs != nullptr && *theirs->summary->header == *own->header) continue;
    return Status(
        kArchiveIncomplete,
        fmt::format(
            "the archive lacks {}, which this relay archived and then deleted from its disk. "
            "Correct the archive's URL, or copy the whole of the old prefix to this one",
            own->name()));
  }
  return Status::Ok();
}

}  // namespace binrelay
