#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "relaystore/file_system.h"
#include "tests/support/random.h"
#include "tests/support/volatile_file.h"

namespace binrelay::test {

struct DiskFaults {
  std::uint64_t write_one_in = 0;  // Any change but a sync. A failed write may leave a part.
  std::uint64_t sync_one_in = 0;   // Of a file or a folder.
  std::uint64_t capacity_bytes = std::numeric_limits<std::uint64_t>::max();
};

// A disk that keeps only the promises in FileSystem's contract, and fails as its seed decides. For
// one thread. It must outlive the files opened on it.
class MemoryFileSystem final : public FileSystem {
 public:
  explicit MemoryFileSystem(std::uint64_t seed) : random_(seed) {}
  MemoryFileSystem(const MemoryFileSystem&) = delete;
  MemoryFileSystem& operator=(const MemoryFileSystem&) = delete;

  Result<std::unique_ptr<File>> Open(const std::string& path, Mode mode) override;
  Status Rename(const std::string& from, const std::string& to) override;
  Status Remove(const std::string& path) override;
  Result<std::vector<std::string>> List(const std::string& folder) override;
  Status MakeFolder(const std::string& folder) override;
  Status SyncFolder(const std::string& folder) override;

  void set_faults(const DiskFaults& faults) { faults_ = faults; }

  // Lets `changes` more calls that change or sync something through. Every call after those fails
  // without effect, as if the process had died there, until Restart() or LosePower().
  void HaltAfter(std::uint64_t changes) { changes_left_ = changes; }
  bool halted() const { return halted_; }
  // What follows kill -9: open files are dead, and unsynced changes stay visible but unsynced.
  void Restart();
  // The same, but each unsynced write is kept, lost or torn, and each unsynced creation, rename and
  // removal is kept or lost, whatever their order.
  void LosePower();

  // A way around faults and syncs, for tests that inspect or damage files.
  std::map<std::string, std::string> Snapshot() const;
  void Put(const std::string& path, Bytes contents);
  void Erase(const std::string& path);

  std::uint64_t used_bytes() const;
  std::uint64_t reads() const { return reads_; }

 private:
  class Handle;
  using Names = std::map<std::string, std::shared_ptr<VolatileFile>>;

  // A creation has no `from`, and a removal no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<VolatileFile> file;

    void ApplyTo(Names& names) const;
  };

  Status CheckRunning() const;
  Status CountChange();
  Status DrawFault(std::uint64_t odds, const std::string& action);
  Status ChangeName(const NameChange& change, const std::string& action);

  Random random_;
  DiskFaults faults_;
  std::optional<std::uint64_t> changes_left_;
  bool halted_ = false;
  std::uint64_t boot_ = 0;
  std::uint64_t reads_ = 0;

  std::set<std::string> folders_;
  Names names_;
  Names durable_names_;
  std::map<std::string, std::vector<NameChange>> unsynced_names_;  // By folder.
};

}  // namespace binrelay::test
