#include "apply/sync/reporter.h"

#include <fmt/core.h>

#include <utility>

namespace binrelay {

using State = ApplierStatus::State;

ApplierReporter::ApplierReporter(Log log) : log_(std::move(log)) { Publish(); }

void ApplierReporter::SetCopy(std::shared_ptr<const CopyStatus> copy) {
  status_.copy = std::move(copy);
  Publish();
}

void ApplierReporter::Connected(const std::string& server) {
  if (status_.state != State::kApplying) is_start_logged_ = false;
  status_.state = State::kApplying;
  status_.error = Status::Ok();
  status_.server = server;
  Publish();
}

void ApplierReporter::Applying(const std::string& server, const Bookmark& from) {
  if (!stall_.ok()) {
    status_.error = stall_;
    return SetApplied(from);
  }
  if (!std::exchange(is_start_logged_, true) || status_.state != State::kApplying) {
    log_.Info(fmt::format("applying to {} from {}", server, from.position.ToString()));
  }
  status_.state = State::kApplying;
  status_.error = Status::Ok();
  status_.server = server;
  SetApplied(from);
}

void ApplierReporter::Failed(State state, const Status& error) {
  if (state != status_.state || error.message() != status_.error.message()) {
    if (state == State::kStopped) {
      log_.Error("stopped: " + error.ToString());
    } else {
      log_.Warning("connecting: " + error.ToString());
    }
  }
  if (state == State::kStopped) stall_ = Status::Ok();
  ++status_.failures;
  status_.state = state;
  status_.error = error;
  Publish();
}

void ApplierReporter::Stalled(const Status& error) {
  stall_ = error;
  Failed(State::kConnecting, error);
}

void ApplierReporter::Advancing() {
  if (std::exchange(stall_, Status::Ok()).ok()) return;
  log_.Info("applying again");
  status_.state = State::kApplying;
  status_.error = Status::Ok();
  Publish();
}

void ApplierReporter::Halted(State state, const std::string& why) {
  log_.Info(why);
  stall_ = status_.error = Status::Ok();
  status_.state = state;
  Publish();
}

void ApplierReporter::Resuming() {
  status_.state = State::kConnecting;
  status_.error = Status::Ok();
  Publish();
}

void ApplierReporter::SetApplied(const Bookmark& mark) {
  status_.applied = Coordinates{.position = mark.position, .gtids = mark.gtids};
  Publish();
}

void ApplierReporter::SetOldestPending(std::optional<WallTime> time) {
  if (std::exchange(status_.oldest_pending, time) != time) Publish();
}

void ApplierReporter::CountSkipped(std::string_view kind, Place place) {
  if (place <= counted_) return;
  counted_ = place;
  ++status_.skipped[std::string(kind)];
}

void ApplierReporter::Publish() {
  auto status = std::make_shared<ApplierStatus>(status_);
  if (status->copy && status->copy->is_first_snapshot) status->applied.reset();
  published_.Set(std::move(status));
}

}  // namespace binrelay
