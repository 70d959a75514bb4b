#pragma once

#include <functional>
#include <memory>

#include "base/time.h"

namespace binrelay {

// Ends the process at SIGTERM or SIGINT, with the status that the signal would give. It does so
// from a thread of its own, since the main thread may be stuck writing to a pipe.
class StopSignal {
 public:
  // Make it before any other thread. After a signal, the main thread has `patience` to come to
  // WhileIdle().
  explicit StopSignal(Duration patience);

  // What to do last. Signals wait until this has been called.
  void Watch(std::function<void()> clean_up);
  bool has_come() const;
  // The process may end during `wait`. After a signal, this does not return.
  void WhileIdle(const std::function<void()>& wait) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace binrelay
