#include "cli/service/service.h"

#include <algorithm>

#include <filesystem>
#include "apply/migrate/copy/table_copier.h"
#include "cli/monitor/pages.h"
#include "cli/service/access.h"
#include "relaystore/archive/archive.h"

namespace binrelay {
namespace {

// One for the group commit, and one so that nothing else queues behind a sync.
constexpr std::size_t kIngestWorkers = 2;
constexpr Duration kLastUploadTime = std::chrono::seconds(10);

std::size_t DefaultLoops() { return std::clamp(std::thread::hardware_concurrency(), 1U, 4U); }

Feed FeedOf(Mirror& mirror) {
  const auto position = [&mirror] { return mirror.link.Get()->first_end; };
  const auto variable = [&mirror](std::string_view name) {
    const auto profile = mirror.profile.Get();
    return std::string(profile == nullptr ? "" : profile->Get(name));
  };
  const auto address = [&mirror] { return mirror.link.Get()->address; };
  return {mirror.reader, mirror.view, mirror.changed, mirror.holds, position, variable, address};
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

Service::Ingest::Ingest() : thread(kIngestWorkers) {}

Result<std::unique_ptr<Service>> Service::Start(const Config& config, const Log& log) {
  auto service = std::make_unique<Service>();
  service->config_ = config;
  service->limiter_ = std::make_shared<ConnectionLimiter>(config.limits);
  TRY_ASSIGN(service->lock_, service->fs_.LockFolder(config.data_dir));
  TRY_ASSIGN(const auto policies, MakeAccessPolicies(config, service->limiter_, service->fs_));
  if (config.target) service->migration_ = config.NewMigration();
  service->serving_.emplace(config.loops.value_or(DefaultLoops()));
  std::vector<RetentionWorker::Source> retained;
  for (std::size_t i = 0; i < config.sources.size(); ++i) {
    const SourceConfig& source = config.sources[i];
    const Log source_log = config.sources.size() > 1 ? log.About(source.relay.name) : log;
    TRY(service->AddSource(source, policies[i], source_log));
    const Ingest& ingest = service->ingests_.back();
    retained.push_back(
        {ingest.relay->mirror(), ingest.relay->purger(), ingest.archiver.get(), source_log});
  }
  service->retention_.emplace(config.data_dir, std::move(retained));
  const HttpPages pages = MonitoringPages([&self = *service] { return self.MakeReport(); });
  TRY_ASSIGN(service->http_, HttpServer::Start(config.http, pages));

  for (const Ingest& ingest : service->ingests_) {
    log.Info("listening for replicas on " + ingest.relay->info().listen.ToString());
  }
  log.Info("the status is at http://" + service->http_->address().ToString() + "/");
  for (Ingest& ingest : service->ingests_) {
    ingest.thread.Start("follow-" + ingest.relay->info().name);
  }
  service->serving_->Start();
  service->retention_->SetPolicy(config.retention);
  return service;
}

Status Service::Reload(const Config& newer) {
  Config config = config_;
  config.accounts = newer.accounts;
  config.tls = newer.tls;
  TRY(CheckDefaultAccounts(config));
  TRY_ASSIGN(const auto policies, MakeAccessPolicies(config, limiter_, fs_));
  serving_->SetPolicies(policies);
  retention_->SetPolicy(newer.retention);
  return Status::Ok();
}

Status Service::AddSource(const SourceConfig& source, const AccessPolicy& policy, const Log& log) {
  const Config& config = config_;
  RelayOptions options = source.relay;
  const StoreFolder bare(fs_, config.data_dir + "/" + options.name);
  TRY_ASSIGN(const StoreFolder folder, StartStoreFolder(bare, config.storage(), log));
  TRY_ASSIGN(std::unique_ptr<Listener> listener, serving_->Listen(options.listen));
  options.listen = listener->address();
  if (config.target) {
    TRY_ASSIGN(options.follow.start, StartOfStore(folder, config.ApplierOptionsFor(source)));
  }
  Ingest& ingest = ingests_.emplace_back();
  TRY_ASSIGN(ingest.relay, Relay::Open(options, folder, ingest.thread.loop().runtime(), log));
  serving_->Serve(std::move(listener), ingest.relay->parts(), policy, log);
  if (folder.archive() != nullptr) {
    // With a bucket of its own, it can go on when the readers' requests are cancelled.
    TRY_ASSIGN(const StoreFolder own, OpenStoreFolder(bare, config.storage()));
    ingest.archive = folder.archive();
    ingest.archiver = std::make_unique<ArchiveWorker>(own, ingest.relay->parts(),
                                                      config.archive.policy, log.About("archive"));
  }
  ingest.schemas = std::make_unique<SchemaWorker>(folder, ingest.relay->mirror(), options.source,
                                                  config.retention.min_free_bytes.value_or(0),
                                                  log.About("schema history"));
  ingest.activity = std::make_unique<ActivityWorker>(folder, ingest.relay->mirror());
  ingest.relay->mirror().holds.HonourReadersOf(folder);
  ingest.relay->purger().BeforeEachPurge(
      [&schemas = *ingest.schemas](SegmentId first_kept) { schemas.AwaitFile(first_kept); });
  if (!config.target) return Status::Ok();

  ingest.applier =
      std::make_unique<Applier>(config.ApplierOptionsFor(source), FeedOf(ingest.relay->mirror()),
                                *migration_, TableCopier::NewFactory(), log.About("applier"));
  TRY_ASSIGN(ingest.control, ControlServer::Start(folder.path(), *ingest.applier));
  return Status::Ok();
}

Status Service::Stop() {
  for (const Ingest& ingest : ingests_) {
    if (ingest.archive) ingest.archive->bucket().Cancel();
  }
  serving_.reset();
  retention_->Stop();
  Status outcome;
  for (Ingest& ingest : ingests_) {
    ingest.control.reset();
    ingest.thread.Stop();
    const Status closed = ingest.thread.loop().RunUntilDone(ingest.relay->Close());
    if (outcome.ok()) outcome = closed;
    ingest.schemas
        ->Stop();  // These two come before the last upload, which takes their files along.
    ingest.activity->Stop();
    if (ingest.archiver) ingest.archiver->BeginFinish();
  }
  const auto deadline = std::chrono::steady_clock::now() + kLastUploadTime;
  for (const Ingest& ingest : ingests_) {
    if (ingest.archiver) ingest.archiver->AwaitFinish(deadline);
  }
  http_.reset();  // Last, since a slow client can hold it up.
  return outcome;
}

Report Service::MakeReport() const {
  Report report{.merges = migration_ ? migration_->pending_shards.Get() : PendingShards::Tables(),
                .free_bytes = FreeBytes(config_.data_dir),
                .store_flags = StoreFlagsOf(config_)};
  for (std::size_t i = 0; i < ingests_.size(); ++i) {
    const Ingest& ingest = ingests_[i];
    report.sources.emplace_back(ingest.relay->parts(),
                                ingest.applier ? ingest.applier->status() : nullptr,
                                retention_->StatusOf(i));
    report.sources.back().activity = ingest.activity->activity();
    if (ingest.archiver) report.sources.back().archive = ingest.archiver->status();
  }
  return report;
}

}  // namespace binrelay
