#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "relaystore/file_system.h"

namespace binrelay {

// The files of a dump's folder, and which of them are accounted for. A file is looked up by its
// plain name, in which db.t.0.CSV.gz is db.t.0.csv.
class FolderListing {
 public:
  // Fails if two files with one plain name differ.
  static Result<FolderListing> Read(FileSystem& fs, const std::string& path);
  static std::string PlainName(std::string_view file);

  const std::string& path() const { return path_; }
  // From plain names to those on the disk.
  const std::map<std::string, std::string>& files() const { return files_; }
  bool Has(const std::string& name) const { return files_.contains(name); }
  // The name on the disk, or `name` itself if there is no such file.
  std::string FileOf(const std::string& name) const { return Has(name) ? files_.at(name) : name; }
  std::string PathOf(const std::string& name) const { return path_ + "/" + FileOf(name); }
  FileSystem& fs() const { return *fs_; }

  // These three account for the file.
  Result<std::string> TakeText(const std::string& name);
  Result<std::uint64_t> TakeSize(const std::string& name);
  void Take(const std::string& name) { taken_.insert(name); }

  // The plain names of all others, less those of checksums, signatures and logs.
  std::vector<std::string> Untaken() const;
  // Whether its endings are those of data or of an archive, or it is a folder with such a file.
  bool MayHoldRows(const std::string& name) const;

 private:
  FolderListing(FileSystem& fs, std::string path) : fs_(&fs), path_(std::move(path)) {}

  FileSystem* fs_;
  std::string path_;
  std::map<std::string, std::string> files_;
  std::set<std::string> taken_;
};

// For a file that may hold rows, and would not be loaded.
Status UnloadableFile(const std::string& path);

}  // namespace binrelay
