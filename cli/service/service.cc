#include "cli/service/service.h"

#include <algorithm>

#include "cli/service/access.h"
#include "cli/service/status_json.h"

namespace binrelay {
namespace {

// One for the group commit, and one so that nothing else queues behind a sync.
constexpr std::size_t kIngestWorkers = 2;

std::size_t DefaultLoops() { return std::clamp(std::thread::hardware_concurrency(), 1U, 4U); }

Feed FeedOf(Mirror& mirror) {
  const auto position = [&mirror] { return mirror.link.Get()->first_end; };
  const auto variable = [&mirror](std::string_view name) {
    const auto profile = mirror.profile.Get();
    return std::string(profile == nullptr ? "" : profile->Get(name));
  };
  return {mirror.reader, mirror.view, mirror.changed, position, variable};
}

// If the data folder was lost, the configured start may lie after what the target still needs.
Result<StartPoint> StartOfStore(const StoreFolder& folder, const ApplierOptions& applier) {
  const Result<std::vector<SegmentId>> stored = folder.ListSegments();
  if (applier.start.kind == StartPoint::Kind::kEarliest || (stored.ok() && !stored->empty())) {
    return applier.start;
  }
  const Result<bool> has_checkpoint = HasCheckpoint(applier);
  TRY(has_checkpoint.status().In("the first start must ask the target for its checkpoint"));
  return *has_checkpoint ? StartPoint() : applier.start;
}

}  // namespace

Service::Ingest::Ingest() : thread(kIngestWorkers) {}

Result<std::unique_ptr<Service>> Service::Start(const Config& config, const Log& log) {
  auto service = std::make_unique<Service>();
  TRY_ASSIGN(service->lock_, service->fs_.LockFolder(config.data_dir));
  TRY_ASSIGN(const auto policies, MakeAccessPolicies(config, service->fs_));
  if (config.target) service->migration_ = config.NewMigration();
  service->serving_.emplace(config.loops.value_or(DefaultLoops()));
  for (std::size_t i = 0; i < config.sources.size(); ++i) {
    const SourceConfig& source = config.sources[i];
    const Log source_log = config.sources.size() > 1 ? log.About(source.relay.name) : log;
    TRY(service->AddSource(config, source, policies[i], source_log));
  }
  TRY_ASSIGN(service->http_,
             HttpServer::Start(config.http, [&self = *service] { return self.StatusJson(); }));
  log.Info("the status is at http://" + service->http_->address().ToString() + "/status");

  for (Ingest& ingest : service->ingests_) ingest.thread.Start();
  service->serving_->Start();
  return service;
}

Status Service::AddSource(const Config& config, const SourceConfig& source,
                          const AccessPolicy& policy, const Log& log) {
  RelayOptions options = source.relay;
  const StoreFolder folder(fs_, config.data_dir + "/" + options.name);
  TRY_ASSIGN(std::unique_ptr<Listener> listener, serving_->Listen(options.listen));
  options.listen = listener->address();
  if (config.target) {
    TRY_ASSIGN(options.follow.start, StartOfStore(folder, config.ApplierOptionsFor(source)));
  }
  Ingest& ingest = ingests_.emplace_back();
  TRY_ASSIGN(ingest.relay, Relay::Open(options, folder, ingest.thread.loop().runtime(), log));
  Mirror& mirror = ingest.relay->mirror();
  serving_->Serve(std::move(listener), mirror, policy, log);
  log.Info("listening for replicas on " + options.listen.ToString());
  if (!config.target) return Status::Ok();

  ingest.applier = std::make_unique<Applier>(config.ApplierOptionsFor(source), FeedOf(mirror),
                                             *migration_, log.About("applier"));
  TRY_ASSIGN(ingest.control, ControlServer::Start(folder.path(), *ingest.applier));
  return Status::Ok();
}

Status Service::Stop() {
  serving_.reset();
  Status outcome;
  for (Ingest& ingest : ingests_) {
    ingest.control.reset();
    ingest.thread.Stop();
    const Status closed = ingest.thread.loop().RunUntilDone(ingest.relay->Close());
    if (outcome.ok()) outcome = closed;
  }
  http_.reset();  // Last, since a slow client can hold it up.
  return outcome;
}

std::string Service::StatusJson() const {
  std::vector<RunningSource> sources;
  sources.reserve(ingests_.size());
  for (const Ingest& ingest : ingests_)
    sources.push_back({ingest.relay->mirror(), ingest.applier.get()});
  return RenderStatusJson(sources,
                          migration_ ? migration_->board.pending() : MergeBoard::Pending());
}

}  // namespace binrelay
