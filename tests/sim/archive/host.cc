#include "tests/sim/archive/host.h"

#include <fmt/core.h>

#include <limits>

#include "relaystore/archive/archive.h"
#include "relaystore/archive/reasons.h"
#include "relaystore/archive/take_up.h"
#include "relaystore/format/record.h"
#include "relaystore/retention/sweep.h"

namespace binrelay::test {
namespace {

std::shared_ptr<Archive> SoundArchive(BucketContents& contents) {
  return std::make_shared<Archive>(std::make_shared<MemoryBucket>(contents), "archive");
}

Status CheckBytes(StoreReader& reader, const Segment& segment, Bytes expected) {
  for (FilePos at = kFirstEventPos; at < segment.end;) {
    TRY_ASSIGN(const Chunk chunk, reader.Read(segment, at));
    if (!expected.substr(chunk.start.value).starts_with(chunk.events))
      return Status::Corrupt("it differs");
    at = chunk.end();
  }
  return Status::Ok();
}

}  // namespace

Result<ArchivedStore> ArchiveStage::ReadArchive() {
  return OpenArchivedStore(primary.folder.With(SoundArchive(bucket)), {.keys = keys});
}

void ArchiveStage::CheckFiles(const std::string& whose, const StoreFolder& folder,
                              const StoreView& view, SegmentId first) {
  StoreReader reader(folder, 0);
  for (SegmentId id = first; !view.empty() && id <= view.live->id(); id = id.next()) {
    const std::optional<std::size_t> index = view.IndexOf(id);
    if (!index) return trace.Fail(fmt::format("{} has lost file {}", whose, id.value));
    const Segment& segment = *view[*index];
    const GeneratedFile& file = primary.source.files().at(id.value - 1);
    const Status read = CheckBytes(reader, segment, file.bytes);
    if (!read.ok()) return trace.Fail(read.In(whose + ": " + file.name).ToString());
    if ((id != view.live->id() && segment.end != file.end()) ||
        segment.after != primary.SummaryAt({id, segment.end})) {
      return trace.Fail(fmt::format("{} has a wrong summary of {}", whose, file.name));
    }
    if (segment.is_archived) trace.Note("read from the archive");
  }
}

void ArchiveStage::AddKey() {
  key_file += ToHex(random.Noise(kKeyBytes)) + "\n";
  keys = Must(MasterKeys::Parse(key_file, "keys"));
}

ArchivingHost::ArchivingHost(ArchiveStage& stage, std::string name)
    : stage_(stage), name_(std::move(name)) {
  LoseDisk();
}

void ArchivingHost::Fetch(std::uint64_t events) {
  if (!is_up()) return;
  rig_->source = stage_.primary.source;
  while (events-- > 0 && rig_->Step()) {
  }
  rig_->store->Publish();
  rig_->clock.RunFor(std::chrono::milliseconds(stage_.random.Below(300)));
  durable_ = std::max(durable_, rig_->store->durable());
  if (rig_->disk.halted()) Crash();
}

void ArchivingHost::Archive(bool is_fetching) {
  if (!is_up() || rig_->store->view()->durable == nullptr) return;
  const std::shared_ptr<const StoreView> view = rig_->store->view();
  process_->bucket->faults = bucket_faults_;
  const Status outcome = process_->archiver->Step(*view, view->live->id(), is_fetching);
  stage_.trace.Note(outcome.ok() ? "archived" : outcome.reason(), name_ + " " + outcome.ToString());
  if (IsLoss(outcome) || outcome.Is(kArchiveIncomplete)) stage_.trace.Fail(outcome.ToString());
}

void ArchivingHost::Purge() {
  if (!is_up() || rig_->store->view()->empty()) return;
  process_->purger->Forget({stage_.random.Between(1, rig_->store->view()->live->id().value + 1)});
  const std::shared_ptr<const StoreView> view = rig_->store->view();
  if (stage_.random.OneIn(4)) rig_->disk.HaltAfter(stage_.random.Below(8));
  const bool is_swept =
      SweepPurged(rig_->folder, *view).ok() && SweepArchived(rig_->folder, *view).ok();
  if ((*view)[0]->id().value > 1) stage_.trace.Note("purged what has expired");
  if (is_swept || !rig_->disk.halted()) return;
  stage_.trace.Note("crash amid a purge", name_);
  Crash();
}

void ArchivingHost::Crash() {
  stage_.trace.Note("crash", name_);
  process_.reset();
  rig_->Kill();
  if (stage_.random.OneIn(2)) rig_->disk.LosePower();
}

void ArchivingHost::LoseDisk() {
  process_.reset();
  rig_ = std::make_unique<StoreRig>(stage_.random.Next(), stage_.primary.source.options());
  ++disks_;
  durable_ = {};
}

void ArchivingHost::BreakDisk() {
  if (stage_.random.OneIn(2)) return rig_->disk.HaltAfter(stage_.random.Below(24));
  rig_->disk.set_faults({16, 8});
}

void ArchivingHost::Calm() {
  if (rig_->disk.halted()) Crash();
  rig_->disk.set_faults({});
  rig_->disk.HaltAfter(std::numeric_limits<std::uint64_t>::max());
  bucket_faults_ = {};
}

void ArchivingHost::Boot() {
  if (is_up()) return;
  const auto bucket = std::make_shared<MemoryBucket>(stage_.bucket, stage_.random.Next());
  bucket->faults.one_in = bucket_faults_.one_in;
  Status opened = OpenFolder(bucket);
  if (opened.ok()) opened = rig_->Open();
  if (!opened.ok() || rig_->disk.halted()) {
    stage_.trace.Note("failed boot", name_ + ": " + opened.ToString());
    if (IsLoss(opened) || opened.Is(kMissingKey)) stage_.trace.Fail(opened.ToString());
    return Crash();
  }
  Process& process = process_.emplace();
  process.bucket = bucket;
  process.purger.emplace(*rig_->store, *rig_->scheduler, rig_->folder, process.mirror,
                         process.meters, Log());
  process.purger->SetCover({});
  const ArchiverOptions options{
      .policy = stage_.policy,
      .relay = fmt::format("{}-{}", name_, disks_),
      .address = name_,
      .batch_bytes = std::uint64_t{1000} << stage_.random.Below(6),
      .on_progress = [this](const ArchiveProgress& progress) { OnProgress(progress); },
      .now = [this] { return stage_.clock.Now(); },
      .wall_now = [this] { return stage_.wall_time; }};
  process.archiver.emplace(rig_->folder, options, Log());
  CheckHistory();
}

Status ArchivingHost::OpenFolder(const std::shared_ptr<MemoryBucket>& bucket) {
  const StorageOptions storage{.keys = stage_.keys};
  const StoreFolder bare(rig_->disk, rig_->folder.path());
  const auto archive = std::make_shared<binrelay::Archive>(bucket, "archive");
  TRY(bare.fs().MakeFolder(bare.SegmentsPath()));
  TRY_ASSIGN(const StoreFolder opened, OpenStoreFolder(bare, storage));
  TRY_ASSIGN(const bool is_unused, IsUnused(opened));
  if (is_unused) {
    TRY_ASSIGN(const auto catalog, archive->Snapshot());
    TRY_ASSIGN(const Cipher cipher, catalog->keyring.Unlock(stage_.keys));
    if (catalog->open) TRY(TakeUpArchive(opened.With(archive).With(cipher), *catalog));
    if (catalog->open) stage_.trace.Note("continuing the archive's history", name_);
    durable_ = catalog->View().durable_end;
  }
  TRY_ASSIGN(const StoreFolder prepared, PrepareStoreFolder(bare, storage));
  rig_->folder = prepared.With(archive);
  return Status::Ok();
}

void ArchivingHost::OnProgress(const ArchiveProgress& progress) {
  process_->purger->SetCover(progress.cover);
  stage_.archived = std::max(stage_.archived, progress.place);
}

// Every durable transaction that has not expired is on the disk or in the archive.
void ArchivingHost::CheckHistory() {
  const std::shared_ptr<const StoreView> view = rig_->store->view();
  if ((view->empty() ? Place() : view->EndPlace()) < durable_) {
    return stage_.trace.Fail(name_ + " opens before what it called durable");
  }
  const StoreView archived = Must(stage_.ReadArchive()).view;
  stage_.CheckFiles(name_, rig_->folder.With(SoundArchive(stage_.bucket)), *view,
                    archived.empty() ? SegmentId{1} : archived[0]->id());
}

bool ArchivingHost::HasArchivedAll() const {
  return is_up() && durable_ == stage_.primary.SourceEnd() &&
         process_->archiver->HasAllOf(*rig_->store->view());
}

}  // namespace binrelay::test
