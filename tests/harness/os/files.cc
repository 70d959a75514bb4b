#include "tests/harness/os/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/harness/os/descriptor.h"

namespace binrelay::harness {

namespace fs = std::filesystem;

TempDir::TempDir(const std::string& parent)
    : path_((parent.empty() ? fs::temp_directory_path().string() : parent) + "/binrelay-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) ThrowErrno("create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool FileExists(const std::string& path) { return fs::exists(path); }

std::uint64_t FileSize(const std::string& path) { return fs::file_size(path); }

std::string ReadFile(const std::string& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) ThrowErrno("open " + path);
  std::ostringstream contents;
  contents << in.rdbuf();
  return std::move(contents).str();
}

void WriteFile(const std::string& path, std::string_view contents) {
  std::ofstream out(path, std::ios::binary);
  if (!(out << contents << std::flush)) ThrowErrno("write " + path);
}

void DamageFile(const std::string& path, std::uint64_t offset) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  const auto at = static_cast<std::streamoff>(offset);
  const int byte = file.seekg(at).get();
  if (!file.seekp(at).put(static_cast<char>(~byte)).flush()) {
    throw std::runtime_error("cannot change byte " + std::to_string(offset) + " of " + path);
  }
}

}  // namespace binrelay::harness
