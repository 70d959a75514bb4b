#pragma once

#include <array>
#include <map>
#include <shared_mutex>
#include <string_view>

#include "apply/history/activity/activity.h"
#include "apply/sync/merge/pending_shards.h"
#include "apply/sync/options.h"
#include "cli/service/retention_worker.h"
#include "proxy/relay_parts.h"

namespace binrelay {

// In the order of their enums.
inline constexpr auto kSourceStateNames =
    std::to_array<std::string_view>({"connecting", "following", "stopped"});
inline constexpr auto kApplierStateNames =
    std::to_array<std::string_view>({"connecting", "applying", "stopped", "paused", "finished"});
inline constexpr auto kCopyPhaseNames = std::to_array<std::string_view>(
    {"waiting", "defining", "copying", "catching_up", "moving", "indexing"});

// One source at one moment, from which the status, the metrics and the readiness are all made.
struct SourceReport {
  SourceReport(const RelayParts& relay, std::shared_ptr<const ApplierStatus> its_applier,
               RetentionStatus its_retention);

  // How far each is behind the source. Nothing if that is not known.
  std::optional<Duration> Lag() const { return link->LagAt(now); }
  std::optional<Duration> LagOf(const ClientInfo& replica) const;
  std::optional<Duration> ApplierLag() const;
  // How far the archive is behind the store.
  Duration ArchiveLag() const { return std::max(Duration(0), now - archive->complete_at); }
  // Where the history that can be recovered begins. The store must not be empty.
  WallTime OldestTime() const { return BeginningTime(*(*view)[0]); }

  std::string_view StateName() const;
  std::string_view ApplierStateName() const;
  std::string_view CopyPhaseName() const;

  const RelayInfo& info;
  const Mirror& mirror;
  const Meters& meters;
  WallTime now = WallClockNow();
  std::shared_ptr<const Link> link = mirror.link.Get();
  std::shared_ptr<const StoreView> view = mirror.view.Get();
  std::vector<ClientInfo> replicas;
  std::vector<GoneReplica> gone_replicas;
  std::shared_ptr<const ApplierStatus> applier;  // Null without a target.
  RetentionStatus retention;
  std::optional<ArchiveStatus> archive;
  std::shared_ptr<const Activity> activity;
};

struct Report {
  std::shared_lock<std::shared_mutex> lock;  // Keeps a reload from removing the sources.
  std::vector<SourceReport> sources;
  std::map<std::string, Status> failed_sources;  // Those that the last reload could not start.
  PendingShards::Tables merges;
  std::optional<std::uint64_t> free_bytes;
  std::vector<std::string> store_flags;  // With which a command reads this relay's data folder.

  // A line for each source that is not followed, and each applier that has an error.
  std::string Unreadiness() const;
};

}  // namespace binrelay
