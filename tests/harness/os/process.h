#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/harness/os/descriptor.h"

namespace binrelay::harness {

using Arguments = std::vector<std::string>;

Arguments Concat(Arguments first, const Arguments& second);

struct Command {
  Arguments arguments;    // The first is the program: a path, or a name on the PATH.
  Arguments environment;  // NAME=VALUE, in addition to the test's own.
  std::string input;
};

// A child process with captured output. It is killed when this object goes, and also when the
// thread that started it ends, so that a crashed test leaves nothing running.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool IsRunning();
  // Does nothing once the process has ended.
  void Signal(int signal);
  // Returns the exit status, or 128 plus the signal that ended the process.
  int Wait();

  // What it has written so far.
  std::string Out() const;
  std::string Err() const;

 private:
  std::string name_;
  Descriptor out_;
  Descriptor err_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs `command` to its end.
Outcome RunCommand(const Command& command);

// Returns the standard output of a command that must have succeeded.
std::string CheckedOutput(Outcome outcome);

}  // namespace binrelay::harness
