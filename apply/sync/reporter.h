#pragma once

#include "apply/stream/start.h"
#include "apply/sync/options.h"
#include "base/log.h"
#include "relaystore/format/place.h"

namespace binrelay {

// The one writer of an applier's status. It logs changes of state, and each error once.
class ApplierReporter {
 public:
  explicit ApplierReporter(Log log);

  // Any thread may call it.
  std::shared_ptr<const ApplierStatus> status() const { return published_.Get(); }

  void SetCopy(std::shared_ptr<const CopyStatus> copy);
  // For work on a first snapshot that comes before Applying().
  void Connected(const std::string& server);
  void Applying(const std::string& server, const Bookmark& from);
  void Failed(ApplierStatus::State state, const Status& error);
  // Like Failed(), but the error outlasts each new connection, until Advancing() or a stop.
  void Stalled(const Status& error);
  void Advancing();
  // Paused or finished, which is no error.
  void Halted(ApplierStatus::State state, const std::string& why);
  void Resuming();
  void SetApplied(const Bookmark& mark);
  void SetOldestPending(std::optional<WallTime> time);
  // `place` is the transaction's, so that one that is read again is not counted again.
  void CountSkipped(std::string_view kind, Place place);

 private:
  void Publish();

  Log log_;
  ApplierStatus status_;
  Published<ApplierStatus> published_;
  Status stall_;
  Place counted_;
  bool is_start_logged_ = false;
};

}  // namespace binrelay
