#include "relaystore/verify.h"

#include <fmt/core.h>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

std::string Summary(const Verification& report) {
  const StoreView& view = report.view;
  if (view.empty()) return "no binlogs yet";
  return fmt::format("{} to {}, {} bytes of binlog in {} bytes on disk", view[0]->name(),
                     view.End().position.ToString(), report.binlog_bytes, report.stored_bytes);
}

}  // namespace

Status RunVerify(const StoreArguments& store) {
  PosixFileSystem fs;
  TRY_ASSIGN(const std::vector<StoreFolder> folders, FindSourceFolders(fs, store));
  bool all_sound = true;
  for (const StoreFolder& folder : folders) {
    TRY_ASSIGN(const Verification report, VerifyStore(folder));
    for (const Status& fault : report.faults) PrintLine(fault.ToString());
    PrintLine(fmt::format("{} is {}: {}", folder.path(),
                          report.faults.empty() ? "sound" : "damaged", Summary(report)));
    all_sound = all_sound && report.faults.empty();
  }
  if (all_sound) return Status::Ok();
  return Status::Corrupt("the store is damaged; stop the relay and run binrelay repair");
}

}  // namespace binrelay
