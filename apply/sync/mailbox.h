#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include "apply/sync/options.h"

namespace binrelay {

// Carries one request of an operator at a time to a running applier, and its answer back. A request
// stays until it is answered, so it outlasts an attempt that fails. Thread-safe.
class Mailbox {
 public:
  // Fails if another request is waiting.
  Status Post(Decision request);
  // Nothing if there is no answer within `patience`.
  std::optional<Result<std::string>> AwaitAnswer(Duration patience);

  bool has_request() const { return has_request_; }
  std::optional<Decision> request() const;
  // Ends a waiting request of that kind. Returns whether there was one.
  bool Answer(Decision::Kind kind, Result<std::string> answer);

 private:
  mutable std::mutex mutex_;
  std::condition_variable answered_;
  std::optional<Decision> request_;
  std::optional<Result<std::string>> answer_;
  std::atomic<bool> has_request_ = false;
};

}  // namespace binrelay
