#pragma once

#include <csignal>

namespace binrelay {

// Threads inherit the mask, so SIGTERM and SIGINT then reach only sigwait().
inline sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace binrelay
