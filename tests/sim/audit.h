#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "relaystore/read/reader.h"
#include "relaystore/view.h"
#include "tests/sim/stage.h"

namespace binrelay::test {

// Holds every view that one relay publishes against the sources' own binlogs, and remembers across
// crashes what the relay has promised.
class Audit {
 public:
  // What one epoch of the store turned out to be.
  struct Holding {
    Epoch epoch;
    Trail trail;
    const History* history = nullptr;
    std::size_t first = 0;  // Its transactions are those from here
    std::size_t count = 0;  // to before here.
  };

  Audit(Stage& stage, std::string name, StoreFolder folder)
      : stage_(stage), name_(std::move(name)), folder_(std::move(folder)) {}

  void OnView(const StoreView& view);
  // Reads everything anew. It must reach as far as was promised.
  void OnBoot(const StoreView& view);
  void OnAcknowledged(const History& history, std::size_t index);
  void OnCleanShutdown() { durable_ = end_; }
  // An operator allows one gap, where the store now ends.
  void OnAcceptance() { accepted_gaps_.push_back(end_); }

  const std::vector<Holding>& holdings() const { return holdings_; }
  // The holding that reaches furthest since the last gap. The store must not be empty.
  const Holding& furthest() const;
  bool is_durable() const { return durable_ == end_; }
  bool has_gap() const;

 private:
  struct Acknowledged {
    std::size_t index;
    Fingerprint fingerprint;
  };

  Status Check(const StoreView& view);
  Status ReadNewBytes(const StoreView& view);
  Status OpenEpoch(const Segment& first);
  Status ReadRest(const Segment& segment, FileCopy& copy);
  Status Identify(Holding& holding) const;
  Status CheckStart(const Holding& holding, const Holding& before) const;
  Status CheckGtids(const StoreView& view) const;
  Status CheckHolds(const Acknowledged& transaction) const;
  void Report(const Status& status) const;

  Stage& stage_;
  std::string name_;
  StoreFolder folder_;
  std::unique_ptr<StoreReader> reader_;  // Not the relay's, whose cache it would warm.
  std::vector<Holding> holdings_;
  Place end_;
  Place durable_;
  std::vector<Acknowledged> acknowledged_;
  std::vector<Place> accepted_gaps_;
};

}  // namespace binrelay::test
