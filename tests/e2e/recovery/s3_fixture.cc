#include "tests/e2e/recovery/s3_fixture.h"

#include <algorithm>

#include "base/text.h"
#include "bucket/s3/signature.h"

namespace binrelay::harness {

S3Options S3OptionsWith(const Arguments& environment) {
  return {.environment = s3::Environment(environment),
          .first_backoff = std::chrono::milliseconds(2)};
}

std::unique_ptr<Bucket> MustOpenS3(const BucketLocation& location, const S3Options& options) {
  return ValueOf(OpenS3Bucket(location, options));
}

Status PutBytes(Bucket& bucket, const std::string& key, Bytes bytes) {
  return bucket.Put(key, bytes.size(), [&](std::uint64_t offset, std::size_t count) {
    return Result<std::string>(std::string(bytes.substr(offset, count)));
  });
}

testing::AssertionResult Succeeded(const Status& status) {
  return testing::AssertionResult(status.ok()) << status.ToString();
}

testing::AssertionResult Failed(const Status& status, const Status::Reason& reason,
                                const std::string& part) {
  return testing::AssertionResult(status.Is(reason) && Contains(status.message(), part) &&
                                  !Contains(status.message(), "\n"))
         << status.reason() << ": " << status.ToString();
}

std::unique_ptr<Minio>& MinioTest::Slot() {
  static std::unique_ptr<Minio> minio;
  return minio;
}

void MinioTest::SetUp() {
  REQUIRE_MINIO();
  if (!Slot()) Slot() = std::make_unique<Minio>(Arguments{"MINIO_DOMAIN=localhost"});
  proxy_ = std::make_unique<FaultyProxy>(minio().port());
  bucket_ = MustOpenS3(Location(), Options());
}

std::string MinioTest::Prefix() {
  return testing::UnitTest::GetInstance()->current_test_info()->name();
}

BucketLocation MinioTest::Location() const {
  return {.url = Minio::Url(Prefix()), .endpoint = proxy_->endpoint()};
}

HttpReply MinioTest::ForwardChanged(HttpRequest request) const {
  s3::HttpRequest signing{.method = request.method,
                          .url = ValueOf(s3::Url::Parse(proxy_->endpoint() + request.target)),
                          .headers = std::move(request.headers)};
  std::vector<std::string> parameters;
  for (const std::string_view pair : Split(signing.url.query, '&')) parameters.emplace_back(pair);
  std::ranges::sort(parameters);
  signing.url.query = Join(parameters, "&");
  signing.headers.erase("authorization");
  signing.headers.erase("x-amz-security-token");
  s3::Sign(signing, {Minio::kAccessKey, Minio::kSecretKey}, "us-east-1", WallClockNow());
  request.headers = std::move(signing.headers);
  return proxy_->Forward(request);
}

}  // namespace binrelay::harness
