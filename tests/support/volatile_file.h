#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "tests/support/random.h"

namespace binrelay::test {

// One file's contents: what readers see, what the disk holds, and the changes between the two.
class VolatileFile {
 public:
  explicit VolatileFile(Bytes contents = "") : cached_(contents), durable_(contents) {}

  const std::string& contents() const { return cached_; }

  void Write(std::size_t at, Bytes bytes);
  void Truncate(std::size_t size);
  void Sync();
  // Some changes reach the disk and the rest never will, although readers may go on seeing them.
  void FailSync(Random& random);
  // Keeps none, all or any pieces of the unsynced changes.
  void LosePower(Random& random);

 private:
  struct Change {
    std::size_t at;
    std::string bytes;  // Empty for a truncation.

    void ApplyTo(std::string& contents) const;
  };

  void PersistSome(Random& random);
  void PersistPieces(const Change& write, Random& random);

  std::string cached_;
  std::string durable_;
  std::vector<Change> unsynced_;
};

}  // namespace binrelay::test
