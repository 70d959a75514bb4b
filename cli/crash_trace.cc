#include "cli/crash_trace.h"

#ifdef BINRELAY_CRASH_TRACE

#include <backtrace.h>
#include <cxxabi.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <tuple>

#include "base/version.h"

namespace binrelay {
namespace {

constexpr unsigned kTraceSeconds = 20;
constexpr int kMostFrames = 100;
constexpr std::size_t kLongestFunctionName = 240;

struct Trace {
  backtrace_state* state = nullptr;
  int frames = 0;
};

// Not through stdio, whose lock the crashed thread may hold.
void Put(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

void PutNumber(unsigned number) {
  if (number >= 10) PutNumber(number / 10);
  Put(std::string_view("0123456789").substr(number % 10, 1));
}

// The demangled name is not freed, since the heap is not to be trusted more than it must.
void PutFunction(const char* mangled) {
  const char* const plain = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  Put(std::string_view(plain != nullptr ? plain : mangled).substr(0, kLongestFunctionName));
}  // NOLINT(clang-analyzer-unix.Malloc)

void IgnoreTraceError(void* /*data*/, const char* /*message*/, int /*number*/) {}

void StoreSymbol(void* name, std::uintptr_t /*pc*/, const char* symbol, std::uintptr_t /*start*/,
                 std::uintptr_t /*size*/) {
  *static_cast<const char**>(name) = symbol;
}

int PutFrame(void* data, std::uintptr_t pc, const char* file, int line, const char* function) {
  Trace& trace = *static_cast<Trace*>(data);
  if (pc == UINTPTR_MAX) return 0;  // Below the thread's first frame.
  if (function == nullptr) {
    backtrace_syminfo(trace.state, pc, StoreSymbol, IgnoreTraceError,
                      static_cast<void*>(&function));
  }
  Put("  #");
  PutNumber(static_cast<unsigned>(trace.frames));
  Put(" ");
  PutFunction(function != nullptr ? function : "?");
  if (file != nullptr) {
    Put(" at ");
    Put(file);
    Put(":");
    PutNumber(static_cast<unsigned>(line));
  }
  Put("\n");
  return ++trace.frames < kMostFrames ? 0 : 1;
}

void OnFatalSignal(int number) {
  // Demangling allocates, and so hangs if the crash was inside malloc(). Then this ends it.
  alarm(kTraceSeconds);
  std::array<char, 16> thread{};
  prctl(PR_GET_NAME, thread.data());
  Put("binrelay ");
  Put(Version());
  Put(" crashed with SIG");
  Put(sigabbrev_np(number));
  Put(" in the thread ");
  Put(thread.data());
  Put(":\n");
  Trace trace{backtrace_create_state(nullptr, /*threaded=*/0, IgnoreTraceError, nullptr)};
  if (trace.state != nullptr) backtrace_full(trace.state, 1, PutFrame, IgnoreTraceError, &trace);
  std::raise(number);
}

}  // namespace

void PrintTraceOnCrash() {
  struct sigaction action{};
  action.sa_handler = OnFatalSignal;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    sigaction(number, &action, nullptr);
  }
}

}  // namespace binrelay

#else

void binrelay::PrintTraceOnCrash() {}

#endif
