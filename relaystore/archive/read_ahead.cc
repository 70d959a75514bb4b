#include "relaystore/archive/read_ahead.h"

#include <algorithm>

namespace binrelay {
namespace {

constexpr std::size_t kSmallestBlock = std::size_t{64} << 10;
constexpr std::size_t kLargestBlock = std::size_t{4} << 20;
constexpr std::size_t kKeptBlocks = 16;

}  // namespace

Result<std::string> ReadAhead::Read(const ArchivedObject& object, std::uint64_t offset,
                                    std::size_t count) {
  count = std::min(count, object.size - offset);
  if (count > kLargestBlock) return bucket_.GetRange(object.key, offset, count);
  std::string bytes;
  while (bytes.size() < count) {
    TRY_ASSIGN(const std::string part,
               ReadSome(object, offset + bytes.size(), count - bytes.size()));
    if (part.empty()) break;
    bytes += part;
  }
  return bytes;
}

// A block that was fetched ahead may have failed long ago, so its error does not count.
Result<std::string> ReadAhead::ReadSome(const ArchivedObject& object, std::uint64_t offset,
                                        std::size_t count) {
  Blocks evicted;  // Destroying a block waits for its request, so that comes after the unlock.
  std::unique_lock lock(mutex_);
  auto found = Find(object.key, offset);
  if (found == blocks_.end()) {
    const bool is_in_sequence = FollowsBlock(object.key, offset);
    found = Add(object, offset, is_in_sequence ? kLargestBlock : std::max(count, kSmallestBlock),
                std::launch::deferred);
    found->is_in_sequence = is_in_sequence;
    found->is_awaited = true;
  }
  const Block block = *found;
  found->is_awaited = true;
  found->is_used_up = found->is_used_up || offset + count >= block.end;
  blocks_.splice(blocks_.begin(), blocks_, found);
  if (blocks_.size() > kKeptBlocks) {
    const auto spare = FindSpare();
    evicted.splice(evicted.end(), blocks_, spare == blocks_.end() ? std::prev(spare) : spare);
  }
  if (block.is_in_sequence || block.offset < kSmallestBlock) Prefetch(object, block.end);
  lock.unlock();

  const Result<std::string>& bytes = block.bytes.get();
  if (bytes.ok()) return bytes->substr(std::min(offset - block.offset, bytes->size()), count);
  lock.lock();
  found = Find(object.key, offset);
  if (found != blocks_.end()) evicted.splice(evicted.end(), blocks_, found);
  lock.unlock();
  return block.is_awaited ? bytes.status() : bucket_.GetRange(object.key, offset, count);
}

void ReadAhead::Expect(const ArchivedObject& object) {
  const std::lock_guard lock(mutex_);
  Prefetch(object, 0);
}

bool ReadAhead::IsNearlyRead(const ArchivedObject& object) {
  const std::lock_guard lock(mutex_);
  const auto last = Find(object.key, object.size - 1);
  return last != blocks_.end() && last->is_in_sequence;
}

ReadAhead::Blocks::iterator ReadAhead::Find(const std::string& key, std::uint64_t offset) {
  return std::ranges::find_if(blocks_, [&](const Block& block) {
    return block.offset <= offset && offset < block.end && block.key == key;
  });
}

ReadAhead::Blocks::iterator ReadAhead::Add(const ArchivedObject& object, std::uint64_t offset,
                                           std::size_t count, std::launch when) {
  const std::uint64_t end = std::min(offset + count, object.size);
  const auto fetch = [&bucket = bucket_, key = object.key, offset, end] {
    return bucket.GetRange(key, offset, end - offset);
  };
  return blocks_.insert(blocks_.begin(), {object.key, offset, end, std::async(when, fetch)});
}

bool ReadAhead::FollowsBlock(const std::string& key, std::uint64_t offset) const {
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    return block.end <= offset && offset <= block.end + kSmallestBlock && block.key == key;
  });
}

// The least recently used block that has been read to its end.
ReadAhead::Blocks::iterator ReadAhead::FindSpare() {
  const auto spare = std::find_if(blocks_.rbegin(), blocks_.rend(), [](const Block& each) {
    return each.is_used_up &&
           each.bytes.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  return spare == blocks_.rend() ? blocks_.end() : std::next(spare).base();
}

// It takes only a spare place, so many readers do not push out each other's blocks.
void ReadAhead::Prefetch(const ArchivedObject& object, std::uint64_t offset) {
  if (!bucket_.is_distant() || offset >= object.size || Find(object.key, offset) != blocks_.end())
    return;
  if (blocks_.size() >= kKeptBlocks) {
    const auto spare = FindSpare();
    if (spare == blocks_.end()) return;
    blocks_.erase(spare);
  }
  Add(object, offset, kLargestBlock, std::launch::async)->is_in_sequence = true;
}

}  // namespace binrelay
