#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "bucket/s3_bucket.h"
#include "tests/e2e/recovery/faulty_proxy.h"
#include "tests/harness/minio.h"

namespace binrelay::harness {

// Options with only these variables, which are NAME=VALUE, and with short pauses between retries.
S3Options S3OptionsWith(const Arguments& environment);
// Throws if the location is invalid.
std::unique_ptr<Bucket> MustOpenS3(const BucketLocation& location, const S3Options& options);

Status PutBytes(Bucket& bucket, const std::string& key, Bytes bytes);

// The value. Throws the error.
template <class T>
T ValueOf(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

testing::AssertionResult Succeeded(const Status& status);
// Whether it is one line, with that reason and that part.
testing::AssertionResult Failed(const Status& status, const Status::Reason& reason,
                                const std::string& part);

// For a suite that shares one MinIO. Each test has a prefix and a proxy of its own.
class MinioTest : public testing::Test {
 public:
  static void TearDownTestSuite() { Slot().reset(); }

 protected:
  void SetUp() override;

  static Minio& minio() { return *Slot(); }
  FaultyProxy& proxy() { return *proxy_; }
  // The test's prefix, through the proxy.
  Bucket& bucket() { return *bucket_; }
  BucketLocation Location() const;
  static std::string Prefix();
  static S3Options Options() { return S3OptionsWith(minio().Environment()); }

  // Signs a request that the proxy has changed, and forwards it.
  HttpReply ForwardChanged(HttpRequest request) const;

 private:
  static std::unique_ptr<Minio>& Slot();

  std::unique_ptr<FaultyProxy> proxy_;
  std::unique_ptr<Bucket> bucket_;
};

}  // namespace binrelay::harness
