// Files and folders for tests. Like the rest of the harness, these throw when they fail, which
// GoogleTest reports as a failure of the running test.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace binrelay::harness {

// A new, empty folder that is removed with everything in it.
class TempDir {
 public:
  // Makes it inside `parent`, by default the system's folder for temporary files.
  explicit TempDir(const std::string& parent = "");
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

bool FileExists(const std::string& path);
std::uint64_t FileSize(const std::string& path);
std::string ReadFile(const std::string& path);
void WriteFile(const std::string& path, std::string_view contents);

// Inverts one byte in place.
void DamageFile(const std::string& path, std::uint64_t offset);

}  // namespace binrelay::harness
