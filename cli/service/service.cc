#include "cli/service/service.h"

#include <algorithm>

#include "cli/service/access.h"
#include "cli/service/status_json.h"

namespace binrelay {
namespace {

// One for the group commit, and one so that nothing else queues behind a sync.
constexpr std::size_t kIngestWorkers = 2;

std::size_t DefaultLoops() { return std::clamp(std::thread::hardware_concurrency(), 1U, 4U); }

}  // namespace

Service::Ingest::Ingest() : thread(kIngestWorkers) {}

Result<std::unique_ptr<Service>> Service::Start(const Config& config, const Log& log) {
  auto service = std::make_unique<Service>();
  TRY_ASSIGN(service->lock_, service->fs_.LockFolder(config.data_dir));
  TRY_ASSIGN(const auto policies, MakeAccessPolicies(config, service->fs_));
  service->serving_.emplace(config.loops.value_or(DefaultLoops()));
  for (std::size_t i = 0; i < config.sources.size(); ++i) {
    const RelayOptions& options = config.sources[i].relay;
    const Log source_log = config.sources.size() > 1 ? log.About(options.name) : log;
    TRY(service->AddSource(options, config.data_dir, policies[i], source_log));
  }
  TRY_ASSIGN(service->http_,
             HttpServer::Start(config.http, [&self = *service] { return self.StatusJson(); }));
  log.Info("the status is at http://" + service->http_->address().ToString() + "/status");

  for (Ingest& ingest : service->ingests_) ingest.thread.Start();
  service->serving_->Start();
  return service;
}

Status Service::AddSource(RelayOptions options, const std::string& data_dir,
                          const AccessPolicy& policy, const Log& log) {
  TRY_ASSIGN(std::unique_ptr<Listener> listener, serving_->Listen(options.listen));
  options.listen = listener->address();
  Ingest& ingest = ingests_.emplace_back();
  const StoreFolder folder(fs_, data_dir + "/" + options.name);
  TRY_ASSIGN(ingest.relay, Relay::Open(options, folder, ingest.thread.loop().runtime(), log));
  serving_->Serve(std::move(listener), ingest.relay->mirror(), policy, log);
  log.Info("listening for replicas on " + options.listen.ToString());
  return Status::Ok();
}

Status Service::Stop() {
  http_.reset();
  serving_.reset();
  Status outcome;
  for (Ingest& ingest : ingests_) {
    ingest.thread.Stop();
    const Status closed = ingest.thread.loop().RunUntilDone(ingest.relay->Close());
    if (outcome.ok()) outcome = closed;
  }
  return outcome;
}

std::string Service::StatusJson() const {
  std::vector<const Mirror*> mirrors;
  mirrors.reserve(ingests_.size());
  for (const Ingest& ingest : ingests_) mirrors.push_back(&ingest.relay->mirror());
  return RenderStatusJson(mirrors);
}

}  // namespace binrelay
