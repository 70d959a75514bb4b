#include "bucket/s3/listing.h"

#include <fmt/core.h>

#include <set>

namespace binrelay::s3 {
namespace {

struct Listing {
  Query query;
  std::string_view permission;
  std::string_view root;  // The element that each page is.
  // The parameters that ask for the next page, each with the element that has its value.
  std::map<std::string, const char*> markers;
};

Status ForEachPage(Client& client, const Listing& listing,
                   const std::function<void(pugi::xml_node)>& visit) {
  Request request{.query = listing.query,
                  .permission = listing.permission,
                  .is_whole = [&](const Reply& reply) { return reply.HasRoot(listing.root); }};
  for (std::set<Query> asked; asked.insert(request.query).second;) {
    TRY_ASSIGN(const Reply page, client.Send(request));
    visit(page.xml());
    if (!page.xml().child("IsTruncated").text().as_bool()) return Status::Ok();
    for (const auto& [parameter, element] : listing.markers) {
      const std::string marker = page.xml().child_value(element);
      if (!marker.empty()) request.query[parameter] = marker;
    }
  }
  return {kArchiveRefused, fmt::format("listing {}: the object store says that there are more "
                                       "pages, but not where the next one starts",
                                       client.NameOf(client.prefix()))};
}

// Asks for the uploads that start with `prefix`, and keeps those under `folder`.
Result<std::vector<UnfinishedUpload>> ListUploadsWith(Client& client, const std::string& prefix,
                                                      const std::string& folder) {
  const Listing listing{
      .query = {{"uploads", ""}, {"prefix", prefix}},
      .permission = "s3:ListBucketMultipartUploads",
      .root = "ListMultipartUploadsResult",
      .markers = {{"key-marker", "NextKeyMarker"}, {"upload-id-marker", "NextUploadIdMarker"}}};
  std::vector<UnfinishedUpload> uploads;
  TRY(ForEachPage(client, listing, [&](pugi::xml_node page) {
    for (const pugi::xml_node entry : page.children("Upload")) {
      UnfinishedUpload upload{entry.child_value("Key"), entry.child_value("UploadId")};
      // An abort without an ID could be taken for a DELETE of the object.
      if (upload.key.starts_with(folder) && !upload.id.empty())
        uploads.push_back(std::move(upload));
    }
  }));
  return uploads;
}

}  // namespace

Result<std::vector<std::string>> ListFolder(Client& client, const std::string& folder) {
  // XML cannot carry every character of a key, so keys are asked for in URL encoding.
  const Listing listing{.query = {{"list-type", "2"},
                                  {"prefix", folder},
                                  {"delimiter", "/"},
                                  {"encoding-type", "url"}},
                        .permission = "s3:ListBucket",
                        .root = "ListBucketResult",
                        .markers = {{"continuation-token", "NextContinuationToken"}}};
  std::set<std::string> names;
  TRY(ForEachPage(client, listing, [&](pugi::xml_node page) {
    const bool is_encoded = std::string_view(page.child_value("EncodingType")) == "url";
    const auto add = [&](const char* listed) {
      const std::string key = is_encoded ? DecodeListedKey(listed) : listed;
      // A web console makes a folder by writing an empty object with the folder's own name.
      if (key.starts_with(folder) && key != folder) names.insert(key.substr(folder.size()));
    };
    for (const pugi::xml_node entry : page.children("Contents")) add(entry.child_value("Key"));
    for (const pugi::xml_node entry : page.children("CommonPrefixes")) {
      add(entry.child_value("Prefix"));
    }
  }));
  return std::vector<std::string>(names.begin(), names.end());
}

Result<std::vector<UnfinishedUpload>> ListUploads(Client& client, const std::string& folder) {
  TRY_ASSIGN(std::vector<UnfinishedUpload> uploads, ListUploadsWith(client, folder, folder));
  if (!uploads.empty() || folder.empty()) return uploads;
  // MinIO takes a prefix for a whole key, but lists every upload for an empty one. A policy that
  // is limited to the archive's prefix may forbid that.
  Result<std::vector<UnfinishedUpload>> all = ListUploadsWith(client, "", folder);
  if (all.status().Is(kArchiveRefused)) return uploads;
  return all;
}

}  // namespace binrelay::s3
