#include "cli/service/service.h"

#include <algorithm>
#include <filesystem>

#include "cli/monitor/pages.h"
#include "cli/service/access.h"
#include "proxy/upstream/acceptance.h"

namespace binrelay {
namespace {

constexpr Duration kLastUploadTime = std::chrono::seconds(10);

std::size_t DefaultLoops() { return std::clamp(std::thread::hardware_concurrency(), 1U, 4U); }

std::vector<std::string> StoreFlagsOf(const Config& config) {
  std::error_code ignored;
  std::vector<std::string> flags = {"--data-dir",
                                    std::filesystem::absolute(config.data_dir, ignored)};
  if (!config.encryption.keys) return flags;
  flags.insert(flags.end(),
               {"--key-file", std::filesystem::absolute(config.encryption.key_file, ignored)});
  return flags;
}

}  // namespace

Result<std::unique_ptr<Service>> Service::Start(ConfigArguments arguments, Config config) {
  auto service = std::make_unique<Service>(std::move(arguments), std::move(config));
  TRY(service->Open());
  return service;
}

Service::Service(ConfigArguments arguments, Config config)
    : arguments_(std::move(arguments)),
      config_(std::move(config)),
      values_(ValuesOf(config_, fs_)),
      log_(config_.NewLog()),
      limiter_(std::make_shared<ConnectionLimiter>(config_.limits)),
      loops_(config_.loops.value_or(DefaultLoops())),
      retention_(config_.data_dir) {}

// Requests that come early wait for the locks.
Status Service::Open() {
  const std::scoped_lock locks(reload_mutex_, sources_mutex_);
  TRY_ASSIGN(lock_, fs_.LockFolder(config_.data_dir));
  if (auto socket = ControlSocket::ForRelay(config_.data_dir, *this); socket.ok()) {
    socket_ = *std::move(socket);
  } else {
    log_.Warning(socket.status().Then("Send SIGHUP in place of binrelay reload").ToString());
  }
  TRY_ASSIGN(const Policies policies, PoliciesOf(config_));
  for (const SourceConfig& source : config_.sources) {
    TRY_ASSIGN(auto opened, OpenSource(source, config_.sources.size()));
    sources_.push_back(std::move(opened));
  }
  TRY_ASSIGN(http_,
             HttpServer::Start(config_.http, MonitoringPages([this] { return MakeReport(); })));

  RestartAppliers();
  for (const auto& source : sources_) StartSource(*source, policies);
  log_.Info("the status is at http://" + http_->address().ToString() + "/");
  retention_.SetPolicy(config_.retention);
  is_running_ = true;
  return Status::Ok();
}

Result<Service::Policies> Service::PoliciesOf(const Config& config) {
  TRY_ASSIGN(const std::vector<AccessPolicy> list, MakeAccessPolicies(config, limiter_, fs_));
  Policies policies;
  for (std::size_t i = 0; i < list.size(); ++i) policies[config.sources[i].relay.name] = list[i];
  return policies;
}

Result<std::unique_ptr<RunningSource>> Service::OpenSource(const SourceConfig& source,
                                                           std::size_t among) {
  return RunningSource::Open({config_, fs_, loops_, *this}, source,
                             among > 1 ? log_.About(source.relay.name) : log_);
}

// How an applier treats a table depends on which other sources there are, so all begin together.
void Service::RestartAppliers() {
  if (!config_.target) return;
  for (const auto& source : sources_) source->StopApplier();
  migration_ = config_.NewMigration();
  for (const auto& source : sources_) source->StartApplier(*migration_);
}

void Service::StartSource(RunningSource& source, const Policies& policies) {
  log_.Info("listening for replicas on " + source.port().address().ToString());
  source.Start(policies.at(source.name()));
  retention_.Add(source.ForRetention());
}

Status Service::Stop() {
  log_.Info("stopping");
  socket_.reset();
  const Status outcome = StopSources(sources_);
  http_.reset();
  return outcome;
}

Status Service::StopSources(const Sources& sources) {
  for (const auto& source : sources) source->CancelArchiveReads();
  for (const auto& source : sources) source->StopServing();
  for (const auto& source : sources) retention_.Remove(source->relay().mirror());
  Status outcome;
  for (const auto& source : sources) {
    const Status stopped = source->Stop();
    if (outcome.ok()) outcome = stopped;
  }
  const auto deadline = std::chrono::steady_clock::now() + kLastUploadTime;
  for (const auto& source : sources) source->AwaitArchive(deadline);
  return outcome;
}

Result<RunningSource*> Service::Find(const std::string& name) const {
  const auto found = std::ranges::find(sources_, name, &RunningSource::name);
  if (!is_running_ || found == sources_.end())
    return Status::NotFound("the relay has no source named " + name);
  return found->get();
}

Result<std::string> Service::Decide(const std::string& source, Decision decision) {
  const std::shared_lock lock(sources_mutex_);
  TRY_ASSIGN(RunningSource* const running, Find(source));
  if (running->applier() == nullptr)
    return Status::Invalid("the relay has no target configured, so it runs no applier");
  return running->applier()->Decide(std::move(decision));
}

Result<std::string> Service::AcceptHistory(const std::string& source, const StartPoint& start) {
  const std::shared_lock lock(sources_mutex_);
  TRY_ASSIGN(RunningSource* const running, Find(source));
  return AcceptHistoryAt(*running->relay().mirror().view.Get(), running->folder(), start);
}

Status Service::Purge(const std::string& source, SegmentId first_kept) {
  const std::shared_lock lock(sources_mutex_);
  TRY_ASSIGN(RunningSource* const running, Find(source));
  return running->relay().purger().PurgeAllBefore(first_kept);
}

Report Service::MakeReport() const {
  Report report{.lock = std::shared_lock(sources_mutex_),
                .failed_sources = failed_sources_,
                .free_bytes = FreeBytes(config_.data_dir),
                .store_flags = StoreFlagsOf(config_)};
  if (migration_) report.merges = migration_->pending_shards.Get();
  for (const auto& source : sources_) report.sources.push_back(source->MakeReport());
  return report;
}

}  // namespace binrelay
