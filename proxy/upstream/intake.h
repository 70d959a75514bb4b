#pragma once

#include <optional>
#include <string>

#include "protocol/wire/dump_stream.h"
#include "proxy/upstream/plan.h"
#include "relaystore/write/tail.h"

namespace binrelay {

// Turns one dump into appends. Nothing is appended before the dump has proved that it continues
// what is stored. Owns no socket and reads no clock.
class Intake {
 public:
  // `plan` and `tail` must outlive it. `held` is the store's GTID set.
  Intake(const Plan& plan, Tail& tail, GtidSet held);

  // `position` is the stream's, after the item.
  Status OnItem(const DumpStream::Item& item, const Position& position);
  // What it means that the dump failed with `error` at this point.
  Status Explain(const Status& error) const;

  // Whether the dump is known to belong to the store's history.
  bool proven() const { return proven_; }

 private:
  enum class State { kStarting, kOverlap, kHead, kAppending };

  Status OnFile(const Position& position);
  Status OnEvent(const Event& event, FilePos end);
  Status CheckFormat(const Event& event) const;
  Status CompareOverlap(const Event& event, FilePos end);
  Status CollectHead(const Event& event);
  Status BeginFile();
  Status CheckFirstHead() const;
  Status EndsEarly() const;

  const Plan& plan_;
  Tail& tail_;
  GtidSet held_;
  State state_ = State::kStarting;
  bool proven_ = false;
  std::string file_;  // Whose head is being collected.
  std::string head_;
};

// Whether a source refused a transaction because of its present gtid_mode.
bool IsGtidModeRefusal(const Status& error);

}  // namespace binrelay
