// What a crash leaves in the log, and the names of the threads.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <string>

#include "tests/harness/os/process.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;

// The thread ids by name, once the relay's threads have named themselves.
std::multimap<std::string, pid_t> AwaitNamedThreads(pid_t process) {
  std::multimap<std::string, pid_t> threads;
  WaitUntil("only the main thread has the program's name", [&] {
    threads.clear();
    for (const auto& task :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process))) {
      const std::string line = ReadFile(task.path() / "comm");
      threads.emplace(line.substr(0, line.find('\n')), std::stoi(task.path().filename()));
    }
    return threads.count("binrelay") == 1 && threads.contains("serve-0");
  });
  return threads;
}

TEST(CrashTraceTest, EveryThreadHasAName) {
  const Port nowhere;
  Relay relay(Endpoint{.port = nowhere.number()});
  const auto threads = AwaitNamedThreads(relay.process().pid());
  for (const char* name :
       {"follow-default", "io-worker", "read-worker", "retention", "http", "resolver"}) {
    EXPECT_TRUE(threads.contains(name)) << name;
  }
}

TEST(CrashTraceTest, AFatalSignalPrintsItsThreadsStackAndStillEndsTheProcess) {
  for (const auto& [signal, name] : {std::pair{SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"}}) {
    const Port nowhere;
    const TempDir dir;
    Process relay(
        {.arguments = {RelayProgram(), "serve", "--source",
                       Endpoint{.port = nowhere.number()}.Url(), "--data-dir", dir / "data",
                       "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}});
    const rlimit no_core{};
    ASSERT_EQ(prlimit(relay.pid(), RLIMIT_CORE, &no_core, nullptr), 0);
    ASSERT_EQ(tgkill(relay.pid(), AwaitNamedThreads(relay.pid()).find("retention")->second, signal),
              0);
    EXPECT_EQ(relay.Wait(), 128 + signal);
    EXPECT_THAT(relay.Err(),
                HasSubstr(fmt::format("crashed with {} in the thread retention", name)));
    EXPECT_THAT(relay.Err(),
                testing::ContainsRegex("Run[^\n]* at [^\n]*retention_worker.cc:[0-9]+"));
  }
}

}  // namespace
}  // namespace binrelay::harness
