#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/harness/os/process.h"

namespace binrelay::harness {

// A server process that can be stopped and started again. If the test has failed by the time this
// object goes, it prints the end of the log.
class Daemon {
 public:
  explicit Daemon(std::string name) : name_(std::move(name)) {}
  ~Daemon();

  // Starts `command` and waits until it is `ready`.
  void Start(const Command& command, const std::function<bool()>& ready);
  // Sends `signal` and returns the exit status.
  int End(int signal);
  // True from Start() to End(), also if the process has died in between.
  bool started() const { return process_.has_value(); }
  Process& process() { return process_.value(); }

  // As WaitUntil(), but throws at once if the process is not running.
  void WaitWhileRunning(const std::string& what, const std::function<bool()>& done);

  // The standard error of every run so far.
  std::string Log() const;

 private:
  std::string name_;
  std::string earlier_log_;
  std::optional<Process> process_;
};

}  // namespace binrelay::harness
