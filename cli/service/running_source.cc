#include "cli/service/running_source.h"

#include "apply/migrate/copy/table_copier.h"
#include "relaystore/archive/archive.h"

namespace binrelay {
namespace {

// One for the group commit, and one so that nothing else queues behind a sync.
constexpr std::size_t kIngestWorkers = 2;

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
  TRY(has_checkpoint.status().In(
      "cannot look for a checkpoint on the target, which the relay must do on its first start"));
  return *has_checkpoint ? StartPoint() : applier.start;
}

}  // namespace

Result<std::unique_ptr<RunningSource>> RunningSource::Open(const Context& context,
                                                           const SourceConfig& source, Log log) {
  const Config& config = context.config;
  // First, so that a port in use leaves no folder behind.
  TRY_ASSIGN(auto port, ServingPort::Open(context.loops, source.relay.listen));
  const StoreFolder bare(context.fs, config.data_dir + "/" + source.relay.name);
  TRY_ASSIGN(StoreFolder folder, StartStoreFolder(bare, config.storage(), log));
  auto running =
      std::make_unique<RunningSource>(context, source, std::move(folder), std::move(log));
  running->port_ = std::move(port);
  TRY(running->OpenRelay());
  TRY(running->StartWorkers(bare));
  if (config.target) {
    TRY_ASSIGN(running->applier_socket_,
               ControlSocket::ForApplier(bare.path(), running->name(), context.control));
  }
  return running;
}

RunningSource::RunningSource(const Context& context, SourceConfig source, StoreFolder folder,
                             Log log)
    : context_(context),
      source_(std::move(source)),
      folder_(std::move(folder)),
      log_(std::move(log)),
      thread_(kIngestWorkers) {
  retention_.Set(std::make_shared<const RetentionStatus>());
}

Status RunningSource::OpenRelay() {
  RelayOptions options = source_.relay;
  options.listen = port_->address();
  if (context_.config.target) {
    TRY_ASSIGN(options.follow.start,
               StartOfStore(folder_, context_.config.ApplierOptionsFor(source_)));
  }
  TRY_ASSIGN(relay_, Relay::Open(options, folder_, thread_.loop().runtime(), log_));
  return Status::Ok();
}

Status RunningSource::StartWorkers(const StoreFolder& bare) {
  const Config& config = context_.config;
  Mirror& mirror = relay_->mirror();
  if (folder_.archive() != nullptr) {
    // With a bucket of its own, it can go on when the readers' requests are cancelled.
    TRY_ASSIGN(const StoreFolder own, OpenStoreFolder(bare, config.storage()));
    archiver_ = std::make_unique<ArchiveWorker>(own, *folder_.archive(), *relay_,
                                                config.archive.policy, log_.About("archive"));
  }
  schemas_ = std::make_unique<SchemaWorker>(folder_, mirror, source_.relay.source,
                                            config.retention.min_free_bytes.value_or(0),
                                            log_.About("schema history"));
  activity_ = std::make_unique<ActivityWorker>(folder_, mirror);
  mirror.holds.HonourReadersOf(folder_);
  relay_->purger().BeforeEachPurge(
      [this](SegmentId first_kept) { schemas_->AwaitFile(first_kept); });
  return Status::Ok();
}

void RunningSource::Start(const AccessPolicy& policy) {
  thread_.Start("follow-" + name());
  RelayParts parts = relay_->parts();
  parts.purge = [this](SegmentId first_kept) { return context_.control.Purge(name(), first_kept); };
  port_->Serve(parts, policy, log_);
}

void RunningSource::CancelArchiveReads() {
  if (folder_.archive() != nullptr) folder_.archive()->bucket().Cancel();
}

void RunningSource::StopServing() {
  applier_socket_.reset();
  port_.reset();
}

Status RunningSource::Stop() {
  thread_.Stop();
  const Status closed = thread_.loop().RunUntilDone(relay_->Close());
  // These two come before the last upload, which takes their files along.
  schemas_->Stop();
  activity_->Stop();
  if (archiver_) archiver_->BeginFinish();
  return closed;
}

void RunningSource::AwaitArchive(std::chrono::steady_clock::time_point deadline) {
  if (archiver_) archiver_->AwaitFinish(deadline);
}

void RunningSource::StopApplier() {
  if (applier_ == nullptr) return;
  for_next_applier_.emplace(relay_->mirror().holds, "the applier");
  applier_.reset();
}

void RunningSource::StartApplier(Migration& migration) {
  applier_ = std::make_unique<Applier>(context_.config.ApplierOptionsFor(source_),
                                       FeedOf(relay_->mirror()), migration,
                                       TableCopier::NewFactory(), log_.About("applier"));
  for_next_applier_.reset();
}

RetentionWorker::Source RunningSource::ForRetention() {
  return {relay_->mirror(), relay_->purger(), archiver_.get(), retention_, log_};
}

SourceReport RunningSource::MakeReport() const {
  SourceReport report(relay_->parts(), applier_ ? applier_->status() : nullptr, *retention_.Get());
  report.activity = activity_->activity();
  if (archiver_) report.archive = archiver_->status();
  return report;
}

}  // namespace binrelay
