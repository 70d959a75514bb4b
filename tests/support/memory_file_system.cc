#include "tests/support/memory_file_system.h"

#include <algorithm>
#include <cerrno>

namespace binrelay::test {
namespace {

std::string FolderOf(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

Status Dead() { return Status::Io("the process has died"); }

}  // namespace

class MemoryFileSystem::Handle final : public File {
 public:
  Handle(MemoryFileSystem& fs, const std::string& path, Mode mode)
      : fs_(fs), path_(path), mode_(mode), boot_(fs.boot_), file_(fs.names_.at(path)) {}

  Result<StoredOffset> End() override {
    TRY(CheckAlive());
    return StoredOffset{size()};
  }

  Result<std::string> Read(StoredOffset at, std::size_t count) override {
    TRY(CheckAlive());
    ++fs_.reads_;
    return file_->contents().substr(std::min(at.value, size()), count);
  }

  Status Write(StoredOffset at, Bytes bytes) override {
    TRY(BeginChange());
    const std::string action = "cannot write " + path_;
    const std::uint64_t capacity = fs_.faults_.capacity_bytes;
    const std::uint64_t free = capacity - std::min(capacity, fs_.used_bytes());
    const std::uint64_t end = at.value + bytes.size();
    const std::uint64_t growth = end - std::min(end, size());
    if (growth > free) {
      file_->Write(at.value, bytes.substr(0, bytes.size() - std::min(bytes.size(), growth - free)));
      return Status::FromErrno(ENOSPC, action);
    }
    Status outcome = fs_.DrawFault(fs_.faults_.write_one_in, action);
    file_->Write(at.value,
                 outcome.ok() ? bytes : bytes.substr(0, fs_.random_.Between(0, bytes.size())));
    return outcome;
  }

  Status Truncate(StoredOffset end) override {
    TRY(BeginChange());
    TRY(fs_.DrawFault(fs_.faults_.write_one_in, "cannot truncate " + path_));
    file_->Truncate(end.value);
    return Status::Ok();
  }

  Status Sync() override {
    TRY(BeginChange());
    Status outcome = fs_.DrawFault(fs_.faults_.sync_one_in, "cannot sync " + path_);
    if (outcome.ok()) {
      file_->Sync();
    } else {
      file_->FailSync(fs_.random_);
    }
    return outcome;
  }

 private:
  std::uint64_t size() const { return file_->contents().size(); }
  Status CheckAlive() const { return boot_ == fs_.boot_ ? fs_.CheckRunning() : Dead(); }

  Status BeginChange() {
    TRY(CheckAlive());
    if (mode_ == Mode::kRead) return Status::FromErrno(EBADF, "cannot change " + path_);
    return fs_.CountChange();
  }

  MemoryFileSystem& fs_;
  std::string path_;
  Mode mode_;
  std::uint64_t boot_;
  std::shared_ptr<VolatileFile> file_;
};

Result<std::unique_ptr<File>> MemoryFileSystem::Open(const std::string& path, Mode mode) {
  TRY(CheckRunning());
  if (!names_.contains(path)) {
    if (mode == Mode::kRead) return Status::FromErrno(ENOENT, "cannot open " + path);
    TRY(ChangeName({.to = path, .file = std::make_shared<VolatileFile>()}, "cannot open " + path));
  }
  return std::make_unique<Handle>(*this, path, mode);
}

Status MemoryFileSystem::Rename(const std::string& from, const std::string& to) {
  TRY(CheckRunning());
  if (!names_.contains(from)) return Status::FromErrno(ENOENT, "cannot rename " + from);
  return ChangeName({from, to, names_.at(from)}, "cannot rename " + from);
}

Status MemoryFileSystem::Remove(const std::string& path) {
  TRY(CheckRunning());
  return names_.contains(path) ? ChangeName({.from = path}, "cannot remove " + path) : Status::Ok();
}

Result<std::vector<std::string>> MemoryFileSystem::List(const std::string& folder) {
  TRY(CheckRunning());
  if (!folders_.contains(folder)) return Status::FromErrno(ENOENT, "cannot list " + folder);
  std::vector<std::string> entries;
  const auto add = [&](const std::string& path) {
    if (FolderOf(path) == folder) entries.push_back(path.substr(folder.size() + 1));
  };
  for (const auto& [path, file] : names_) add(path);
  for (const std::string& path : folders_) add(path);
  return entries;
}

Status MemoryFileSystem::MakeFolder(const std::string& folder) {
  TRY(CheckRunning());
  for (std::string path = folder; !path.empty(); path = FolderOf(path)) folders_.insert(path);
  return Status::Ok();
}

Status MemoryFileSystem::SyncFolder(const std::string& folder) {
  TRY(CountChange());
  if (!folders_.contains(folder)) return Status::FromErrno(ENOENT, "cannot sync " + folder);
  TRY(DrawFault(faults_.sync_one_in, "cannot sync " + folder));
  for (const NameChange& change : unsynced_names_[folder]) change.ApplyTo(durable_names_);
  unsynced_names_.erase(folder);
  return Status::Ok();
}

void MemoryFileSystem::Restart() {
  changes_left_.reset();
  halted_ = false;
  ++boot_;
}

void MemoryFileSystem::LosePower() {
  Restart();
  for (const auto& [folder, changes] : unsynced_names_) {
    for (const NameChange& change : changes) {
      if (random_.OneIn(2)) change.ApplyTo(durable_names_);
    }
  }
  unsynced_names_.clear();
  names_ = durable_names_;
  for (const auto& [path, file] : names_) file->LosePower(random_);
}

std::map<std::string, std::string> MemoryFileSystem::Snapshot() const {
  std::map<std::string, std::string> files;
  for (const auto& [path, file] : names_) files[path] = file->contents();
  return files;
}

void MemoryFileSystem::Put(const std::string& path, Bytes contents) {
  durable_names_[path] = names_[path] = std::make_shared<VolatileFile>(contents);
}

void MemoryFileSystem::Erase(const std::string& path) {
  names_.erase(path);
  durable_names_.erase(path);
}

std::uint64_t MemoryFileSystem::used_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [path, file] : names_) bytes += file->contents().size();
  return bytes;
}

void MemoryFileSystem::NameChange::ApplyTo(Names& names) const {
  names.erase(from);
  if (!to.empty()) names[to] = file;
}

Status MemoryFileSystem::CheckRunning() const { return halted_ ? Dead() : Status::Ok(); }

Status MemoryFileSystem::CountChange() {
  if (changes_left_ == 0) {
    halted_ = true;
  } else if (changes_left_) {
    --*changes_left_;
  }
  return CheckRunning();
}

Status MemoryFileSystem::DrawFault(std::uint64_t odds, const std::string& action) {
  return random_.OneIn(odds) ? Status::FromErrno(EIO, action) : Status::Ok();
}

Status MemoryFileSystem::ChangeName(const NameChange& change, const std::string& action) {
  TRY(CountChange());
  const std::string folder = FolderOf(change.to.empty() ? change.from : change.to);
  if (!folders_.contains(folder)) return Status::FromErrno(ENOENT, action);
  TRY(DrawFault(faults_.write_one_in, action));
  change.ApplyTo(names_);
  unsynced_names_[folder].push_back(change);
  return Status::Ok();
}

}  // namespace binrelay::test
