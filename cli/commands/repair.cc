#include "proxy/upstream/repair.h"

#include <fmt/core.h>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "net/loop.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/recovery.h"
#include "relaystore/verify.h"

namespace binrelay {
namespace {

// A file from before a failover may now be at any of the addresses. Says how it went.
bool Refetch(Loop& loop, const RelayOptions& options, const StoreFolder& folder,
             const StoreView& view, SegmentId id) {
  const std::string name = FileNameOf(view, id);
  std::vector<Address> addresses = options.follow.failover;
  addresses.insert(addresses.begin(), options.source.address);
  std::vector<std::string> reasons;
  for (const Address& address : addresses) {
    const Status outcome = loop.RunUntilDone(
        RefetchSegment(loop.runtime(), options.source.At(address), folder, view, id));
    if (outcome.ok()) {
      PrintLine("fetched " + name + " again");
      return true;
    }
    reasons.push_back(outcome.In(address.ToString()).ToString());
  }
  PrintLine(fmt::format("cannot fetch {} again: {}", name, Join(reasons, "; ")));
  return false;
}

// A file of which nothing is left builds on the one before it, so the store is read anew each time.
Status RefetchLost(Loop& loop, const RelayOptions& options, const StoreFolder& folder) {
  TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
  for (std::size_t i = 1; i < store.view.size(); ++i) {
    const SegmentId id = store.view[i - 1]->id().next();
    if (id == store.view[i]->id() || !Refetch(loop, options, folder, store.view, id)) continue;
    TRY_ASSIGN(store, RecoverStore(folder));
  }
  return Status::Ok();
}

// Opening a store writes its journal, and every index that is missing, anew.
Status RewriteMetadata(Loop& loop, const StoreFolder& folder, const Verification& report) {
  for (const SegmentId id : report.damaged_indexes) TRY(folder.fs().Remove(folder.IndexPath(id)));
  TRY_ASSIGN(const auto store, Store::Open(folder, StoreOptions(), loop, Log()));
  return loop.RunUntilDone(store->Close());
}

// Returns whether the store is sound afterwards.
Result<bool> RepairSource(const RelayOptions& options, const StoreFolder& folder) {
  TRY_ASSIGN(Verification report, VerifyStore(folder));
  if (!report.faults.empty()) {
    Loop loop(1);
    for (const SegmentId id : report.damaged) Refetch(loop, options, folder, report.view, id);
    TRY(RefetchLost(loop, options, folder));
    TRY(RewriteMetadata(loop, folder, report));
    TRY_ASSIGN(report, VerifyStore(folder));
  }
  for (const Status& fault : report.faults) PrintLine(fault.ToString());
  PrintLine(folder.path() + (report.faults.empty() ? " is sound" : " is still damaged"));
  return report.faults.empty();
}

}  // namespace

Status RunRepair(const ConfigArguments& arguments, const std::string& name) {
  TRY_ASSIGN(Config config, LoadConfig(arguments));
  if (arguments.file.empty() && !name.empty()) config.sources.front().relay.name = name;
  std::erase_if(config.sources,
                [&](const auto& source) { return !name.empty() && source.relay.name != name; });
  if (config.sources.empty()) return Status::Invalid("no source is named " + name);

  PosixFileSystem fs;
  TRY(FindSourceFolders(fs, {config.data_dir}));  // Before locking, which would create the folder.
  TRY_ASSIGN(const auto lock, fs.LockFolder(config.data_dir));
  bool all_sound = true;
  for (const SourceConfig& source : config.sources) {
    TRY_ASSIGN(const auto folders, FindSourceFolders(fs, {config.data_dir, source.relay.name}));
    TRY_ASSIGN(const bool is_sound, RepairSource(source.relay, folders.front()));
    all_sound = all_sound && is_sound;
  }
  if (all_sound) return Status::Ok();
  return Status::Corrupt("some damage remains; all before and after it is still served");
}

}  // namespace binrelay
