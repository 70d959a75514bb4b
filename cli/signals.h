#pragma once

#include <csignal>
#include <initializer_list>

namespace binrelay {

// Threads inherit the mask, so these signals then reach only sigwait().
inline sigset_t BlockSignals(std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace binrelay
