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

  std::unique_lock lock(mutex_);
  const Block* const near = FindNear(object.key, offset);
  const bool is_known = near != nullptr && offset + count <= near->end;
  std::promise<Result<std::string>> fetched;
  if (!is_known) {
    const std::size_t wanted = near != nullptr ? kLargestBlock : std::max(count, kSmallestBlock);
    blocks_.push_front(
        {object.key, offset, std::min(offset + wanted, object.size), fetched.get_future()});
  }
  const Block block = is_known ? *near : blocks_.front();
  if (blocks_.size() > kKeptBlocks) blocks_.pop_back();
  lock.unlock();

  if (!is_known) fetched.set_value(bucket_.GetRange(object.key, offset, block.end - offset));
  const Result<std::string>& bytes = block.bytes.get();
  if (bytes.ok()) return bytes->substr(std::min(offset - block.offset, bytes->size()), count);
  lock.lock();
  blocks_.remove_if(
      [&](const Block& each) { return each.key == block.key && each.offset == block.offset; });
  return bytes.status();
}

const ReadAhead::Block* ReadAhead::FindNear(const std::string& key, std::uint64_t offset) const {
  const Block* best = nullptr;
  for (const Block& block : blocks_) {
    const bool is_near =
        block.key == key && block.offset <= offset && offset <= block.end + kSmallestBlock;
    if (is_near && (best == nullptr || block.end > best->end)) best = &block;
  }
  return best;
}

}  // namespace binrelay
