#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "cli/config/config.h"
#include "cli/monitor/http.h"
#include "cli/service/reload_plan.h"
#include "cli/service/running_source.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {

// A running binrelay: its sources, and what they share, which is the serving loops, the migration,
// retention and HTTP.
class Service final : public Control {
 public:
  // Nothing runs unless everything could be opened. `config` is what `arguments` have given.
  static Result<std::unique_ptr<Service>> Start(ConfigArguments arguments, Config config);
  Service(ConfigArguments arguments, Config config);

  // Closes all connections and makes all that was fetched durable, in the archive too if that
  // answers in time.
  Status Stop();

  Result<std::string> Reload() override;
  Result<std::string> Decide(const std::string& source, Decision decision) override;
  Result<std::string> AcceptHistory(const std::string& source, const StartPoint& start) override;
  Status Purge(const std::string& source, SegmentId first_kept) override;

 private:
  using Sources = std::vector<std::unique_ptr<RunningSource>>;
  using Policies = std::map<std::string, AccessPolicy>;  // By source.

  Status Open();
  Result<Policies> PoliciesOf(const Config& config);
  Result<std::unique_ptr<RunningSource>> OpenSource(const SourceConfig& source, std::size_t among);
  // The caller holds `sources_mutex_` for these three.
  void RestartAppliers();
  void StartSource(RunningSource& source, const Policies& policies);
  Result<RunningSource*> Find(const std::string& name) const;
  Status StopSources(const Sources& sources);
  Report MakeReport() const;

  // These are in service_reload.cc.
  Result<std::vector<SettingChange>> TakeOverConfig(std::vector<std::string>& failures);
  void ChangeSources(const Config& wanted, const Policies& policies,
                     std::vector<SettingChange>& changes, std::vector<std::string>& failures);
  Status RemoveSource(const std::string& name);

  const ConfigArguments arguments_;
  PosixFileSystem fs_;

  std::mutex reload_mutex_;  // For these two, which say what it runs with.
  Config config_;
  SettingValues values_;

  const Log log_;
  std::unique_ptr<File> lock_;
  std::shared_ptr<ConnectionLimiter> limiter_;
  ServingLoops loops_;

  // For these three, and each source's applier. Only a reload changes them.
  mutable std::shared_mutex sources_mutex_;
  std::unique_ptr<Migration> migration_;  // Null without a target.
  Sources sources_;
  std::map<std::string, Status> failed_sources_;

  bool is_running_ = false;  // Set under both mutexes.

  RetentionWorker retention_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<ControlSocket> socket_;
};

}  // namespace binrelay
