#include <csignal>
#include <cstdio>
#include <span>

#include "base/wording.h"
#include "cli/command_line.h"
#include "cli/commands/output.h"
#include "cli/config/limits.h"
#include "cli/config/quoting.h"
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

Status Run(const std::vector<std::string>& arguments) {
  // A closed socket and a file size limit are then errors like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  TRY_ASSIGN(const auto work, ParseCommandLine(arguments));
  TRY(work());
  const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  return is_written ? Status::Ok() : Status::Io("cannot write to standard output");
}

// Any layer may quote an argument, which can have 128 KiB.
std::string ErrorText(const Status& error, const std::vector<std::string>& arguments) {
  std::string text = Abbreviate(error).ToString();
  for (std::string_view value : arguments) {
    if (value.starts_with("--")) value.remove_prefix(value.find('=') + 1);
    if (value.size() <= kMaxUsageErrorBytes) continue;
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos;)
      text.replace(at, value.size(), Abbreviate(value));
  }
  return text;
}

}  // namespace
}  // namespace binrelay

int main(int argc, char** argv) {
  binrelay::PrintTraceOnCrash();
  const std::vector<std::string> arguments = binrelay::TakeArguments({argv + 1, argv + argc});
  const binrelay::Status outcome = binrelay::Run(arguments);
  if (outcome.ok()) return 0;
  binrelay::PrintError(binrelay::ErrorText(outcome, arguments));
  return outcome.code() == binrelay::Status::Code::kInvalid ? 2 : 1;
}
