#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "apply/applier.h"
#include "cli/config/config.h"
#include "cli/service/control.h"
#include "cli/service/http.h"
#include "cli/service/serving_loops.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

// A running binrelay: a loop and perhaps an applier for each source, the loops that serve, and the
// HTTP status.
class Service {
 public:
  // Nothing runs unless everything could be opened.
  static Result<std::unique_ptr<Service>> Start(const Config& config, const Log& log);

  // Closes all connections and makes all that was fetched durable.
  Status Stop();

 private:
  struct Ingest {
    Ingest();
    LoopThread thread;
    std::unique_ptr<Relay> relay;
    std::unique_ptr<Applier> applier;
    std::unique_ptr<ControlServer> control;
  };

  Status AddSource(const Config& config, const SourceConfig& source, const AccessPolicy& policy,
                   const Log& log);
  std::string StatusJson() const;

  PosixFileSystem fs_;
  std::unique_ptr<File> lock_;
  std::unique_ptr<Migration> migration_;  // Null without a target.
  std::deque<Ingest> ingests_;
  std::optional<ServingLoops> serving_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace binrelay
