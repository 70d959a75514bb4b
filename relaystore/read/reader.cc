#include "relaystore/read/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "relaystore/format/index_file.h"
#include "relaystore/format/record.h"
#include "relaystore/format/segment_file.h"

namespace binrelay {
namespace {

constexpr std::size_t kCachedIndexes = 32;

}  // namespace

std::optional<Chunk> StoreReader::Peek(const Segment& segment, FilePos offset) {
  const auto frame = FrameAt(segment.unsealed, offset);
  if (frame == segment.unsealed.end() || offset < (*frame)->start) {
    return cache_.Find({segment.id(), offset});
  }
  return Chunk{(*frame)->memory, (*frame)->start, (*frame)->events_in_memory()};
}

Result<Chunk> StoreReader::Read(const Segment& segment, FilePos offset) {
  if (auto chunk = Peek(segment, offset)) return *std::move(chunk);
  TRY_ASSIGN(const auto frames, SealedFrames(segment));
  const auto found = FrameAt(*frames, offset);
  if (found == frames->end()) {
    return Status::NotFound(fmt::format("{}:{} is not stored", segment.name(), offset.value));
  }
  const Frame& frame = **found;
  Result<Chunk> chunk =
      cache_.FindOrLoad({segment.id(), frame.start}, [&] { return Decode(segment, frame); });
  if (!IsLoss(chunk.status())) return chunk;
  return Status::Corrupt(fmt::format(
      "the stored frame for {}:{} is damaged ({}: {}); stop the relay and run binrelay repair",
      segment.name(), frame.start.value, folder_.SegmentPath(segment.id()),
      chunk.status().message()));
}

Result<Frames> StoreReader::FramesOf(const Segment& segment) {
  TRY_ASSIGN(const auto sealed, SealedFrames(segment));
  Frames frames = *sealed;
  frames.insert(frames.end(), segment.unsealed.begin(), segment.unsealed.end());
  frames.erase(FrameAt(frames, segment.end), frames.end());
  return frames;
}

Result<std::shared_ptr<const Frames>> StoreReader::SealedFrames(const Segment& segment) {
  if (segment.sealed != nullptr) return segment.sealed;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(
        indexes_, [&](const auto& index) { return index.first == segment.id(); });
    if (found != indexes_.end()) {
      indexes_.splice(indexes_.begin(), indexes_, found);
      return found->second;
    }
  }
  Result<Frames> frames = ReadIndexFrames(folder_, segment);
  if (IsLoss(frames.status())) frames = RebuildFrames(folder_, segment);
  if (!frames.ok()) return frames.status();
  const std::lock_guard lock(mutex_);
  if (indexes_.size() == kCachedIndexes) indexes_.pop_back();
  indexes_.emplace_front(segment.id(), std::make_shared<const Frames>(*std::move(frames)));
  return indexes_.front().second;
}

Result<Chunk> StoreReader::Decode(const Segment& segment, const Frame& frame) {
  TRY_ASSIGN(const auto file,
             folder_.fs().Open(folder_.SegmentPath(segment.id()), FileSystem::Mode::kRead));
  std::unique_ptr<FrameDecoder> decoder = BorrowDecoder();
  TRY_ASSIGN(const auto events,
             ReadFrameEvents(*file, frame, segment.header->checksummed, *decoder));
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
