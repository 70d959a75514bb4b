#pragma once

#include "apply/migrate/compare/cutover/install.h"
#include "apply/migrate/compare/cutover/way_back.h"

namespace binrelay {

inline constexpr Status::Reason kSourceWritable = StopReason("source_writable");
inline constexpr Status::Reason kNotAllInstalled = StopReason("not_all_installed");

struct FinishOptions {
  Duration patience;
  bool allows_writable_source = false;
  SystemZones system_zones;
  WayBackOptions way_back;
};

// Cuts over, ends the appliers for good, gives the target what the application needs, and prints
// the accounts and the way back. A later run leaves out the steps for appliers that are finished.
Status FinishMigration(Sides& sides, const FinishOptions& options, Transcript& transcript);

}  // namespace binrelay
