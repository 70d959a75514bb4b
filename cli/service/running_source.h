#pragma once

#include <memory>

#include "apply/sync/applier.h"
#include "cli/config/config.h"
#include "cli/monitor/report.h"
#include "cli/service/activity_worker.h"
#include "cli/service/control_socket.h"
#include "cli/service/schema_worker.h"
#include "cli/service/serving_port.h"

namespace binrelay {

// All that runs for one source: its follower, its port, its schema history, and perhaps an archiver
// and an applier.
class RunningSource {
 public:
  // What the sources of a process share. It must outlive them.
  struct Context {
    const Config& config;
    FileSystem& fs;
    ServingLoops& loops;
    Control& control;
  };

  // It neither fetches nor serves until Start().
  static Result<std::unique_ptr<RunningSource>> Open(const Context& context,
                                                     const SourceConfig& source, Log log);
  RunningSource(const Context& context, SourceConfig source, StoreFolder folder, Log log);

  void Start(const AccessPolicy& policy);

  // To end it, call these in order. Retention must let go of it before Stop().
  void CancelArchiveReads();
  void StopServing();
  // Makes all that was fetched durable, and has the rest archived.
  Status Stop();
  void AwaitArchive(std::chrono::steady_clock::time_point deadline);

  // The files that the applier needs stay from the one call to the other.
  void StopApplier();
  void StartApplier(Migration& migration);

  const std::string& name() const { return source_.relay.name; }
  const StoreFolder& folder() const { return folder_; }
  Relay& relay() { return *relay_; }
  ServingPort& port() { return *port_; }
  Applier* applier() { return applier_.get(); }  // Null without a target.
  RetentionWorker::Source ForRetention();
  SourceReport MakeReport() const;

 private:
  Status OpenRelay();
  Status StartWorkers(const StoreFolder& bare);

  const Context context_;
  const SourceConfig source_;
  const StoreFolder folder_;
  const Log log_;

  LoopThread thread_;
  std::unique_ptr<Relay> relay_;
  Published<RetentionStatus> retention_;
  std::unique_ptr<ArchiveWorker> archiver_;  // Null without an archive.
  std::unique_ptr<SchemaWorker> schemas_;
  std::unique_ptr<ActivityWorker> activity_;
  std::optional<Holds::Hold> for_next_applier_;
  std::unique_ptr<Applier> applier_;
  std::unique_ptr<ControlSocket> applier_socket_;
  std::unique_ptr<ServingPort> port_;
};

}  // namespace binrelay
