#include "tests/harness/minio.h"

#include <csignal>
#include <filesystem>

#include "tests/harness/paths.h"

namespace binrelay::harness {

bool Minio::IsInstalled() { return FileExists(CachePath("minio/.complete")); }

Minio::Minio(Arguments settings) : settings_(std::move(settings)) {
  // MinIO takes a folder at the top of its drive for a bucket.
  std::filesystem::create_directories(data_dir());
  Start();
}

void Minio::Stop() { daemon_.End(SIGKILL); }

void Minio::Start() {
  const Arguments environment = {std::string("MINIO_ROOT_USER=") + kAccessKey,
                                 std::string("MINIO_ROOT_PASSWORD=") + kSecretKey,
                                 "MINIO_UPDATE=off",
                                 "MINIO_BROWSER=off",
                                 "MINIO_CALLHOME_ENABLE=off",
                                 "MINIO_CI_CD=on",  // Reserves less memory.
                                 "HOME=" + dir_.path()};
  daemon_.Start({.arguments = {CachePath("minio/bin/minio"), "server", "--quiet", "--address",
                               port_.address(), dir_ / "data"},
                 .environment = Concat(environment, settings_)},
                [this] { return IsReady(); });
}

bool Minio::IsReady() const {
  const std::optional<Socket> socket = Socket::TryConnect(port());
  return socket && socket->Send("GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n") &&
         socket->ReceiveUntilClosed().starts_with("HTTP/1.0 200");
}

std::string Minio::Url(const std::string& prefix) {
  return std::string("s3://") + kBucket + "/" + prefix;
}

Arguments Minio::Environment() const {
  return {std::string("AWS_ACCESS_KEY_ID=") + kAccessKey,
          std::string("AWS_SECRET_ACCESS_KEY=") + kSecretKey,
          "AWS_SESSION_TOKEN=",
          "AWS_REGION=us-east-1",
          "AWS_ENDPOINT_URL=" + endpoint(),
          "AWS_ENDPOINT_URL_S3=",
          "AWS_ENDPOINT_URL_STS=",
          "AWS_PROFILE=",
          "AWS_CONFIG_FILE=/dev/null",
          "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
          "AWS_WEB_IDENTITY_TOKEN_FILE=",
          "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=",
          "AWS_CONTAINER_CREDENTIALS_FULL_URI=",
          "AWS_EC2_METADATA_DISABLED=true"};
}

}  // namespace binrelay::harness
