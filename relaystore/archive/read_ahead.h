#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "relaystore/archive/catalog.h"

namespace binrelay {

// Reads ranges of immutable objects. A read that goes on from an earlier one fetches far more than
// it needs, since a request's cost is mostly its round trip. Thread-safe.
class ReadAhead {
 public:
  explicit ReadAhead(Bucket& bucket) : bucket_(bucket) {}

  // Returns fewer bytes only at the end of the object.
  Result<std::string> Read(const ArchivedObject& object, std::uint64_t offset, std::size_t count);

 private:
  struct Block {
    std::string key;
    std::uint64_t offset = 0;
    std::string bytes;

    std::uint64_t end() const { return offset + bytes.size(); }
  };

  // The block that reaches furthest of those that hold `offset` or end shortly before it.
  std::shared_ptr<const Block> FindNear(const std::string& key, std::uint64_t offset);
  void Keep(Block block);

  Bucket& bucket_;
  std::mutex mutex_;
  std::list<std::shared_ptr<const Block>> blocks_;  // The newest first.
};

}  // namespace binrelay
