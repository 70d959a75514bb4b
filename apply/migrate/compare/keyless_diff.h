#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "apply/migrate/compare/compared_table.h"

namespace binrelay {

// How often a row is looked at again before it counts as one that keeps changing.
inline constexpr int kRechecks = 5;

// Finds the rows that differ in a table without a key. Any search there is a scan, so each scan
// deals with all the suspects at once.
class KeylessDiff {
 public:
  struct Context {
    const std::vector<ComparedTable>& sources;
    const ComparedTable& target;
    std::size_t statement_bytes;  // How long a condition may be on every server.
    std::function<Status()> let_applier_catch_up;
    // Is told the values of a row that differs, and how many copies each side has.
    std::function<void(const Row& values, std::uint64_t wanted, std::uint64_t found)> report;
    // Is given those rows for ComparedTable::MatchCommon(). It may be null.
    std::function<Status(std::span<const std::uint64_t>)> fix;
  };

  explicit KeylessDiff(Context context) : context_(std::move(context)) {}

  // `rows` is how many all sides have together. Returns how many kept changing.
  Result<std::uint64_t> Run(std::uint64_t rows);

 private:
  struct Suspect {
    RowFingerprint row;
    // Copies on the sources, on the target, and then on the sources again.
    std::uint64_t before = 0, found = 0, after = 0;
    bool was_steady = false;
    bool is_reported = false;
  };
  using Suspects = std::vector<Suspect>;  // Sorted by `row`.

  static Suspect* Find(Suspects& suspects, const RowFingerprint& row);
  static std::vector<std::uint64_t> CommonOf(const Suspects& suspects);
  std::string ConditionFor(const ComparedTable& table, const Suspects& suspects) const;
  std::size_t rows_in_statement() const;

  Status Settle(Suspects suspects);
  Result<Suspects> Recheck(Suspects suspects);
  Status Count(const ComparedTable& table, Suspects& suspects,
               std::uint64_t Suspect::* copies) const;
  Status Report(const ComparedTable& table, Suspects& differing) const;

  Context context_;
  std::uint64_t unsettled_ = 0;
};

}  // namespace binrelay
