#include "relaystore/read/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"
#include "relaystore/read/large_frames.h"

namespace binrelay {
namespace {

constexpr std::size_t kRecentSegments = 32;
constexpr std::size_t kFramesBetweenMilestones = 16;

}  // namespace

template <class T>
std::shared_ptr<const T> StoreReader::Recent<T>::Find(SegmentId id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, id, [](const auto& entry) { return entry.first; });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->second;
}

template <class T>
std::shared_ptr<const T> StoreReader::Recent<T>::Put(SegmentId id, T value) {
  const std::lock_guard lock(mutex_);
  entries_.remove_if([id](const auto& entry) { return entry.first == id; });
  if (entries_.size() == kRecentSegments) entries_.pop_back();
  return entries_.emplace_front(id, std::make_shared<const T>(std::move(value))).second;
}

void Milestone::Pass(const Frame& frame) {
  offset = frame.end;
  before.Advance(frame.summary);
  is_first_in_file = is_first_in_file && frame.summary.last == TransactionSummary::Last::kNone;
}

Status PurgedMeanwhile(const Segment& segment) {
  return Status::NotFound(segment.name() + " was purged while it was being read");
}

StoreReader::StoreReader(StoreFolder folder, std::size_t cache_bytes)
    : folder_(std::move(folder)), cache_(cache_bytes) {
  if (folder_.archive())
    archive_ = std::make_unique<StoreReader>(folder_.InArchive(), cache_bytes / 2);
}

std::optional<Chunk> StoreReader::Peek(const Segment& segment, FilePos offset) {
  if (IsCold(segment)) return archive_->Peek(segment, offset);
  const auto frame = FrameAt(segment.unsealed, offset);
  if (frame == segment.unsealed.end() || offset < (*frame)->start) {
    return cache_.Find({segment.id(), offset});
  }
  Chunk chunk{(*frame)->memory, (*frame)->start, (*frame)->events_in_memory()};
  // A frame past the end may yet be dropped.
  if ((*frame)->is_large() && (*frame)->end <= segment.end)
    folder_.large_frames().Share(segment.id(), chunk);
  return chunk;
}

Result<Chunk> StoreReader::Read(const Segment& segment, FilePos offset) {
  if (IsCold(segment)) return archive_->Read(segment, offset);
  if (auto chunk = Peek(segment, offset)) return *std::move(chunk);
  TRY_ASSIGN(const auto frames, SealedFrames(segment));
  const auto found = FrameAt(*frames, offset);
  if (found == frames->end()) {
    return Status::NotFound(fmt::format("{}:{} is not stored", segment.name(), offset.value));
  }
  const Frame& frame = **found;
  Result<Chunk> chunk =
      cache_.FindOrLoad({segment.id(), frame.start}, [&] { return Load(segment, frame); });
  if (!IsLoss(chunk.status())) return chunk;
  if (folder_.IsPurged(segment.id())) return PurgedMeanwhile(segment);
  if (archive_ == nullptr && ReadStub(folder_, segment.id()).ok()) {
    return Status::NotFound(segment.name() +
                            " has moved to an archive that was set up after this program started; "
                            "start the program again");
  }
  return Status::Corrupt(fmt::format(
      "the stored frame for {}:{} is damaged ({}: {}); stop the relay and run binrelay repair",
      segment.name(), frame.start.value, folder_.SegmentPath(segment.id()),
      chunk.status().message()));
}

Result<Frames> StoreReader::FramesOf(const Segment& segment) {
  if (IsCold(segment)) return archive_->FramesOf(segment);
  TRY_ASSIGN(const auto sealed, SealedFrames(segment));
  Frames frames = *sealed;
  frames.insert(frames.end(), segment.unsealed.begin(), segment.unsealed.end());
  frames.erase(FrameAt(frames, segment.end), frames.end());
  return frames;
}

// The last frame may still be open, and so gets none.
std::shared_ptr<const std::vector<Milestone>> StoreReader::MilestonesOf(const Segment& segment,
                                                                        const Frames& frames) {
  if (IsCold(segment)) return archive_->MilestonesOf(segment, frames);
  auto known = milestones_.Find(segment.id());
  Milestone at = known ? known->back() : Milestone{.before = segment.header->before};
  auto frame = FrameAt(frames, at.offset);
  if (known && std::cmp_less_equal(frames.end() - frame, kFramesBetweenMilestones)) return known;

  std::vector<Milestone> milestones = known ? *known : std::vector{at};
  for (std::size_t passed = 0; frames.end() - frame > 1; ++frame) {
    if ((*frame)->kind == Frame::Kind::kContinues) continue;
    at.Pass(**frame);
    if (++passed % kFramesBetweenMilestones == 0) milestones.push_back(at);
  }
  return milestones_.Put(segment.id(), std::move(milestones));
}

Result<std::shared_ptr<const Frames>> StoreReader::SealedFrames(const Segment& segment) {
  if (segment.sealed != nullptr) return segment.sealed;
  if (auto frames = indexes_.Find(segment.id())) return frames;
  Result<Frames> frames = ReadIndexFrames(folder_, segment);
  if (IsLoss(frames.status()) && folder_.IsPurged(segment.id())) return PurgedMeanwhile(segment);
  if (IsLoss(frames.status()) && archive_ && ReadStub(folder_, segment.id()).ok()) {
    frames = archive_->FramesOf(segment);  // It has left the disk since the caller took its view.
  } else if (IsLoss(frames.status())) {
    frames = RebuildFrames(folder_, segment);
  }
  if (!frames.ok()) return frames.status();
  return indexes_.Put(segment.id(), *std::move(frames));
}

// The archive stands in for a frame that is damaged, or has just left the disk.
Result<Chunk> StoreReader::Load(const Segment& segment, const Frame& frame) {
  Result<Chunk> local = DecodeOrShare(segment, frame);
  const bool is_gone = local.status().code() == Status::Code::kNotFound;
  const bool is_closed_and_damaged = IsLoss(local.status()) && segment.sealed == nullptr;
  if (archive_ == nullptr || !(is_gone || is_closed_and_damaged)) return local;
  Result<Chunk> copy = archive_->Read(segment, frame.start);
  if (!copy.ok()) return is_gone && !IsLoss(copy.status()) ? copy : local;
  return copy->start == frame.start && copy->end() == frame.end ? copy : local;
}

Result<Chunk> StoreReader::DecodeOrShare(const Segment& segment, const Frame& frame) {
  if (!frame.is_large()) return Decode(segment, frame);
  return folder_.large_frames().FindOrLoad({segment.id(), frame.start}, frame.size(),
                                           [&] { return Decode(segment, frame); });
}

Result<Chunk> StoreReader::Decode(const Segment& segment, const Frame& frame) {
  TRY_ASSIGN(const auto file,
             folder_.fs().Open(folder_.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  std::unique_ptr<FrameDecoder> decoder = BorrowDecoder();
  TRY_ASSIGN(const auto events, ReadFrameEvents(*file, frame, segment.header->checksummed, *decoder,
                                                folder_.cipher()));
  const std::lock_guard lock(mutex_);
  idle_decoders_.push_back(std::move(decoder));
  return Chunk{events, frame.start, {events.get(), frame.size()}};
}

std::unique_ptr<FrameDecoder> StoreReader::BorrowDecoder() {
  const std::lock_guard lock(mutex_);
  if (idle_decoders_.empty()) return std::make_unique<FrameDecoder>();
  std::unique_ptr<FrameDecoder> decoder = std::move(idle_decoders_.back());
  idle_decoders_.pop_back();
  return decoder;
}

}  // namespace binrelay
