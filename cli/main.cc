#include <csignal>
#include <cstdio>
#include <span>

#include "cli/command_line.h"
#include "cli/commands/output.h"
#include "cli/config/url.h"
#include "cli/crash_trace.h"

namespace binrelay {
namespace {

// Also blanks out passwords in the originals, which every user of the machine can read.
std::vector<std::string> TakeArguments(std::span<char*> originals) {
  std::vector<std::string> arguments;
  for (char* const original : originals) {
    const std::string hidden = HidePassword(arguments.emplace_back(original));
    hidden.copy(original, hidden.size());
  }
  return arguments;
}

Status Run(std::span<char*> arguments) {
  // A closed socket and a file size limit are then errors like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  TRY_ASSIGN(const auto work, ParseCommandLine(TakeArguments(arguments)));
  TRY(work());
  const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  return is_written ? Status::Ok() : Status::Io("cannot write to standard output");
}

}  // namespace
}  // namespace binrelay

int main(int argc, char** argv) {
  binrelay::PrintTraceOnCrash();
  const binrelay::Status outcome = binrelay::Run({argv + 1, argv + argc});
  if (outcome.ok()) return 0;
  binrelay::PrintError(outcome.ToString());
  return outcome.code() == binrelay::Status::Code::kInvalid ? 2 : 1;
}
