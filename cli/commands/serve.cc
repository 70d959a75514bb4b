#include <sys/resource.h>

#include "cli/commands/commands.h"
#include "cli/service/service.h"
#include "cli/signals.h"

namespace binrelay {
namespace {

// The usual soft limit of 1,024 is below the default max_connections.
void RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Status RunServe(const ConfigArguments& arguments) {
  TRY_ASSIGN(const Config config, LoadConfig(arguments));
  const sigset_t stop_signals = BlockStopSignals();
  RaiseOpenFileLimit();

  const Log log = Log::ToStderr(config.log_level);
  TRY_ASSIGN(const std::unique_ptr<Service> service, Service::Start(config, log));
  int received = 0;
  sigwait(&stop_signals, &received);
  log.Info("stopping");
  return service->Stop();
}

}  // namespace binrelay
