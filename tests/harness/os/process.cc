#include "tests/harness/os/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <stdexcept>

#include "tests/harness/os/files.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

// Unlike a pipe, a file in memory never blocks the child while nobody reads it.
Descriptor MemoryFile() {
  Descriptor fd(memfd_create("captured", MFD_CLOEXEC), "memfd_create");
  if (fcntl(fd.get(), F_SETFL, O_APPEND) != 0) ThrowErrno("fcntl");
  return fd;
}

// Opening this path gives a separate offset, which leaves the child's alone.
std::string PathOf(const Descriptor& fd) { return "/proc/self/fd/" + std::to_string(fd.get()); }

std::vector<char*> Pointers(Arguments& strings) {
  std::vector<char*> pointers;
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Arguments Concat(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Command& command)
    : name_(command.arguments.at(0)), out_(MemoryFile()), err_(MemoryFile()) {
  const Descriptor in = MemoryFile();
  WriteFile(PathOf(in), command.input);
  // env(1) replaces itself with the program, and says so if there is none.
  Arguments arguments = Concat(Concat({"/usr/bin/env"}, command.environment), command.arguments);
  const std::vector<char*> argv = Pointers(arguments);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) ThrowErrno("fork");
  if (pid_ > 0) return;

  // Other threads may hold locks, so the child makes only system calls.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
      signal(SIGPIPE, SIG_DFL) != SIG_ERR && dup2(in.get(), STDIN_FILENO) >= 0 &&
      dup2(out_.get(), STDOUT_FILENO) >= 0 && dup2(err_.get(), STDERR_FILENO) >= 0) {
    execv(argv[0], argv.data());
  }
  _exit(127);
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::IsRunning() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::Signal(int signal) {
  if (IsRunning()) kill(pid_, signal);
}

int Process::Wait() {
  WaitUntil(name_ + " exits", [this] { return !IsRunning(); });
  return *status_;
}

std::string Process::Out() const { return ReadFile(PathOf(out_)); }

std::string Process::Err() const { return ReadFile(PathOf(err_)); }

Outcome RunCommand(const Command& command) {
  Process process(command);
  const int status = process.Wait();
  return {.status = status, .out = process.Out(), .err = process.Err()};
}

std::string CheckedOutput(Outcome outcome) {
  if (outcome.status != 0) {
    throw std::runtime_error("a command ended with status " + std::to_string(outcome.status) +
                             ":\n" + outcome.err + outcome.out.substr(0, 4000));
  }
  return std::move(outcome.out);
}

}  // namespace binrelay::harness
