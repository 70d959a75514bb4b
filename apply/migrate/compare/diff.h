#pragma once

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

// Compares each table of the target with its shards, and tells `report` of each row that differs.
// Rows that an applier has yet to bring are not reported.
Result<DiffSummary> Diff(Sides& sides, const std::function<void(const std::string&)>& report);

}  // namespace binrelay
