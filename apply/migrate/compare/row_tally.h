#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "base/temporary_file.h"

namespace binrelay {

// Stands for the values of a row that has no key.
struct RowFingerprint {
  std::uint64_t common = 0;  // Of the columns that a server can compare, so SQL can search for it.
  std::array<std::uint64_t, 2> whole{};

  friend auto operator<=>(const RowFingerprint&, const RowFingerprint&) = default;
};

// Finds the rows of which the sources and the target have different numbers of copies. What does
// not fit in memory is divided among temporary files, so each table is read only once.
class RowTally {
 public:
  enum class Side : std::int64_t { kSource = 1, kTarget = -1 };

  // `rows` is about how many will be added.
  explicit RowTally(std::uint64_t rows, std::uint64_t rows_in_memory = 1'000'000);

  Status Add(const RowFingerprint& row, Side side);
  // After the last Add(). Each is visited once.
  Status ForEachUnequal(const std::function<Status(const RowFingerprint&)>& visit);

 private:
  struct Entry {
    RowFingerprint row;
    Side side = Side::kSource;
  };
  struct Part {
    TemporaryFile file{nullptr, std::fclose};
    std::size_t entries = 0;
  };

  Status Load(Part part);
  Status VisitUnequal(const std::function<Status(const RowFingerprint&)>& visit);

  std::vector<Part> parts_;  // Empty if all fits in memory.
  std::vector<Entry> entries_;
};

}  // namespace binrelay
