#include "bucket/s3/objects.h"

#include <algorithm>
#include <limits>

#include "base/crypto.h"
#include "base/text.h"

namespace binrelay::s3 {
namespace {

constexpr const char* kWriteIdHeader = "x-amz-meta-binrelay-write";
constexpr std::string_view kReadPermission =
    "s3:GetObject, and also s3:ListBucket, without which S3 answers 403 for a missing object";

bool HasEtag(const Reply& reply) { return !reply.Header("etag").empty(); }

// A body that just ends with its connection cannot be told from one that was cut. An ETag tells an
// object from the page of some other web server.
bool IsWholeObject(const Reply& reply) {
  return reply.status == 200 && HasEtag(reply) &&
         (!reply.Header("content-length").empty() ||
          Contains(ToLower(reply.Header("transfer-encoding")), "chunked"));
}

// Checks the body against a header such as "Content-Range: bytes 100-199/5000".
bool IsWholeRange(const Reply& reply, ByteRange range) {
  if (reply.status != 206) return IsWholeObject(reply);
  const std::uint64_t size = reply.body.size();
  const std::string end = std::to_string(range.offset + size);
  const std::string span =
      "bytes " + std::to_string(range.offset) + "-" + std::to_string(range.offset + size - 1) + "/";
  const std::string header = reply.Header("content-range");
  return size == range.count ? header.starts_with(span)
                             : size < range.count && header == span + end;
}

Status NoSuchObject(const Client& client, const std::string& key) {
  return Status::NotFound(client.NameOf(key) + " does not exist");
}

}  // namespace

Result<Bucket::Object> GetObject(Client& client, const std::string& key) {
  TRY_ASSIGN(Reply reply, client.Send({.key = key,
                                       .permission = kReadPermission,
                                       .expected_errors = {"NoSuchKey"},
                                       .is_whole = IsWholeObject}));
  if (!reply.error().empty()) return NoSuchObject(client, key);
  return Bucket::Object{.bytes = std::move(reply.body), .version = reply.Header("etag")};
}

Result<std::string> GetObjectRange(Client& client, const std::string& key, ByteRange range) {
  // HTTP has no empty range, and servers read the bounds as signed numbers.
  constexpr std::uint64_t kMaxBound = std::numeric_limits<std::int64_t>::max() / 2;
  const ByteRange asked{std::min(range.offset, kMaxBound),
                        std::clamp<std::uint64_t>(range.count, 1, kMaxBound)};
  const Request request{.key = key,
                        .range = asked,
                        .permission = kReadPermission,
                        .expected_errors = {"NoSuchKey", "416"},
                        .is_whole = [&](const Reply& reply) { return IsWholeRange(reply, asked); }};
  TRY_ASSIGN(Reply reply, client.Send(request));
  if (reply.error() == "NoSuchKey") return NoSuchObject(client, key);
  if (reply.status == 416 || range.count == 0) return std::string();
  return std::move(reply.body);
}

Status DeleteObject(Client& client, const std::string& key) {
  return client
      .Send({.method = "DELETE",
             .key = key,
             .permission = "s3:DeleteObject",
             .expected_errors = {"NoSuchKey"}})
      .status();
}

Request PutRequest(const std::string& key, Bytes bytes) {
  return {.method = "PUT",
          .key = key,
          .body = bytes,
          .permission = "s3:PutObject",
          .is_whole = HasEtag};
}

WriteId::WriteId() : id_(ToHex(RandomBytes(16))) {}

void WriteId::AddTo(Request& request) const { request.headers[kWriteIdHeader] = id_; }

Result<std::optional<std::string>> WriteId::FindOn(Client& client, const std::string& key) const {
  TRY_ASSIGN(const Reply reply, client.Send({.method = "HEAD",
                                             .key = key,
                                             .permission = kReadPermission,
                                             .expected_errors = {"404"},
                                             .is_whole = HasEtag}));
  if (reply.Header(kWriteIdHeader) != id_) return std::nullopt;
  return reply.Header("etag");
}

}  // namespace binrelay::s3
