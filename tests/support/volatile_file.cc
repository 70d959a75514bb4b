#include "tests/support/volatile_file.h"

namespace binrelay::test {

void VolatileFile::Change::ApplyTo(std::string& contents) const {
  if (bytes.empty() || contents.size() < at + bytes.size()) contents.resize(at + bytes.size());
  contents.replace(at, bytes.size(), bytes);
}

void VolatileFile::Write(std::size_t at, Bytes bytes) {
  if (!bytes.empty()) unsynced_.emplace_back(Change{at, std::string(bytes)}).ApplyTo(cached_);
}

void VolatileFile::Truncate(std::size_t size) {
  unsynced_.emplace_back(Change{size, ""}).ApplyTo(cached_);
}

void VolatileFile::Sync() {
  for (const Change& change : unsynced_) change.ApplyTo(durable_);
  unsynced_.clear();
  durable_.resize(cached_.size());
}

void VolatileFile::FailSync(Random& random) {
  PersistSome(random);
  if (random.OneIn(2)) cached_ = durable_;
}

void VolatileFile::LosePower(Random& random) {
  PersistSome(random);
  cached_ = durable_;
}

void VolatileFile::PersistSome(Random& random) {
  const std::vector<Change> changes = std::move(unsynced_);
  unsynced_.clear();
  if (changes.empty() || random.OneIn(4)) return;
  const bool keeps_all = random.OneIn(4);
  for (const Change& change : changes) {
    if (keeps_all || !random.OneIn(3)) {
      change.ApplyTo(durable_);
    } else if (random.OneIn(2)) {
      PersistPieces(change, random);
    }
  }
}

// Pieces end at any byte, which is harsher than a disk's sectors.
void VolatileFile::PersistPieces(const Change& write, Random& random) {
  for (std::size_t done = 0; done < write.bytes.size();) {
    const std::size_t size = random.Between(1, write.bytes.size() - done);
    if (random.OneIn(2)) Change{write.at + done, write.bytes.substr(done, size)}.ApplyTo(durable_);
    done += size;
  }
}

}  // namespace binrelay::test
