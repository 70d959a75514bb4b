#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "apply/sync/applier.h"
#include "cli/config/config.h"
#include "cli/monitor/http.h"
#include "cli/monitor/report.h"
#include "cli/service/activity_worker.h"
#include "cli/service/control.h"
#include "cli/service/schema_worker.h"
#include "cli/service/serving_loops.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

// A running binrelay: a loop, a schema history and perhaps an archiver and an applier for each
// source, the loops that serve, retention and HTTP.
class Service {
 public:
  // Nothing runs unless everything could be opened.
  static Result<std::unique_ptr<Service>> Start(const Config& config, const Log& log);

  // Takes the accounts, the listeners' certificates and the retention policy, or on error none.
  Status Reload(const Config& newer);

  // Closes all connections and makes all that was fetched durable, in the archive too if that
  // answers in time.
  Status Stop();

 private:
  struct Ingest {
    Ingest();
    LoopThread thread;
    std::unique_ptr<Relay> relay;
    std::shared_ptr<Archive> archive;  // These two are null without one.
    std::unique_ptr<ArchiveWorker> archiver;
    std::unique_ptr<SchemaWorker> schemas;
    std::unique_ptr<ActivityWorker> activity;
    std::unique_ptr<Applier> applier;
    std::unique_ptr<ControlServer> control;
  };

  Status AddSource(const SourceConfig& source, const AccessPolicy& policy, const Log& log);
  Report MakeReport() const;

  Config config_;  // As at the start.
  std::shared_ptr<ConnectionLimiter> limiter_;
  PosixFileSystem fs_;
  std::unique_ptr<File> lock_;
  std::unique_ptr<Migration> migration_;  // Null without a target.
  std::deque<Ingest> ingests_;
  std::optional<RetentionWorker> retention_;
  std::optional<ServingLoops> serving_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace binrelay
