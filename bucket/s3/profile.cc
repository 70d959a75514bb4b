#include "bucket/s3/profile.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/text.h"

namespace binrelay::s3 {
namespace {

using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

std::string_view Unquote(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text[0];
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

bool IsCommentMark(char c) { return c == '#' || c == ';'; }

// A comment after a value needs a space before it, since a secret may hold either mark.
std::string_view WithoutComment(std::string_view value) {
  for (std::size_t i = 1; i < value.size(); ++i) {
    if (IsCommentMark(value[i]) && IsSpace(value[i - 1])) return value.substr(0, i);
  }
  return value;
}

// From `[ profile  "a b" ] # note`, makes `profile a b`.
std::string SectionName(std::string_view line) {
  const std::string_view name = Trim(line.substr(1, line.find(']') - 1));
  const std::size_t space = name.find_first_of(" \t");
  if (space == std::string_view::npos) return std::string(name);
  return std::string(name.substr(0, space)).append(" ").append(Unquote(Trim(name.substr(space))));
}

// Skips lines that it does not understand, as other tools keep their settings in these files too.
Sections ParseIni(std::string_view text) {
  Sections sections;
  Section* section = nullptr;
  std::string parent;  // A key without a value, under which deeper lines are nested.
  std::size_t parent_indent = 0;
  for (const std::string_view indented : Split(text, '\n')) {
    const std::string_view line = Trim(indented);
    if (line.empty() || IsCommentMark(line.front())) continue;
    if (line.front() == '[') {
      section = &sections[SectionName(line)];
      parent.clear();
      continue;
    }
    const std::size_t equals = line.find_first_of("=:");
    if (section == nullptr || equals == std::string_view::npos) continue;
    const std::string key = ToLower(Trim(line.substr(0, equals)));
    std::string_view value = line.substr(equals + 1);
    // A command's quotes and comments are the shell's to read.
    value = key == "credential_process" ? Trim(value) : Unquote(Trim(WithoutComment(value)));
    const std::size_t indent = indented.find_first_not_of(" \t");
    if (!parent.empty() && indent > parent_indent) {
      (*section)[parent + "." + key] = value;
    } else {
      (*section)[key] = value;
      parent = value.empty() ? key : "";
      parent_indent = indent;
    }
  }
  return sections;
}

struct SharedFile {
  std::string path;
  Sections sections;
};

Result<SharedFile> LoadSharedFile(const Environment& environment, std::string_view variable,
                                  const std::string& usual_path) {
  SharedFile file{.path = FirstOf({environment.Get(variable), usual_path})};
  const std::string home = environment.Get("HOME");
  const bool is_usual = file.path == usual_path;
  if (file.path.starts_with("~/")) {
    if (home.empty()) return file;
    file.path.replace(0, 1, home);
  }
  // A service is often shut out of its home folder.
  if (is_usual && access(file.path.c_str(), F_OK) != 0) return file;
  const Result<std::string> read = ReadSmallFile(file.path);
  if (read.status().code() == Status::Code::kNotFound) return file;
  if (!read.ok()) return Status::Invalid(read.status().ToString());
  std::string_view text = *read;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return Status::Invalid(Printable(file.path) + " is in UTF-16. Save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  file.sections = ParseIni(text);
  return file;
}

// Returns whether the file has that section.
bool Overlay(const SharedFile& file, const std::string& name, Section& settings) {
  const auto section = file.sections.find(name);
  if (section == file.sections.end()) return false;
  for (const auto& [key, value] : section->second) settings[key] = value;
  return true;
}

}  // namespace

Result<Profile> Profile::Load(const Environment& environment) {
  TRY_ASSIGN(const SharedFile config,
             LoadSharedFile(environment, "AWS_CONFIG_FILE", "~/.aws/config"));
  TRY_ASSIGN(const SharedFile credentials,
             LoadSharedFile(environment, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"));
  Profile profile{.name = FirstOf({environment.Get("AWS_PROFILE"), "default"}),
                  .files = Printable(credentials.path + " or " + config.path)};
  // Each file has its own way to head a profile, and people mix them up. The proper way wins.
  const std::string long_name = "profile " + profile.name;
  profile.exists |= Overlay(config, profile.name, profile.settings);
  profile.exists |= Overlay(config, long_name, profile.settings);
  Section secrets;
  profile.exists |= Overlay(credentials, long_name, secrets);
  profile.exists |= Overlay(credentials, profile.name, secrets);
  // A token belongs to the key beside it.
  if (secrets.contains("aws_access_key_id")) profile.settings.erase("aws_session_token");
  for (const auto& [key, value] : secrets) profile.settings[key] = value;
  Overlay(config, "services " + profile.Get("services"), profile.settings);
  return profile;
}

std::string Profile::Get(const std::string& key) const {
  const auto found = settings.find(key);
  return found == settings.end() ? "" : found->second;
}

Result<std::string> ReadSmallFile(const std::string& path) {
  constexpr std::size_t kMaxSize = 16 << 20;
  const std::string action = "cannot read " + Printable(path);
  std::FILE* const file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return Status::FromErrno(errno, action);
  std::string text;
  std::array<char, 4096> block{};
  while (text.size() <= kMaxSize && std::feof(file) == 0 && std::ferror(file) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file));
  }
  const int error = std::ferror(file) != 0 ? errno : text.size() > kMaxSize ? EFBIG : 0;
  std::fclose(file);
  if (error != 0) return Status::FromErrno(error, action);
  return text;
}

}  // namespace binrelay::s3
