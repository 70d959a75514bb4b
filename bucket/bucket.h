#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

// No answer, or one that says to come back later.
inline constexpr Status::Reason kArchiveUnreachable = RetryReason("archive_unreachable");
// No credentials, wrong ones, a missing permission, or no such bucket.
inline constexpr Status::Reason kArchiveRefused = RetryReason("archive_refused");
// A conditional write found another version than the one that it expected.
inline constexpr Status::Reason kArchiveConflict = RetryReason("archive_conflict");

// Where a bucket is, as the operator wrote it.
struct BucketLocation {
  enum class AddressStyle : std::uint8_t { kAuto, kPath, kVirtualHost };

  std::string url;       // s3://bucket/prefix or file:///folder.
  std::string endpoint;  // Empty for AWS itself.
  AddressStyle address_style = AddressStyle::kAuto;
  bool uses_roles = false;  // Whether the instance's or container's role may give credentials.

  friend bool operator==(const BucketLocation&, const BucketLocation&) = default;
};

// Object storage. Keys are relative to the location's prefix, and divided by slashes. An object
// appears whole or not at all. All calls block, and any thread may make them.
//
// Only a missing object gives Code::kNotFound, never a missing bucket. A write that fails may have
// happened all the same, or may yet happen.
class Bucket {
 public:
  // Gives exactly `count` bytes of what is being uploaded. A part may be asked for again.
  using Content = std::function<Result<std::string>(std::uint64_t offset, std::size_t count)>;

  struct Object {
    std::string bytes;
    std::string version;
  };

  virtual ~Bucket() = default;

  virtual Result<Object> Get(const std::string& key) = 0;
  // Returns fewer bytes only at the end of the object.
  virtual Result<std::string> GetRange(const std::string& key, std::uint64_t offset,
                                       std::size_t count) = 0;
  // Holds only a part of the content in memory at a time.
  virtual Status Put(const std::string& key, std::uint64_t size, const Content& content) = 0;
  // Writes only if the object has that version, or without one, if there is no such object.
  // Otherwise fails with kArchiveConflict. Returns the new version.
  virtual Result<std::string> Replace(const std::string& key, Bytes bytes,
                                      const std::optional<std::string>& version) = 0;
  // Succeeds if the object is already gone.
  virtual Status Remove(const std::string& key) = 0;
  // The names directly under `folder`, which is empty or ends in a slash. Those of folders end in
  // a slash too.
  virtual Result<std::vector<std::string>> List(const std::string& folder) = 0;
  // Discards the unfinished uploads under `folder` whose keys are `selected`.
  virtual Status AbortUploads(const std::string& folder,
                              const std::function<bool(const std::string& key)>& selected) = 0;
  // Makes the calls under way, and all later ones, fail within about a second.
  virtual void Cancel() = 0;

  // Whether a request takes so long that it is worth sending one before it is needed.
  virtual bool is_distant() const { return false; }
};

}  // namespace binrelay
