#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/harness/mysql/series.h"
#include "tests/harness/os/daemon.h"
#include "tests/harness/os/files.h"
#include "tests/harness/os/socket.h"

// Leaves the test, or its SetUp(), if MinIO is missing: a skip for a user, a failure in CI.
#define REQUIRE_MINIO()                                                           \
  do {                                                                            \
    if (::binrelay::harness::Minio::IsInstalled()) break;                         \
    if (::binrelay::harness::InCi()) FAIL() << "MinIO is not installed";          \
    GTEST_SKIP() << "MinIO is not installed; scripts/setup says what that needs"; \
  } while (false)

namespace binrelay::harness {

// A MinIO server on 127.0.0.1, with one empty bucket.
class Minio {
 public:
  static constexpr const char* kBucket = "binlogs";
  static constexpr const char* kAccessKey = "test-access-key";
  static constexpr const char* kSecretKey = "test/secret+key";

  static bool IsInstalled();

  // `settings` are more of MinIO's own variables, as NAME=VALUE.
  explicit Minio(Arguments settings = {});

  // Kills it. Start() brings it back on the same port, with the same objects.
  void Stop();
  void Start();

  int port() const { return port_.number(); }
  std::string endpoint() const { return "http://" + port_.address(); }
  static std::string Url(const std::string& prefix);
  // What a relay needs to log in here. It also hides the user's own AWS settings, and makes this
  // server the default endpoint, so that a test cannot reach AWS.
  Arguments Environment() const;
  // Where the bucket is on disk. Each object is a folder named by its key.
  std::string data_dir() const { return dir_ / "data/" + kBucket; }

 private:
  bool IsReady() const;

  Arguments settings_;
  TempDir dir_;
  Port port_;
  Daemon daemon_{"minio"};
};

}  // namespace binrelay::harness
