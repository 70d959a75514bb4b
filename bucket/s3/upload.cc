#include "bucket/s3/upload.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "bucket/s3/objects.h"

namespace binrelay::s3 {
namespace {

Result<std::string> ReadPart(const Bucket::Content& content, std::uint64_t offset,
                             std::size_t count) {
  TRY_ASSIGN(std::string bytes, content(offset, count));
  if (bytes.size() != count) {
    return Status::Io(fmt::format(
        "reading the content to upload gave {} bytes at offset {}, where {} were expected",
        bytes.size(), offset, count));
  }
  return bytes;
}

Request AbortRequest(const std::string& key, const std::string& upload_id) {
  return {.method = "DELETE",
          .key = key,
          .query = {{"uploadId", upload_id}},
          .permission = "s3:AbortMultipartUpload",
          .expected_errors = {"NoSuchUpload"}};
}

class MultipartUpload {
 public:
  MultipartUpload(Client& client, std::string key) : client_(client), key_(std::move(key)) {}

  Status Run(std::uint64_t size, const Bucket::Content& content) {
    TRY(Create());
    Status status = SendParts(size, content);
    if (status.ok()) status = Complete();
    if (!status.ok()) Abort(status);
    return status;
  }

 private:
  Status Create() {
    Request request{.method = "POST",
                    .key = key_,
                    .query = {{"uploads", ""}},
                    .permission = "s3:PutObject",
                    .is_whole = [](const Reply& reply) {
                      return !reply.xml().child("UploadId").text().empty();
                    }};
    write_id_.AddTo(request);
    TRY_ASSIGN(const Reply reply, client_.Send(request));
    upload_id_ = reply.xml().child_value("UploadId");
    return Status::Ok();
  }

  Status SendParts(std::uint64_t size, const Bucket::Content& content) {
    const std::uint64_t part_size = PartSize(size);
    for (std::uint64_t offset = 0; offset < size; offset += part_size) {
      TRY_ASSIGN(const std::string bytes,
                 ReadPart(content, offset, std::min(part_size, size - offset)));
      Request request = PutRequest(key_, bytes);
      request.query = {{"partNumber", std::to_string(etags_.size() + 1)}, {"uploadId", upload_id_}};
      TRY_ASSIGN(const Reply reply, client_.Send(request));
      etags_.push_back(reply.Header("etag"));
    }
    return Status::Ok();
  }

  std::string PartList() const {
    pugi::xml_document xml;
    pugi::xml_node parts = xml.append_child("CompleteMultipartUpload");
    parts.append_attribute("xmlns") = "http://s3.amazonaws.com/doc/2006-03-01/";
    for (std::size_t i = 0; i < etags_.size(); ++i) {
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("PartNumber").text() = i + 1;
      part.append_child("ETag").text() = etags_[i].c_str();
    }
    std::ostringstream text;
    xml.save(text, "", pugi::format_raw);
    return std::move(text).str();
  }

  Status Complete() {
    const std::string parts = PartList();
    const Request request{
        .method = "POST",
        .key = key_,
        .query = {{"uploadId", upload_id_}},
        .headers = {{"content-type", "application/xml"}},
        .body = parts,
        .permission = "s3:PutObject",
        .expected_errors = {"NoSuchUpload"},
        .is_whole =
            [](const Reply& reply) { return reply.HasRoot("CompleteMultipartUploadResult"); },
        .is_slow = true};
    TRY_ASSIGN(const Reply reply, client_.Send(request));
    if (reply.error().empty()) return Status::Ok();
    TRY_ASSIGN(const std::optional<std::string> landed, write_id_.FindOn(client_, key_));
    if (landed) return Status::Ok();
    return {kArchiveUnreachable,
            fmt::format("the upload of {} was aborted by another client", client_.NameOf(key_))};
  }

  // If this fails too, Bucket::AbortUploads() finds the upload later.
  void Abort(const Status& cause) {
    Request request = AbortRequest(key_, upload_id_);
    request.is_retried = !cause.Is(kArchiveUnreachable);
    std::ignore = client_.Send(request);
  }

  Client& client_;
  const std::string key_;
  const WriteId write_id_;
  std::string upload_id_;
  std::vector<std::string> etags_;
};

}  // namespace

std::uint64_t PartSize(std::uint64_t object_size) {
  constexpr std::uint64_t kUsualSize = 16 << 20;
  constexpr std::uint64_t kMaxParts = 10'000;
  return std::max(kUsualSize, object_size / kMaxParts + 1);
}

Status Upload(Client& client, const std::string& key, std::uint64_t size,
              const Bucket::Content& content) {
  if (size > PartSize(size)) return MultipartUpload(client, key).Run(size, content);
  TRY_ASSIGN(const std::string bytes, ReadPart(content, 0, size));
  return client.Send(PutRequest(key, bytes)).status();
}

Status AbortUpload(Client& client, const std::string& key, const std::string& upload_id) {
  return client.Send(AbortRequest(key, upload_id)).status();
}

}  // namespace binrelay::s3
