#include "bucket/s3/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace binrelay::s3 {
namespace {

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A shell in a process group of its own. If it is still running when this goes, the group is
// killed.
class Shell {
 public:
  Shell() = default;
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    for (const int end : pipe_) {
      if (end >= 0) close(end);
    }
  }

  Status Start(const std::string& command, std::vector<std::string> variables) {
    if (pipe2(pipe_.data(), O_CLOEXEC) != 0 || fcntl(pipe_[0], F_SETFL, O_NONBLOCK) != 0) {
      return Status::FromErrno(errno, "cannot make a pipe");
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, pipe_[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    std::vector<std::string> arguments = {"sh", "-c", command};
    const int error =
        posix_spawn(&pid_, "/bin/sh", &files, &attributes, NullTerminated(arguments).data(),
                    NullTerminated(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error == 0 ? Status::Ok() : Status::FromErrno(error, "cannot run /bin/sh");
  }

  // Nothing while it runs.
  std::optional<int> ExitStatus() {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
    pid_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

  // Appends what it has printed since the last call, until `output` is longer than `limit`.
  void Read(std::string& output, std::size_t limit) const {
    std::array<char, 4096> block{};
    while (output.size() <= limit) {
      const ssize_t count = read(pipe_[0], block.data(), block.size());
      if (count <= 0) return;
      output.append(block.data(), static_cast<std::size_t>(count));
    }
  }

 private:
  pid_t pid_ = 0;
  std::array<int, 2> pipe_ = {-1, -1};
};

}  // namespace

Result<std::string> RunShellCommand(const std::string& command, const Environment& environment,
                                    Duration timeout, const Cancellation& cancellation) {
  constexpr std::size_t kMaxOutput = 1 << 20;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Shell shell;
  TRY(shell.Start(command, environment.entries()));
  std::string output;
  // Waits for the exit and not for the pipe's end, which an agent that it started may hold open.
  while (std::chrono::steady_clock::now() < deadline) {
    const std::optional<int> status = shell.ExitStatus();
    shell.Read(output, kMaxOutput);
    if (output.size() > kMaxOutput) return Status::Invalid("the command printed more than 1 MiB");
    if (status == 0) return output;
    if (status) return Status::Invalid(fmt::format("the command ended with status {}", *status));
    TRY(cancellation.Sleep(std::chrono::milliseconds(10)));
  }
  return Status::Invalid(fmt::format("the command did not end within {:g} s", Seconds(timeout)));
}

}  // namespace binrelay::s3
