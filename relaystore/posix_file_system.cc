#include "relaystore/posix_file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/c_handle.h"

namespace binrelay {
namespace {

Status Failed(std::string_view verb, const std::string& path) {
  const int error = errno;
  return Status::FromErrno(error, "cannot " + std::string(verb) + " " + path);
}

off_t ToOffT(StoredOffset offset) { return static_cast<off_t>(offset.value); }

class PosixFile final : public File {
 public:
  static Result<std::unique_ptr<PosixFile>> Open(const std::string& path, int flags) {
    const int fd = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return Failed("open", path);
    return std::make_unique<PosixFile>(fd, path);
  }

  PosixFile(int fd, std::string path) : fd_(fd), path_(std::move(path)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(fd_); }

  int fd() const { return fd_; }

  Result<StoredOffset> End() override {
    struct stat facts{};
    if (fstat(fd_, &facts) != 0) return Failed("measure", path_);
    return StoredOffset{static_cast<std::uint64_t>(facts.st_size)};
  }

  Result<std::string> Read(StoredOffset at, std::size_t count) override {
    std::string bytes(count, '\0');
    std::size_t filled = 0;
    while (filled < count) {
      const ssize_t got = pread(fd_, &bytes[filled], count - filled, ToOffT(at + filled));
      if (got == 0) break;
      if (got < 0 && errno != EINTR) return Failed("read", path_);
      if (got > 0) filled += static_cast<std::size_t>(got);
    }
    bytes.resize(filled);
    return bytes;
  }

  Status Write(StoredOffset at, Bytes bytes) override {
    while (!bytes.empty()) {
      const ssize_t put = pwrite(fd_, bytes.data(), bytes.size(), ToOffT(at));
      if (put < 0 && errno == EINTR) continue;
      if (put < 0) return Failed("write", path_);
      bytes.remove_prefix(static_cast<std::size_t>(put));
      at += static_cast<std::uint64_t>(put);
    }
    return Status::Ok();
  }

  Status Truncate(StoredOffset end) override {
    return ftruncate(fd_, ToOffT(end)) == 0 ? Status::Ok() : Failed("truncate", path_);
  }

  Status Sync() override { return fdatasync(fd_) == 0 ? Status::Ok() : Failed("sync", path_); }

 private:
  int fd_;
  std::string path_;
};

std::string ParentOf(const std::string& path) {
  const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

}  // namespace

Result<std::unique_ptr<File>> PosixFileSystem::Open(const std::string& path, Mode mode) {
  TRY_ASSIGN(auto file, PosixFile::Open(path, mode == Mode::kRead ? O_RDONLY : O_RDWR | O_CREAT));
  return file;
}

Status PosixFileSystem::Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? Status::Ok() : Failed("rename", from);
}

Status PosixFileSystem::Remove(const std::string& path) {
  return unlink(path.c_str()) == 0 || errno == ENOENT ? Status::Ok() : Failed("remove", path);
}

Result<std::vector<std::string>> PosixFileSystem::List(const std::string& folder) {
  const CHandle<DIR, closedir> listing(opendir(folder.c_str()));
  if (listing == nullptr) return Failed("list", folder);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  if (errno != 0) return Failed("list", folder);
  return names;
}

Status PosixFileSystem::MakeFolder(const std::string& folder) {
  if (access(folder.c_str(), F_OK) == 0) return Status::Ok();
  const std::string parent = ParentOf(folder);
  if (errno == ENOENT && parent != folder) TRY(MakeFolder(parent));
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) return Failed("create", folder);
  return SyncFolder(parent);
}

Status PosixFileSystem::SyncFolder(const std::string& folder) {
  TRY_ASSIGN(const auto file, PosixFile::Open(folder, O_RDONLY | O_DIRECTORY));
  return fsync(file->fd()) == 0 ? Status::Ok() : Failed("sync", folder);
}

Result<std::unique_ptr<File>> PosixFileSystem::LockFolder(const std::string& folder) {
  TRY(MakeFolder(folder));
  TRY_ASSIGN(auto file, PosixFile::Open(folder + "/.lock", O_RDWR | O_CREAT));
  if (flock(file->fd(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) return Failed("lock", folder);
  return Status::Io("the data folder " + folder + " is locked: it is in use by another binrelay");
}

}  // namespace binrelay
