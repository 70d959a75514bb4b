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
  const std::shared_ptr<const Block> near = FindNear(object.key, offset);
  if (near != nullptr && offset + count <= near->end()) {
    return near->bytes.substr(offset - near->offset, count);
  }
  if (count > kLargestBlock) return bucket_.GetRange(object.key, offset, count);

  const std::size_t wanted = near != nullptr ? kLargestBlock : std::max(count, kSmallestBlock);
  Block block{object.key, offset};
  TRY_ASSIGN(block.bytes,
             bucket_.GetRange(object.key, offset, std::min(wanted, object.size - offset)));
  std::string bytes = block.bytes.substr(0, count);
  Keep(std::move(block));
  return bytes;
}

std::shared_ptr<const ReadAhead::Block> ReadAhead::FindNear(const std::string& key,
                                                            std::uint64_t offset) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Block> best;
  for (const auto& block : blocks_) {
    const bool is_near =
        block->key == key && block->offset <= offset && offset <= block->end() + kSmallestBlock;
    if (is_near && (best == nullptr || block->end() > best->end())) best = block;
  }
  return best;
}

void ReadAhead::Keep(Block block) {
  const std::lock_guard lock(mutex_);
  blocks_.push_front(std::make_shared<const Block>(std::move(block)));
  if (blocks_.size() > kKeptBlocks) blocks_.pop_back();
}

}  // namespace binrelay
