#include "bucket/s3/credential_chain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/text.h"
#include "bucket/s3/address.h"
#include "bucket/s3/subprocess.h"

namespace binrelay::s3 {
namespace {

constexpr Duration kProcessTimeout = std::chrono::seconds(30);
constexpr Duration kMetadataTimeout = std::chrono::seconds(2);

constexpr const char* kContainerPath = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
constexpr const char* kContainerUrl = "AWS_CONTAINER_CREDENTIALS_FULL_URI";

// These values go into headers, where a line break would start another header.
bool IsOneLine(const std::string& text) { return Printable(text) == text; }

Status CheckComplete(const Credentials& credentials) {
  if (credentials.access_key.empty()) return Status::Invalid("the access key ID is missing");
  if (credentials.secret_key.empty()) return Status::Invalid("the secret access key is missing");
  if (!IsOneLine(credentials.access_key + credentials.session_token)) {
    return Status::Invalid("the access key ID or the session token has a control character");
  }
  return Status::Ok();
}

// Every source of temporary credentials names its fields alike, be it in JSON or in XML.
Result<Credentials> FromFields(const std::function<std::string(const char*)>& field) {
  Credentials credentials{.access_key = field("AccessKeyId"),
                          .secret_key = field("SecretAccessKey"),
                          .session_token = FirstOf({field("SessionToken"), field("Token")})};
  if (const std::string expiry = field("Expiration"); !expiry.empty()) {
    credentials.expiry = ParseTime(expiry);
    if (!credentials.expiry) return Status::Invalid("the Expiration is not an ISO 8601 time");
  }
  return credentials;
}

Result<Credentials> FromJson(const std::string& text) {
  const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return Status::Invalid("its answer is not a JSON object");
  if (json.contains("Version") && json["Version"] != 1) {
    return Status::Invalid("its answer has a Version other than 1");
  }
  return FromFields([&](const char* name) {
    return json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
  });
}

Result<std::string> ReadToken(const std::string& path) {
  TRY_ASSIGN(const std::string text, ReadSmallFile(path));
  return std::string(Trim(text));
}

// Plain HTTP may carry the token only to this machine, or to the agents of ECS and EKS.
bool IsSafeForContainerToken(const Url& url) {
  return url.scheme == "https" || url.IsLoopback() || url.host == "169.254.170.2" ||
         url.host == "169.254.170.23" || url.host == "[fd00:ec2::23]";
}

Status UnsupportedProfile(const Profile& profile, std::string_view feature) {
  return Status::Invalid(fmt::format(
      "the AWS profile {0} uses {1}, which binrelay does not support. Select another profile that "
      "has: credential_process = aws configure export-credentials --profile {0}",
      Printable(profile.name), feature));
}

}  // namespace

CredentialChain::CredentialChain(Environment environment, std::string region, bool uses_roles,
                                 HttpClient& http, const Cancellation& cancellation)
    : environment_(std::move(environment)),
      region_(std::move(region)),
      uses_roles_(uses_roles),
      http_(http),
      cancellation_(cancellation) {}

Result<Credentials> CredentialChain::Fetch() const {
  const Result<Source> source = Choose();
  if (!source.ok()) return Status(kArchiveRefused, source.status().ToString());
  Result<Credentials> credentials = source->fetch();
  const Status status = credentials.ok() ? CheckComplete(*credentials) : credentials.status();
  if (!status.ok()) {
    return Status(status.Is(kArchiveUnreachable) ? kArchiveUnreachable : kArchiveRefused,
                  fmt::format("no credentials from {}: {}", source->name, status.message()));
  }
  credentials->origin = source->name;
  return credentials;
}

Result<CredentialChain::Source> CredentialChain::Choose() const {
  const Credentials keys{.access_key = environment_.Get("AWS_ACCESS_KEY_ID"),
                         .secret_key = environment_.Get("AWS_SECRET_ACCESS_KEY"),
                         .session_token = environment_.Get("AWS_SESSION_TOKEN")};
  if (!keys.access_key.empty() || !keys.secret_key.empty()) {
    return Source{"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", [keys] { return keys; }};
  }
  TRY_ASSIGN(const Profile profile, Profile::Load(environment_));
  TRY_ASSIGN(std::optional<Source> source, ChooseInProfile(profile));
  if (source) return *std::move(source);
  if (const std::string file = environment_.Get("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty()) {
    return WebIdentity(profile, file, environment_.Get("AWS_ROLE_ARN"),
                       environment_.Get("AWS_ROLE_SESSION_NAME"));
  }
  if (uses_roles_) {
    if (!environment_.Get(kContainerPath).empty() || !environment_.Get(kContainerUrl).empty()) {
      return Source{"the container's role", [this] { return FromContainer(); }};
    }
    if (!EqualsIgnoreCase(environment_.Get("AWS_EC2_METADATA_DISABLED"), "true")) {
      return Source{"the instance's role", [this] { return FromInstance(); }};
    }
  }
  return Status::Invalid(fmt::format(
      "there are no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in "
      "the profile {} of {}. {}",
      Printable(profile.name), profile.files,
      uses_roles_ ? "The instance's role is not used, because AWS_EC2_METADATA_DISABLED is set"
                  : "An instance's or container's role is used only with use_role = true under "
                    "[archive]"));
}

Result<std::optional<CredentialChain::Source>> CredentialChain::ChooseInProfile(
    const Profile& profile) const {
  const std::string name = "the AWS profile " + Printable(profile.name);
  if (!profile.exists && profile.name != "default") {
    return Status::Invalid(fmt::format("{}, from AWS_PROFILE, is not in {}", name, profile.files));
  }
  if (const std::string role = profile.Get("role_arn"); !role.empty()) {
    const std::string file = profile.Get("web_identity_token_file");
    if (file.empty()) return UnsupportedProfile(profile, "role_arn without a web identity");
    return WebIdentity(profile, file, role, profile.Get("role_session_name"));
  }
  const Credentials keys{.access_key = profile.Get("aws_access_key_id"),
                         .secret_key = profile.Get("aws_secret_access_key"),
                         .session_token = profile.Get("aws_session_token")};
  if (!keys.access_key.empty() || !keys.secret_key.empty()) {
    return Source{name, [keys] { return keys; }};
  }
  if (const std::string command = profile.Get("credential_process"); !command.empty()) {
    return Source{"the credential_process of " + name,
                  [this, command] { return FromProcess(command); }};
  }
  if (!profile.Get("sso_session").empty() || !profile.Get("sso_start_url").empty()) {
    return UnsupportedProfile(profile, "SSO");
  }
  return std::nullopt;
}

CredentialChain::Source CredentialChain::WebIdentity(const Profile& profile,
                                                     const std::string& token_file,
                                                     const std::string& role,
                                                     const std::string& session) const {
  const Query form = {{"Action", "AssumeRoleWithWebIdentity"},
                      {"Version", "2011-06-15"},
                      {"RoleArn", role},
                      {"RoleSessionName", FirstOf({session, "binrelay"})}};
  return {"the web identity in " + Printable(token_file),
          [=, this] { return FromSts(profile, token_file, form); }};
}

Result<Credentials> CredentialChain::FromProcess(const std::string& command) const {
  const Result<std::string> output =
      RunShellCommand(command, environment_, kProcessTimeout, cancellation_);
  TRY(cancellation_.Check());
  if (!output.ok()) return output.status().Then("Run the command yourself to see why");
  return FromJson(*output);
}

Result<Credentials> CredentialChain::FromSts(const Profile& profile, const std::string& token_file,
                                             Query form) const {
  if (form["RoleArn"].empty()) return Status::Invalid("AWS_ROLE_ARN is not set");
  TRY_ASSIGN(const std::optional<Url> endpoint, ConfiguredEndpoint("sts", environment_, profile));
  TRY_ASSIGN(const std::string token, ReadToken(token_file));
  form["WebIdentityToken"] = token;
  const std::string body = EncodeQuery(form);
  const HttpRequest request{.method = "POST",
                            .url = endpoint.value_or(AwsEndpoint("sts", region_)),
                            .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                            .body = body};
  TRY_ASSIGN(const std::string answer, Ask(request, token));
  pugi::xml_document xml;
  if (!xml.load_buffer(answer.data(), answer.size())) {
    return Status::Invalid("the answer of STS is not XML");
  }
  const pugi::xml_node fields =
      xml.document_element().first_element_by_path("AssumeRoleWithWebIdentityResult/Credentials");
  return FromFields([&](const char* name) { return std::string(Trim(fields.child_value(name))); });
}

Result<Credentials> CredentialChain::FromContainer() const {
  const std::string path = environment_.Get(kContainerPath);
  const Result<Url> url =
      Url::Parse(path.empty() ? environment_.Get(kContainerUrl) : "http://169.254.170.2" + path);
  if (!url.ok()) return url.status().In(path.empty() ? kContainerUrl : kContainerPath);
  if (!IsSafeForContainerToken(*url)) {
    return Status::Invalid(fmt::format("{} must use https to reach {}", kContainerUrl, url->host));
  }
  std::string token = environment_.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  if (const std::string file = environment_.Get("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
      !file.empty()) {
    TRY_ASSIGN(token, ReadToken(file));
  }
  if (!IsOneLine(token)) return Status::Invalid("the authorization token has a control character");
  HttpRequest request{.url = *url, .stall_timeout = kMetadataTimeout, .may_use_proxy = false};
  if (!token.empty()) request.headers["authorization"] = token;
  TRY_ASSIGN(const std::string answer, Ask(request, token));
  return FromJson(answer);
}

// Version 2 of the instance metadata service: a session token, the role's name, its credentials.
Result<Credentials> CredentialChain::FromInstance() const {
  constexpr const char* kVariable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
  const Result<Url> service =
      Url::Parse(FirstOf({environment_.Get(kVariable), "http://169.254.169.254"}));
  if (!service.ok()) return service.status().In(kVariable);
  HttpRequest request{.method = "PUT",
                      .url = service->Below("/latest/api/token"),
                      .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}},
                      .stall_timeout = kMetadataTimeout,
                      .may_use_proxy = false};
  TRY_ASSIGN(const std::string token, Ask(request));
  request.method = "GET";
  request.headers = {{"x-aws-ec2-metadata-token", Printable(Trim(token))}};
  request.url = service->Below("/latest/meta-data/iam/security-credentials/");
  const Result<std::string> roles = Ask(request, token);
  if (!roles.ok()) return roles.status().Then("Check that the instance has a role");
  request.url.path += EncodePath(Trim(Split(*roles, '\n').front()));
  TRY_ASSIGN(const std::string answer, Ask(request, token));
  return FromJson(answer);
}

Result<std::string> CredentialChain::Ask(const HttpRequest& request,
                                         const std::string& secret) const {
  TRY_ASSIGN(HttpResponse response, http_.Send(request));
  if (response.IsSuccess()) return std::move(response.body);
  std::string message = fmt::format("{} answered {}", request.url.Authority(), response.status);
  pugi::xml_document xml;
  xml.load_buffer(response.body.data(), response.body.size());
  const pugi::xml_node error = xml.child("ErrorResponse").child("Error");
  const std::string code = error.child_value("Code");
  if (!code.empty()) message += " " + Excerpt(code + ": " + error.child_value("Message"), {secret});
  const bool is_transient =
      response.IsTransient() || code == "IDPCommunicationError" || code == "Throttling";
  return Status(is_transient ? kArchiveUnreachable : kArchiveRefused, message);
}

}  // namespace binrelay::s3
