#pragma once

#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "bucket/s3/credentials.h"
#include "bucket/s3/http.h"

namespace binrelay::s3 {

// What S3 has answered, and what that means.
struct Reply : HttpResponse {
  // `is_content` says that the body of a success is an object's content, and not S3's own XML.
  Reply(HttpResponse response, bool is_content);

  // The root of the body. Empty if that is an object's content, or not whole XML.
  pugi::xml_node xml() const { return document_.document_element(); }
  bool HasRoot(std::string_view name) const { return xml().name() == name; }

  // S3's name for the error, such as "NoSuchKey", or else the status in digits. Empty for success.
  const std::string& error() const { return error_; }
  bool RejectsCredentials() const;
  // The bucket's region, if the error may come from a wrong one. Otherwise empty.
  std::string RightRegion() const;
  // The server's time, if the error may come from a wrong clock.
  std::optional<WallTime> RightTime() const;

  // The error, with advice for a request that needs `permission`.
  Status ToStatus(std::string_view permission, const Credentials& credentials) const;

 private:
  bool MayPassLater() const;
  std::string Advice(std::string_view permission, const Credentials& credentials) const;

  pugi::xml_document document_;
  std::string error_;
};

}  // namespace binrelay::s3
