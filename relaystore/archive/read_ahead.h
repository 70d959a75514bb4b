#pragma once

#include <future>
#include <list>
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
    std::uint64_t end = 0;
    std::shared_future<Result<std::string>> bytes;  // Other readers wait for it, and fetch nothing.
  };

  // The block that reaches furthest of those that hold `offset` or end shortly before it.
  const Block* FindNear(const std::string& key, std::uint64_t offset) const;

  Bucket& bucket_;
  std::mutex mutex_;
  std::list<Block> blocks_;  // The newest first.
};

}  // namespace binrelay
