#include <sys/resource.h>

#include <tuple>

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
  TRY_ASSIGN(Config config, LoadConfig(arguments));
  const sigset_t signals = BlockSignals({SIGTERM, SIGINT, SIGHUP});
  RaiseOpenFileLimit();
  TRY_ASSIGN(const std::unique_ptr<Service> service, Service::Start(arguments, std::move(config)));
  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;)
    std::ignore = service->Reload();  // It logs its answer.
  return service->Stop();
}

}  // namespace binrelay
