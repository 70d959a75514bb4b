#include "relaystore/archive/archiver.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/crypto.h"
#include "relaystore/archive/archive.h"
#include "relaystore/archive/kinship.h"
#include "relaystore/archive/reasons.h"
#include "relaystore/format/record.h"
#include "relaystore/retention/plan.h"

namespace binrelay {
namespace {

using std::chrono::seconds;

// So that thousands of small files are not lost to one failure, nor committed one by one.
constexpr std::uint64_t kFilesPerBatch = 64;

ArchiveLease LeaseFor(const ArchiverOptions& options) {
  return {.process = ByteReader(RandomBytes(8)).U64(),
          .relay = options.relay,
          .address = options.address,
          .length = std::clamp<Duration>(2 * options.policy.max_delay, seconds(3), seconds(30))};
}

bool IsMissingFrom(const Catalog& catalog, const Segment& file) {
  return file.id() >= catalog.expired_before && catalog.FindClosed(file.id()) == nullptr;
}

// Those of the view's GTIDs without a file that a crash cannot take back.
GtidSet DurableUnlogged(const StoreView& view) {
  return view.unlogged.Minus(view.unlogged.Minus(view.durable->gtids));
}

}  // namespace

Archiver::Archiver(const StoreFolder& folder, ArchiverOptions options, const Log& log)
    : folder_(folder),
      options_(std::move(options)),
      log_(log),
      writer_(folder.archive()->bucket(), LeaseFor(options_), options_.now),
      uploader_(folder, writer_, log) {}

Duration Archiver::period() const {
  return std::min<Duration>(options_.policy.max_delay / 8, seconds(1));
}

// Half of the delay is left for the upload itself. A closed file goes at once, since retention may
// be waiting for it.
Status Archiver::Step(const StoreView& view, SegmentId first_needed, bool is_fetching) {
  if (!writer_.is_writer()) {
    TRY(Survey(view));
    if (!is_fetching && view.durable_end <= progress_.place) return Status::Ok();
    TRY(BecomeWriter());
  }
  const bool is_due = !is_current_ || !is_fetching ||
                      progress_.cover.end < view.durable_end.segment ||
                      options_.now() - last_upload_ >= options_.policy.max_delay / 2;
  if (is_due) TRY(FlushIfBehind(view));
  if (options_.policy.max_age) {
    TRY(Expire(first_needed));
    if (progress_.cover.first != writer_.catalog().expired_before) Report(view);
  }
  TRY(writer_.CollectGarbage().In("cannot delete replaced or expired objects from the archive"));
  return is_fetching ? writer_.KeepLease() : writer_.Release();
}

Status Archiver::FlushIfBehind(const StoreView& view) {
  if (!HasAllOf(view)) return Flush(view);
  TRY_ASSIGN(const SideFiles changed, ChangedSideFiles(writer_.catalog()));
  if (!changed.empty()) return Flush(view);
  last_upload_ = options_.now();
  return Status::Ok();
}

bool Archiver::HasAllOf(const StoreView& view) const {
  const Catalog& catalog = writer_.catalog();
  if (!writer_.is_writer() || !is_current_) return false;
  const Segment& last = *catalog.open->summary;
  return Place{last.id(), last.end} == view.durable_end &&
         catalog.unlogged == DurableUnlogged(view);
}

Status Archiver::Flush(const StoreView& view, Renewal renewal) {
  if (!writer_.is_writer()) {
    TRY(Survey(view));
    TRY(BecomeWriter());
  }
  const Instant started = options_.now();
  const bool is_renumbered = kinship_ == Kinship::kRenumbered;
  Catalog next = is_renumbered ? Catalog() : writer_.catalog();
  if (!next.open) next.purged_ends = *view.purged_ends;
  if (renewal != Renewal::kNothing || !next.damage.ok()) next.Renew();
  const bool renews_open = renewal == Renewal::kCatalogAndOpenFile;
  if (renews_open) next.open.reset();
  TRY(UploadFiles(view, std::move(next), is_renumbered || renews_open));
  kinship_ = Kinship::kContinues;
  is_current_ = true;
  last_upload_ = started;
  return Status::Ok();
}

Status Archiver::Replace(const Segment& segment) {
  Catalog next = writer_.catalog();
  if (next.FindClosed(segment.id()) == nullptr) return Status::Ok();
  TRY_ASSIGN(ArchivedFile file, uploader_.UploadClosed(segment, nullptr));
  next.AddClosed(std::move(file));
  TRY(writer_.Commit(std::move(next)));
  return writer_.CollectGarbage();
}

Status Archiver::Release() {
  if (!writer_.is_writer()) return Status::Ok();
  TRY(writer_.CollectGarbage());
  return writer_.Release();
}

// A relay that stands by can leave its files to the archive too. In doubt, none may leave.
Status Archiver::Survey(const StoreView& view) {
  is_current_ = false;
  Status surveyed = ReadKinship(view);
  if (surveyed.ok() && kinship_ != Kinship::kRenumbered) {
    Report(view);
  } else if (!surveyed.Is(kArchiveUnreachable) && !surveyed.Is(kArchiveRefused)) {
    options_.on_progress(progress_ = {});
  }
  return surveyed;
}

Status Archiver::ReadKinship(const StoreView& view) {
  TRY(writer_.Reload());
  const Catalog& catalog = writer_.catalog();
  TRY_ASSIGN(kinship_, KinshipOf(view, options_.relay, catalog));
  if (!catalog.damage.ok())
    log_.Warning("working around damage in the archive: " + catalog.damage.ToString());
  if (catalog.keyring.IsUnlockedIn(folder_.cipher())) return Status::Ok();
  return Status(kMissingKey,
                "another relay has encrypted the archive with keys that this data folder lacks; "
                "stop this relay and run binrelay rekey with that relay's key file");
}

Status Archiver::BecomeWriter() {
  TRY(writer_.CheckLeaseIsFree());
  if (kinship_ == Kinship::kBehind) {
    return Status(kArchiveAhead,
                  fmt::format("the archive reaches to {}, and this relay has not fetched that far "
                              "yet. Uploads start when the relay has caught up",
                              progress_.end->position.ToString()));
  }
  TRY_ASSIGN(keyring_, Keyring::Load(folder_));
  return writer_.Acquire();
}

// Like a store, the archive always ends in an open file. Amid a backlog, that is just a head.
Status Archiver::UploadFiles(const StoreView& view, Catalog next, bool in_one_commit) {
  std::uint64_t batch = 0;
  for (std::size_t i = 0; view[i]->id() < view.durable_end.segment; ++i) {
    const Segment& file = *view[i];
    if (!IsMissingFrom(next, file)) continue;
    TRY_ASSIGN(ArchivedFile uploaded, uploader_.UploadClosed(file, next.Find(file.id())));
    next.AddClosed(std::move(uploaded));
    batch += std::max(file.stored_end.value, options_.batch_bytes / kFilesPerBatch);
    const SegmentHeader& following = *view[i + 1]->header;
    const bool moves_on = !next.open || next.open->summary->id() < following.id;
    if (in_one_commit || batch < options_.batch_bytes || !moves_on) continue;
    TRY(CommitUpTo(view, {following.id, following.head_end()}, next));
    batch = 0;
  }
  return CommitUpTo(view, view.durable_end, next);
}

Status Archiver::CommitUpTo(const StoreView& view, Place end, Catalog& next) {
  const std::size_t index = *view.IndexOf(end.segment);
  TRY_ASSIGN(next.open, uploader_.UploadOpen(*view[index], end.offset, next.Find(end.segment)));
  if (view.LineageAround(index).last == view.size() - 1) next.unlogged = DurableUnlogged(view);
  next.keyring = keyring_;
  TRY_ASSIGN(const SideFiles changed, ChangedSideFiles(next));
  for (const auto& [name, contents] : changed) {
    TRY_ASSIGN(ArchivedObject object, writer_.Upload(name, contents));
    next.side_files[name] = {std::move(object), Xxh3(contents)};
  }
  TRY(writer_.Commit(next));
  next = writer_.catalog();
  Report(view);
  return Status::Ok();
}

Result<Archiver::SideFiles> Archiver::ChangedSideFiles(const Catalog& catalog) const {
  SideFiles changed;
  for (const std::string_view name : kSideFileNames) {
    Result<std::string> contents = ReadFile(folder_.fs(), folder_.PathOf(name));
    if (IsLoss(contents.status())) continue;
    TRY(contents.status());
    const auto archived = catalog.side_files.find(std::string(name));
    if (archived != catalog.side_files.end() && archived->second.checksum == Xxh3(*contents))
      continue;
    changed.emplace(name, *std::move(contents));
  }
  return changed;
}

Status Archiver::Expire(SegmentId first_needed) {
  const StoreView archived = writer_.catalog().View();
  const WallTime now = options_.wall_now();
  std::size_t count = 0;
  while (count + 1 < archived.size() && archived[count]->id() < first_needed &&
         now - ClosingTime(archived, count, now) > *options_.policy.max_age) {
    ++count;
  }
  if (count == 0) return Status::Ok();
  Catalog next = writer_.catalog();
  next.Expire(archived[count]->id());
  TRY(writer_.Commit(std::move(next)));
  log_.Info("deleted the binlogs before " + archived[count]->name() + ", which are past max_age");
  return Status::Ok();
}

void Archiver::Report(const StoreView& view) {
  const Catalog& catalog = writer_.catalog();
  const StoreView archived = catalog.View();
  std::size_t covered = 0;
  while (covered + 1 < view.size() && !IsMissingFrom(catalog, *view[covered])) ++covered;
  progress_ = {archived.durable,
               archived.durable_end,
               {catalog.expired_before, view[covered]->id()},
               archived.size(),
               archived.DiskBytes()};
  options_.on_progress(progress_);
}

}  // namespace binrelay
