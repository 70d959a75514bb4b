#pragma once

#include <string>

#include "bucket/s3/credentials.h"
#include "bucket/s3/http.h"
#include "bucket/s3/profile.h"

namespace binrelay::s3 {

// Finds credentials in the places where AWS's own tools look. The first place that is configured
// decides: if it fails, going on to the next would mean acting as someone else.
class CredentialChain {
 public:
  CredentialChain(Environment environment, std::string region, bool uses_roles, HttpClient& http,
                  const Cancellation& cancellation);

  // Reads the files anew each time. Fails with kArchiveUnreachable if a service that gives
  // credentials is down, and otherwise with kArchiveRefused.
  Result<Credentials> Fetch() const;

 private:
  struct Source {
    std::string name;
    std::function<Result<Credentials>()> fetch;
  };

  Result<Source> Choose() const;
  Result<std::optional<Source>> ChooseInProfile(const Profile& profile) const;
  Source WebIdentity(const Profile& profile, const std::string& token_file, const std::string& role,
                     const std::string& session) const;

  Result<Credentials> FromProcess(const std::string& command) const;
  Result<Credentials> FromSts(const Profile& profile, const std::string& token_file,
                              Query form) const;
  Result<Credentials> FromContainer() const;
  Result<Credentials> FromInstance() const;
  // The body of a successful reply. The error leaves out `secret`.
  Result<std::string> Ask(const HttpRequest& request, const std::string& secret = "") const;

  const Environment environment_;
  const std::string region_;
  const bool uses_roles_;
  HttpClient& http_;
  const Cancellation& cancellation_;
};

}  // namespace binrelay::s3
