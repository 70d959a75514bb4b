// Reading, writing and deleting one object. Keys have the prefix.
#pragma once

#include <optional>
#include <string>

#include "bucket/s3/client.h"

namespace binrelay::s3 {

// As the calls of Bucket with the like names.
Result<Bucket::Object> GetObject(Client& client, const std::string& key);
Result<std::string> GetObjectRange(Client& client, const std::string& key, ByteRange range);
Status DeleteObject(Client& client, const std::string& key);

// A PUT of the object, whose successful reply has an ETag.
Request PutRequest(const std::string& key, Bytes bytes);

// A random mark in an object's metadata. When a reply is lost and the retry is refused, it tells
// whether the first try landed. Comparing the bytes could not, as another writer's may be the same.
class WriteId {
 public:
  WriteId();

  void AddTo(Request& request) const;
  // The object's ETag if it has this mark.
  Result<std::optional<std::string>> FindOn(Client& client, const std::string& key) const;

 private:
  std::string id_;
};

}  // namespace binrelay::s3
