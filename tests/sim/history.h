#pragma once

// The truth that stores and consumers are held against.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/binlog/gtid_set.h"
#include "tests/support/binlog_generator.h"

namespace binrelay::test {

// Names a transaction by its contents, in whichever server's file it lies.
struct Fingerprint {
  std::uint64_t value = 0;

  void Add(const Event& event);
  friend bool operator==(Fingerprint, Fingerprint) = default;
};

// Someone's copy of consecutive binlog files, each from its magic on.
struct FileCopy {
  std::string name;
  std::string bytes{kBinlogMagic};
};
using Trail = std::vector<FileCopy>;

// One server's binlogs, from one reset or restore to the next. Transactions are known by their
// index, which is the same on a server and its replicas.
class History {
 public:
  History(std::uint64_t seed, const BinlogOptions& options) : log_(seed, options) {}

  BinlogGenerator& log() { return log_; }
  const std::deque<GeneratedFile>& files() const { return log_.files(); }
  std::size_t size() const { return log_.transactions().size(); }
  const GeneratedTransaction& operator[](std::size_t index) const {
    return log_.transactions()[index];
  }
  Position end() const { return {files().back().name, files().back().end()}; }
  const std::vector<Fingerprint>& fingerprints() const;

  // Logs another history's transaction, as if it had been run `later`.
  void Copy(const History& from, std::size_t index, Duration later = Duration(0));
  // MariaDB keeps half an event at the end of such a file.
  void TearLastFile() { torn_.insert(files().size() - 1); }
  bool IsTorn(std::size_t file) const { return torn_.contains(file); }

  std::optional<std::size_t> FileNamed(std::string_view name) const;
  // How many transactions end at or before this point.
  std::size_t CountBefore(std::size_t file, FilePos offset) const;
  GtidSet GtidsOfFirst(std::size_t count) const;
  bool IsBetweenTransactions(std::size_t file, FilePos offset) const;

  // Whether every file of the trail is here byte for byte, the last perhaps only in part.
  bool Holds(const Trail& trail) const;
  bool StartsLike(const History& other, std::size_t count) const;

 private:
  BinlogGenerator log_;
  std::set<std::size_t> torn_;
  mutable std::vector<Fingerprint> fingerprints_;
};

}  // namespace binrelay::test
