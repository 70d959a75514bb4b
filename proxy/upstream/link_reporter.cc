#include "proxy/upstream/link_reporter.h"

#include <fmt/core.h>

#include "proxy/reasons.h"

namespace binrelay {

LinkReporter::LinkReporter(const Address& source, Mirror& mirror, Meters& meters, Log log)
    : mirror_(mirror),
      meters_(meters),
      log_(std::move(log)),
      link_{.error = Status(kSourceNotConnected, "not connected yet"), .address = source} {
  Publish();
}

void LinkReporter::Following(const Address& address, const Position& position) {
  log_.Info(fmt::format("following {} at {}", address.ToString(), position.ToString()));
  if (std::exchange(has_followed_, true)) ++meters_.reconnects;
  link_.state = Link::State::kFollowing;
  link_.error = Status::Ok();
  link_.address = address;
  Publish();
  mirror_.changed.Notify();
}

void LinkReporter::Failed(Link::State state, const Status& error) {
  if (state != link_.state || error.message() != link_.error.message()) {
    if (state == Link::State::kStopped) {
      log_.Error("stopped: " + error.ToString());
    } else {
      log_.Warning("connecting: " + error.ToString());
    }
  }
  ++meters_.source_errors;
  link_.state = state;
  link_.error = error;
  link_.lag.reset();
  link_.source_status = nullptr;
  Publish();
  mirror_.changed.Notify();
}

void LinkReporter::SetLag(Duration lag, WallTime now) {
  link_.lag = lag;
  link_.lag_as_of = now;
  Publish();
}

void LinkReporter::SetSemiSync(Link::SemiSync semi_sync) {
  if (std::exchange(link_.semi_sync, semi_sync) == semi_sync) return;
  if (semi_sync == Link::SemiSync::kUnsupportedBySource) {
    log_.Warning(
        "semi_sync is on, but the source has no semi-sync plugin, so commits do not wait for the "
        "relay");
  } else if (semi_sync == Link::SemiSync::kDisabledOnSource) {
    log_.Warning(
        "semi_sync is on, but semi-sync is disabled on the source, so commits do not wait for the "
        "relay");
  } else if (semi_sync == Link::SemiSync::kTimedOut) {
    log_.Warning(
        "the source has given up waiting for semi-sync acknowledgements, so commits do not wait "
        "for the relay");
  }
  Publish();
}

void LinkReporter::NoteEnd(const std::optional<Position>& end) {
  if (link_.first_end) return;
  link_.first_end = end;
  Publish();
}

void LinkReporter::SetSourceStatus(SourceStatus status) {
  link_.source_status = std::make_shared<const SourceStatus>(std::move(status));
  Publish();
  mirror_.changed.Notify();
}

}  // namespace binrelay
