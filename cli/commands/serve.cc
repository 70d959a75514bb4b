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
  const sigset_t signals = BlockSignals({SIGTERM, SIGINT, SIGHUP});
  RaiseOpenFileLimit();
  const Log log = config.NewLog();
  TRY_ASSIGN(const std::unique_ptr<Service> service, Service::Start(config, log));

  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;) {
    const Result<Config> newer = LoadConfig(arguments);
    const Status reloaded = newer.ok() ? service->Reload(*newer) : newer.status();
    // An answer to an operator is no repeat, so it gets a log that has not seen it.
    if (reloaded.ok()) {
      config.NewLog().Info(
          "reloaded accounts, certificates and retention; the rest needs a restart");
    } else {
      config.NewLog().Error("nothing was reloaded: " + reloaded.ToString());
    }
  }
  log.Info("stopping");
  return service->Stop();
}

}  // namespace binrelay
