#include "relaystore/import/draft_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace binrelay {
namespace {

using std::filesystem::path;

path RealPath(const std::string& given) {
  std::error_code error;
  const path real = std::filesystem::canonical(given, error);
  return error ? path(given) : real;
}

// New files are for their owner only, so the relay could not read another user's.
Status CheckIsOwner(const path& folder) {
  struct stat facts{};
  if (stat(folder.c_str(), &facts) != 0 || facts.st_uid == geteuid()) return Status::Ok();
  return Status::Invalid(folder.string() +
                         " belongs to another user; run the import as the user of the relay");
}

// A link keeps the file's bytes as durable as they were. A stopped relay's socket is left behind.
Status Link(FileSystem& fs, const path& from, const path& to) {
  std::error_code error;
  if (std::filesystem::is_socket(from, error)) return Status::Ok();
  if (!std::filesystem::is_directory(std::filesystem::symlink_status(from, error))) {
    std::filesystem::create_hard_link(from, to, error);
    return error ? Status::FromErrno(error.value(), "cannot link " + from.string()) : Status::Ok();
  }
  TRY(fs.MakeFolder(to));
  TRY_ASSIGN(const std::vector<std::string> names, fs.List(from));
  for (const std::string& name : names) TRY(Link(fs, from / name, to / name));
  return fs.SyncFolder(to);
}

}  // namespace

DraftFolder::DraftFolder(const StoreFolder& original)
    : original_(original),
      real_path_(RealPath(original.path())),
      path_(real_path_.parent_path() / ("." + real_path_.filename().string() + ".import")) {
  Remove();
}

Result<StoreFolder> DraftFolder::Create(const StoreView& view,
                                        const std::optional<MasterKeys>& keys) {
  FileSystem& fs = original_.fs();
  const StoreFolder draft(fs, path_);
  TRY(CheckIsOwner(real_path_));
  if (fs.List(path_).ok()) return Status::Io("cannot remove " + path_.string());
  TRY(fs.MakeFolder(original_.path()));
  TRY(fs.MakeFolder(draft.SegmentsPath()));
  TRY_ASSIGN(const std::vector<std::string> names, fs.List(original_.path()));
  for (const std::string& name : names) {
    const std::string from = original_.PathOf(name);
    if (from == original_.JournalPath() || from == original_.SegmentsPath()) continue;
    TRY(Link(fs, from, draft.PathOf(name)));
  }
  for (const auto& end : *view.purged_ends) {
    TRY(Link(fs, original_.TombstonePath(end->id()), draft.TombstonePath(end->id())));
  }
  TRY_ASSIGN(const StoreFolder prepared, PrepareStoreFolder(draft, {.keys = keys}));
  return prepared.At(path_);
}

Status DraftFolder::Swap() {
  FileSystem& fs = original_.fs();
  TRY(fs.SyncFolder(path_));
  if (renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, real_path_.c_str(), RENAME_EXCHANGE) != 0) {
    const int error = errno;
    return Status::FromErrno(error, "cannot put the new store in place of " + original_.path())
        .Then("That folder must be on a local file system, and must not be a mount point");
  }
  return fs.SyncFolder(real_path_.parent_path());
}

void DraftFolder::Remove() {
  std::error_code ignored;  // Create() reports what is left.
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace binrelay
