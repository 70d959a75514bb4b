#include "apply/sync/mailbox.h"

#include <utility>

#include "apply/sync/reasons.h"

namespace binrelay {

Status Mailbox::Post(Decision request) {
  const std::lock_guard lock(mutex_);
  if (request_)
    return {kDecisionRefused,
            "the applier is still working on an earlier command. Try again in a moment"};
  request_ = std::move(request);
  answer_.reset();
  has_request_ = true;
  return Status::Ok();
}

std::optional<Result<std::string>> Mailbox::AwaitAnswer(Duration patience) {
  std::unique_lock lock(mutex_);
  answered_.wait_for(lock, patience, [this] { return answer_.has_value(); });
  return answer_;
}

std::optional<Decision> Mailbox::request() const {
  const std::lock_guard lock(mutex_);
  return request_;
}

bool Mailbox::Answer(Decision::Kind kind, Result<std::string> answer) {
  const std::lock_guard lock(mutex_);
  if (!request_ || request_->kind != kind) return false;
  request_.reset();
  has_request_ = false;
  answer_.emplace(std::move(answer));
  answered_.notify_all();
  return true;
}

}  // namespace binrelay
