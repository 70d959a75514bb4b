#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "base/temporary_file.h"
#include "relaystore/keys/cipher.h"

namespace binrelay {

// A stack of records that keeps only its top in memory. The rest is in a file in $TMPDIR that has
// no name, and so goes with the process.
class SpillStack {
 public:
  static constexpr std::size_t kDefaultBlockBytes = std::size_t{1} << 20;

  // The file is encrypted if `cipher` has keys.
  explicit SpillStack(Cipher cipher, std::size_t block_bytes = kDefaultBlockBytes)
      : cipher_(std::move(cipher)), block_bytes_(block_bytes) {}

  Status Push(Bytes record);
  // Nothing once it is empty.
  Result<std::optional<std::string>> Pop();

 private:
  Status WriteBlock();
  Status ReadBlock();
  Result<std::string> TakeFromFile(std::uint64_t bytes);

  Cipher cipher_;
  std::size_t block_bytes_;
  // Each record here, and each block in the file, is followed by its size.
  std::string top_;
  TemporaryFile file_{nullptr, std::fclose};
  std::uint64_t file_end_ = 0;
};

}  // namespace binrelay
