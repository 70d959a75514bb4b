#include "tests/support/memory_bucket.h"

namespace binrelay::test {

Result<Bucket::Object> MemoryBucket::Get(const std::string& key) {
  TRY(Request());
  const auto found = contents_.objects.find(key);
  if (found == contents_.objects.end()) return Status::NotFound(key + " does not exist");
  return found->second;
}

Result<std::string> MemoryBucket::GetRange(const std::string& key, std::uint64_t offset,
                                           std::size_t count) {
  TRY_ASSIGN(const Object object, Get(key));
  return object.bytes.substr(std::min(offset, object.bytes.size()), count);
}

Status MemoryBucket::Put(const std::string& key, std::uint64_t size, const Content& content) {
  TRY_ASSIGN(const std::string bytes, content(0, size));
  return Write([key, bytes](BucketContents& contents) {
    contents.objects[key] = {bytes, std::to_string(++contents.versions)};
    return Status::Ok();
  });
}

Result<std::string> MemoryBucket::Replace(const std::string& key, Bytes bytes,
                                          const std::optional<std::string>& version) {
  TRY(Write([key, bytes = std::string(bytes), version](BucketContents& contents) {
    const auto found = contents.objects.find(key);
    if (found == contents.objects.end() ? version.has_value() : found->second.version != version) {
      return Status(kArchiveConflict, key + " has changed");
    }
    contents.objects[key] = {bytes, std::to_string(++contents.versions)};
    return Status::Ok();
  }));
  return contents_.objects[key].version;
}

Status MemoryBucket::Remove(const std::string& key) {
  return Write([key](BucketContents& contents) {
    contents.objects.erase(key);
    return Status::Ok();
  });
}

Result<std::vector<std::string>> MemoryBucket::List(const std::string& folder) {
  TRY(Request());
  std::vector<std::string> names;
  for (const auto& [key, object] : contents_.objects) {
    if (key.starts_with(folder)) names.push_back(key.substr(folder.size()));
  }
  return names;
}

Status MemoryBucket::AbortUploads(const std::string&,
                                  const std::function<bool(const std::string&)>&) {
  return Request();
}

Status MemoryBucket::Request() {
  ++requests;
  faults.before_request();
  return random_.OneIn(faults.one_in) ? Status(kArchiveUnreachable, "no answer") : Status::Ok();
}

Status MemoryBucket::Write(const std::function<Status(BucketContents&)>& write) {
  Status answered = Request();
  if (answered.ok()) return write(contents_);
  const std::function<void()> unseen = [write, &contents = contents_] {
    std::ignore = write(contents);
  };
  if (random_.OneIn(3)) {
    unseen();
  } else if (random_.OneIn(2)) {
    contents_.in_flight.push_back(unseen);
  }
  return answered;
}

}  // namespace binrelay::test
