#include "bucket/s3/conditional_writer.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "bucket/s3/objects.h"

namespace binrelay::s3 {
namespace {

Status Unsupported(std::string_view fault) {
  return {kArchiveRefused,
          fmt::format(
              "the object store {}. Without conditional writes, two relays could damage the "
              "archive. Use an object store that supports conditional writes, or a file:// archive",
              fault)};
}

}  // namespace

ConditionalWriter::ConditionalWriter(Client& client)
    : client_(client), probe_suffix_(".probe-" + ToHex(RandomBytes(8))) {}

Result<std::string> ConditionalWriter::Replace(const std::string& key, Bytes bytes,
                                               const std::optional<std::string>& version) {
  const auto conflict = [&](std::string_view what) {
    return Status(kArchiveConflict, fmt::format("{} {}", client_.NameOf(key), what));
  };
  // An empty header would not be sent, which would make the write unconditional.
  if (version && version->empty())
    return conflict("has another version than the one that this relay last read");
  TRY_ASSIGN(const Support support, KnownSupport(key));
  if (version && support == Support::kWhileObjectExists) {
    const Status found = GetObjectRange(client_, key, {}).status();
    if (found.code() == Status::Code::kNotFound) return conflict("has been deleted");
    TRY(found);
  }
  TRY_ASSIGN(std::optional<std::string> written, PutIf(key, bytes, version));
  if (!written) return conflict(version ? "has been changed by another writer" : "exists already");
  return *std::move(written);
}

Result<ConditionalWriter::Support> ConditionalWriter::KnownSupport(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  if (!support_) {
    TRY_ASSIGN(support_, Probe(key + probe_suffix_));
  }
  return *support_;
}

Result<ConditionalWriter::Support> ConditionalWriter::Probe(const std::string& key) {
  const Result<std::string> etag = ProbeExisting(key);
  // The next probe takes the same key, and deletes it then.
  if (etag.status().Is(kArchiveUnreachable)) return etag.status();
  const Status deleted = DeleteObject(client_, key);
  TRY(etag.status());
  // An archive can grow without the permission to delete.
  if (deleted.Is(kArchiveRefused)) return Support::kWhileObjectExists;
  TRY(deleted);
  TRY_ASSIGN(const std::optional<std::string> written, PutIf(key, "missing", *etag));
  if (!written) return Support::kFull;
  TRY(DeleteObject(client_, key));
  return Support::kWhileObjectExists;
}

Result<std::string> ConditionalWriter::ProbeExisting(const std::string& key) {
  TRY_ASSIGN(const Reply first, client_.Send(PutRequest(key, "first")));
  const std::string old_etag = first.Header("etag");
  TRY_ASSIGN(const auto created, PutIf(key, "created", std::nullopt));
  if (created) return Unsupported("ignores If-None-Match");
  TRY_ASSIGN(const auto replaced, PutIf(key, "second", old_etag));
  if (!replaced) return Unsupported("refuses an If-Match that matches the object's ETag");
  TRY_ASSIGN(const auto overwritten, PutIf(key, "stale", old_etag));
  if (overwritten) return Unsupported("ignores If-Match");
  return *replaced;
}

Result<std::optional<std::string>> ConditionalWriter::PutIf(
    const std::string& key, Bytes bytes, const std::optional<std::string>& version) {
  Request request = PutRequest(key, bytes);
  request.headers[version ? "if-match" : "if-none-match"] = version.value_or("*");
  request.permission = "s3:PutObject and s3:GetObject";
  request.expected_errors = {"412", "NoSuchKey", "501"};
  const WriteId id;
  id.AddTo(request);
  TRY_ASSIGN(const Reply reply, client_.Send(request));
  if (reply.error().empty()) return reply.Header("etag");
  if (reply.status == 501) return Unsupported("does not implement If-Match or If-None-Match");
  return id.FindOn(client_, key);
}

}  // namespace binrelay::s3
