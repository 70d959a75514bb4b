#include "apply/migrate/dump/folder_listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/dump/input_file.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kDataEndings =
    " sql csv tsv dat parquet avro orc dumping gz gzip zst zstd bz2 lz4 lzo xz snappy zip tar tgz ";
constexpr std::string_view kHarmlessEndings = " md5 sha1 sha256 sha512 crc sig asc idx log ";

bool IsAmong(std::string_view ending, std::string_view endings) {
  return Contains(endings, " " + ToLower(ending) + " ");
}

bool IsHarmless(std::string_view name) {
  return IsAmong(Split(name, '.').back(), kHarmlessEndings);
}

// Any ending counts, so that neither t.sql.enc nor t.sql~ is passed over.
bool HasDataEnding(std::string_view file) {
  const std::vector<std::string_view> parts = Split(file, '.');
  return std::any_of(parts.begin() + 1, parts.end(), [](std::string_view part) {
    return IsAmong(part.substr(0, part.find_first_of("~-_ ")), kDataEndings);
  });
}

bool HoldsData(FileSystem& fs, const std::string& folder, const std::string& file, int depth) {
  constexpr int kDeepest = 4;  // Links may form a loop.
  const std::string path = folder + "/" + file;
  const Result<std::vector<std::string>> inner = fs.List(path);
  if (!inner.ok()) return HasDataEnding(file) && !IsHarmless(WithoutCompression(file));
  return depth < kDeepest &&
         std::ranges::any_of(
             *inner, [&](const std::string& each) { return HoldsData(fs, path, each, depth + 1); });
}

// As after gunzip --keep.
Status CheckSameText(FileSystem& fs, const std::string& path, const std::string& other_path) {
  TRY_ASSIGN(const auto one, InputFile::Open(fs, path));
  TRY_ASSIGN(const auto other, InputFile::Open(fs, other_path));
  constexpr std::size_t kStep = std::size_t{1} << 16;
  Bytes part = other->Ahead(kStep);
  while (!part.empty() && one->Accept(part) && other->Accept(part)) part = other->Ahead(kStep);
  if (part.empty() && one->Peek() == InputFile::kEnd && one->error().ok() && other->error().ok()) {
    return Status::Ok();
  }
  return Status::Corrupt(
      fmt::format("{} and {} are two versions of the same file, and their contents differ. Remove "
                  "the wrong one",
                  path, other_path));
}

}  // namespace

Result<FolderListing> FolderListing::Read(FileSystem& fs, const std::string& path) {
  TRY_ASSIGN(const std::vector<std::string> files, fs.List(path));
  FolderListing listing(fs, path);
  for (const std::string& file : files) {
    const std::string name = PlainName(file);
    if (listing.Has(name) && HasDataEnding(name) && !IsHarmless(name)) {
      TRY(CheckSameText(fs, listing.PathOf(name), path + "/" + file));
    }
    listing.files_[name] = file;
  }
  return listing;
}

std::string FolderListing::PlainName(std::string_view file) {
  const std::string_view name = WithoutCompression(file);
  const std::size_t dot = std::min(name.rfind('.'), name.size());
  const std::string ending = ToLower(name.substr(dot));
  // In db.T-metadata, what follows the dot is a table's name.
  const bool is_ending = std::all_of(ending.begin(), ending.end(), [](char c) { return c != '-'; });
  return is_ending ? std::string(name.substr(0, dot)) + ending : std::string(name);
}

Result<std::string> FolderListing::TakeText(const std::string& name) {
  if (!Has(name)) return Status::NotFound("the file is missing");
  Take(name);
  return ReadText(*fs_, PathOf(name));
}

Result<std::uint64_t> FolderListing::TakeSize(const std::string& name) {
  Take(name);
  TRY_ASSIGN(const auto opened, fs_->Open(PathOf(name), FileSystem::Mode::kRead));
  TRY_ASSIGN(const StoredOffset size, opened->End());
  return size.value;
}

std::vector<std::string> FolderListing::Untaken() const {
  std::vector<std::string> names;
  for (const auto& [name, file] : files_) {
    if (!taken_.contains(name) && !IsHarmless(name)) names.push_back(name);
  }
  return names;
}

bool FolderListing::MayHoldRows(const std::string& name) const {
  return HoldsData(*fs_, path_, FileOf(name), 0);
}

Status UnloadableFile(const std::string& path) {
  return Status::Corrupt(
      path +
      ": the file may hold rows, but cannot be loaded. A data file must be SQL or CSV, keep the "
      "name that the dump tool gave it, and be uncompressed or compressed with gzip or zstd. "
      "Decompress the file or dump again. If the file is not part of the dump, move it away");
}

}  // namespace binrelay
