#pragma once

#include "apply/migrate/compare/fix_script.h"
#include "apply/migrate/compare/sides.h"

namespace binrelay {

inline constexpr Status::Reason kTargetDiffers = StopReason("target_differs");

struct DiffSummary {
  std::uint64_t tables = 0;
  std::uint64_t rows = 0;  // On the sources.
  std::uint64_t differences = 0;
  std::uint64_t unsettled = 0;  // Rows that kept changing, and so could not be compared.
  Status applier_error;         // Why rows in flight could not be waited for, if so.
};

struct DiffOutput {
  std::function<void(const std::string&)> report;  // Is told of each row that differs.
  // Is told how many of the sources' rows are done, and how many they estimate to have.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
  FixScript* fix = nullptr;
};

// Compares each table of the target with its shards. Rows that an applier has yet to bring are not
// reported.
Result<DiffSummary> Diff(Sides& sides, const DiffOutput& output);

}  // namespace binrelay
