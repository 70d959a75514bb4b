#include "bench/suite/meters.h"

#include <sys/resource.h>

#include <ctime>
#include <filesystem>
#include <stdexcept>
#include <thread>
#include <utility>

#include "tests/harness/os/files.h"

namespace binrelay::bench {
namespace {

double StatusMiB(pid_t process, const std::string& field) {
  const std::string status = harness::ReadFile("/proc/" + std::to_string(process) + "/status");
  return std::stod(status.substr(status.find(field) + field.size())) / 1024;
}

double CpuSecondsOfEndedChildren() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

}  // namespace

void PollUntil(const std::string& what, const std::function<bool()>& done) {
  constexpr double kPatienceSeconds = 3600;
  for (const auto start = Clock::now(); !done();) {
    const double waited = SecondsSince(start);
    Require(waited < kPatienceSeconds, what);
    // Asking takes CPU from what is measured, so it is done as rarely as a 1% error allows.
    std::this_thread::sleep_for(std::chrono::duration<double>(std::max(0.003, waited / 100)));
  }
}

double CpuSeconds(pid_t process) {
  clockid_t clock{};
  timespec used{};
  Require(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0,
          "a process's CPU time can be read");
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

double ResidentMiB(pid_t process) { return StatusMiB(process, "VmRSS:"); }
double PeakResidentMiB(pid_t process) { return StatusMiB(process, "VmHWM:"); }

ProgramCost CostOf(const harness::Command& command) {
  const double cpu_before = CpuSecondsOfEndedChildren();
  const auto start = Clock::now();
  harness::Process process(command);
  PollUntil(command.arguments.front() + " ends", [&] { return !process.IsRunning(); });
  const double seconds = SecondsSince(start);
  Require(process.Wait() == 0, command.arguments.front() + " succeeds: " + process.Err());
  return {seconds, CpuSecondsOfEndedChildren() - cpu_before, process.Out()};
}

harness::Command Pipeline(const std::string& line, const harness::Arguments& arguments) {
  return {harness::Concat({"bash", "-o", "pipefail", "-c", line, "bash"}, arguments)};
}

double CpuSecondsOnceIdle(pid_t process) {
  for (double before = CpuSeconds(process);;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    const double now = CpuSeconds(process);
    if (now - std::exchange(before, now) < 0.02) return now;
  }
}

double FolderBytes(const std::string& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return static_cast<double>(bytes);
}

void Require(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error("it is not so that " + what);
}

}  // namespace binrelay::bench
