#include "bench/suite/meters.h"

#include <ctime>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "tests/harness/os/files.h"

namespace binrelay::bench {
namespace {

double StatusMiB(pid_t process, const std::string& field) {
  const std::string status = harness::ReadFile("/proc/" + std::to_string(process) + "/status");
  return std::stod(status.substr(status.find(field) + field.size())) / 1024;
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
