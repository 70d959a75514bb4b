#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "bucket/s3/client.h"

namespace binrelay::s3 {

// Bucket::Replace(), by If-Match and If-None-Match. Some stores accept those headers and ignore
// them, so before its first write it tests them on an object of its own. Any thread may call it.
class ConditionalWriter {
 public:
  explicit ConditionalWriter(Client& client);

  Result<std::string> Replace(const std::string& key, Bytes bytes,
                              const std::optional<std::string>& version);

 private:
  enum class Support {
    kFull,
    kWhileObjectExists,  // Like MinIO, the store ignores If-Match if there is no object.
  };

  Result<Support> KnownSupport(const std::string& key);
  Result<Support> Probe(const std::string& key);
  // Returns the last ETag that the object had.
  Result<std::string> ProbeExisting(const std::string& key);
  // Returns the new ETag, or nothing if the condition was not met.
  Result<std::optional<std::string>> PutIf(const std::string& key, Bytes bytes,
                                           const std::optional<std::string>& version);

  Client& client_;
  const std::string probe_suffix_;  // Random, so that two relays do not spoil each other's test.
  std::mutex mutex_;
  std::optional<Support> support_;
};

}  // namespace binrelay::s3
