#include "relaystore/read/frame_cache.h"

namespace binrelay {

std::optional<Chunk> FrameCache::Find(Place place) {
  const std::lock_guard lock(mutex_);
  return FindLocked(place);
}

Result<Chunk> FrameCache::FindOrLoad(Place start, const std::function<Result<Chunk>()>& decode) {
  std::unique_lock lock(mutex_);
  loaded_.wait(lock, [&] { return !loading_.contains(start); });
  if (auto chunk = FindLocked(start)) return *std::move(chunk);
  loading_.insert(start);
  lock.unlock();
  Result<Chunk> chunk = decode();
  lock.lock();
  loading_.erase(start);
  if (chunk.ok()) InsertLocked(start, *chunk);
  loaded_.notify_all();
  return chunk;
}

std::optional<Chunk> FrameCache::FindLocked(Place place) {
  const auto after = by_start_.upper_bound(place);
  if (after == by_start_.begin()) return std::nullopt;
  const auto entry = std::prev(after)->second;
  const auto& [start, chunk] = *entry;
  if (start.segment != place.segment || chunk.end() <= place.offset) return std::nullopt;
  by_use_.splice(by_use_.begin(), by_use_, entry);
  return chunk;
}

void FrameCache::InsertLocked(Place start, const Chunk& chunk) {
  if (chunk.events.size() > capacity_bytes_) return;
  by_use_.emplace_front(start, chunk);
  by_start_[start] = by_use_.begin();
  bytes_ += chunk.events.size();
  while (bytes_ > capacity_bytes_) {
    bytes_ -= by_use_.back().second.events.size();
    by_start_.erase(by_use_.back().first);
    by_use_.pop_back();
  }
}

}  // namespace binrelay
