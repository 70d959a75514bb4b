#pragma once

#include <future>
#include <list>
#include <mutex>

#include "relaystore/archive/catalog.h"

namespace binrelay {

// Reads ranges of immutable objects. A read that goes on from an earlier one fetches far more than
// it needs, since a request's cost is mostly its round trip. From a distant bucket, the block after
// that is fetched meanwhile. Thread-safe.
class ReadAhead {
 public:
  explicit ReadAhead(Bucket& bucket) : bucket_(bucket) {}

  // Returns fewer bytes only at the end of the object.
  Result<std::string> Read(const ArchivedObject& object, std::uint64_t offset, std::size_t count);
  // Says that a reader will soon come to the object's start. Never waits.
  void Expect(const ArchivedObject& object);
  // Whether a reader that goes through the object in order has had its last block fetched.
  bool IsNearlyRead(const ArchivedObject& object);

 private:
  struct Block {
    std::string key;
    std::uint64_t offset = 0;
    std::uint64_t end = 0;
    std::shared_future<Result<std::string>> bytes;  // Other readers wait for it, and fetch nothing.
    bool is_in_sequence = false;                    // Whether it was fetched for a reader in order.
    bool is_awaited = false;                        // Whether a read has asked for it,
    bool is_used_up = false;                        // and for its last byte.
  };
  using Blocks = std::list<Block>;

  // As much of the range as one block has.
  Result<std::string> ReadSome(const ArchivedObject& object, std::uint64_t offset,
                               std::size_t count);
  // The caller holds the mutex for these five.
  Blocks::iterator Find(const std::string& key, std::uint64_t offset);
  Blocks::iterator Add(const ArchivedObject& object, std::uint64_t offset, std::size_t count,
                       std::launch when);
  Blocks::iterator FindSpare();
  bool FollowsBlock(const std::string& key, std::uint64_t offset) const;
  void Prefetch(const ArchivedObject& object, std::uint64_t offset);

  Bucket& bucket_;
  std::mutex mutex_;
  Blocks blocks_;  // The last used first.
};

}  // namespace binrelay
