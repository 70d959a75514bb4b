#include "bucket/s3_bucket.h"

#include "bucket/s3/conditional_writer.h"
#include "bucket/s3/listing.h"
#include "bucket/s3/objects.h"
#include "bucket/s3/upload.h"

namespace binrelay {
namespace {

class S3Bucket final : public Bucket {
 public:
  S3Bucket(s3::Address address, const s3::Profile& profile, bool uses_roles,
           const S3Options& options)
      : client_(std::move(address), profile, uses_roles, options) {}

  Result<Object> Get(const std::string& key) override {
    return s3::GetObject(client_, Prefixed(key));
  }

  Result<std::string> GetRange(const std::string& key, std::uint64_t offset,
                               std::size_t count) override {
    return s3::GetObjectRange(client_, Prefixed(key), {offset, count});
  }

  Status Put(const std::string& key, std::uint64_t size, const Content& content) override {
    return s3::Upload(client_, Prefixed(key), size, content);
  }

  Result<std::string> Replace(const std::string& key, Bytes bytes,
                              const std::optional<std::string>& version) override {
    return writer_.Replace(Prefixed(key), bytes, version);
  }

  Status Remove(const std::string& key) override {
    return s3::DeleteObject(client_, Prefixed(key));
  }

  Result<std::vector<std::string>> List(const std::string& folder) override {
    return s3::ListFolder(client_, client_.prefix() + folder);
  }

  Status AbortUploads(const std::string& folder,
                      const std::function<bool(const std::string& key)>& selected) override {
    TRY_ASSIGN(const auto uploads, s3::ListUploads(client_, client_.prefix() + folder));
    for (const s3::UnfinishedUpload& upload : uploads) {
      if (selected(upload.key.substr(client_.prefix().size()))) {
        TRY(s3::AbortUpload(client_, upload.key, upload.id));
      }
    }
    return Status::Ok();
  }

  void Cancel() override { client_.Cancel(); }
  bool is_distant() const override { return true; }

 private:
  std::string Prefixed(const std::string& key) const {
    BINRELAY_ASSERT(!key.empty());  // It would name the bucket itself.
    return client_.prefix() + key;
  }

  s3::Client client_;
  s3::ConditionalWriter writer_{client_};
};

}  // namespace

Result<std::unique_ptr<Bucket>> OpenS3Bucket(const BucketLocation& location,
                                             const S3Options& options) {
  TRY_ASSIGN(const s3::Profile profile, s3::Profile::Load(options.environment));
  TRY_ASSIGN(s3::Address address, s3::Address::Resolve(location, options.environment, profile));
  return std::make_unique<S3Bucket>(std::move(address), profile, location.uses_roles, options);
}

}  // namespace binrelay
