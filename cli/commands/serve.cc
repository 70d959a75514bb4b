#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <tuple>

#include "cli/commands/commands.h"
#include "cli/config/environment.h"
#include "cli/service/service.h"
#include "cli/signals.h"

namespace binrelay {
namespace {

// The usual soft limit of 1,024 is below the default max_connections. Returns the new limit.
rlim_t RaiseOpenFileLimit() {
  rlimit limit{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

// Clients must not take the descriptors that the stores and the HTTP port need.
void FitConnections(rlim_t open_files, Config& config) {
  const rlim_t reserve = std::min<rlim_t>(open_files / 2, 256 + 32 * config.sources.size());
  std::size_t& most = config.limits.max_connections;
  if (most <= open_files - reserve) return;
  config.NewLog().Warning(fmt::format(
      "the relay takes at most {} client connections, and not max_connections = {}, because the "
      "limit on open files is {}. Raise that limit with ulimit -Hn or LimitNOFILE",
      open_files - reserve, most, open_files));
  most = open_files - reserve;
}

}  // namespace

Status RunServe(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, LoadConfig(arguments));
  for (const std::string& warning : FindMisspeltVariables(arguments.variables))
    config.NewLog().Warning(warning);
  const sigset_t signals = BlockSignals({SIGTERM, SIGINT, SIGHUP});
  FitConnections(RaiseOpenFileLimit(), config);
  TRY_ASSIGN(const std::unique_ptr<Service> service, Service::Start(arguments, std::move(config)));
  for (int received = 0; sigwait(&signals, &received) == 0 && received == SIGHUP;)
    std::ignore = service->Reload();  // It logs its answer.
  return service->Stop();
}

}  // namespace binrelay
