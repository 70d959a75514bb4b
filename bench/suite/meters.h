#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include "tests/harness/os/process.h"

namespace binrelay::bench {

using Clock = std::chrono::steady_clock;

inline double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Returns within a few milliseconds of `done` coming true. Throws, naming `what`, if it never does.
void PollUntil(const std::string& what, const std::function<bool()>& done);

// Of all the process's threads, in user space and in the kernel.
double CpuSeconds(pid_t process);
double ResidentMiB(pid_t process);
double PeakResidentMiB(pid_t process);

struct ProgramCost {
  double seconds = 0;
  double cpu_seconds = 0;  // With that of its children.
  std::string out;
};

// Runs a program, which must succeed.
ProgramCost CostOf(const harness::Command& command);
// A line for bash, in which the programs and their arguments are "$@".
harness::Command Pipeline(const std::string& line, const harness::Arguments& arguments);

// The relay's threads that index and count wake once a second. This waits until they have done.
double CpuSecondsOnceIdle(pid_t process);

// Of all files under it.
double FolderBytes(const std::string& folder);

// A wrong result makes a figure worthless, so it ends the run.
void Require(bool is_right, const std::string& what);

}  // namespace binrelay::bench
