#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "bucket/bucket.h"
#include "tests/support/random.h"

namespace binrelay::test {

// What all connections to one simulated bucket share.
struct BucketContents {
  std::map<std::string, Bucket::Object> objects;
  std::uint64_t versions = 0;
  std::vector<std::function<void()>> in_flight;  // Writes whose senders have given up on them.
};

struct BucketFaults {
  // A write that fails is lost, is made all the same, or stays in flight.
  std::uint64_t one_in = 0;
  std::function<void()> before_request = [] {};
};

// One connection, which fails as its seed decides. For one thread.
class MemoryBucket : public Bucket {
 public:
  explicit MemoryBucket(BucketContents& contents, std::uint64_t seed = 1)
      : contents_(contents), random_(seed) {}

  BucketFaults faults;
  std::uint64_t requests = 0;

  Result<Object> Get(const std::string& key) override;
  Result<std::string> GetRange(const std::string& key, std::uint64_t offset,
                               std::size_t count) override;
  Status Put(const std::string& key, std::uint64_t size, const Content& content) override;
  Result<std::string> Replace(const std::string& key, Bytes bytes,
                              const std::optional<std::string>& version) override;
  Status Remove(const std::string& key) override;
  Result<std::vector<std::string>> List(const std::string& folder) override;
  Status AbortUploads(const std::string& folder,
                      const std::function<bool(const std::string&)>& selected) override;
  void Cancel() override { faults.one_in = 1; }

 private:
  Status Request();
  Status Write(const std::function<Status(BucketContents&)>& write);

  BucketContents& contents_;
  Random random_;
};

}  // namespace binrelay::test
