#pragma once

#include <functional>
#include <set>

#include "apply/stream/schemas/server_schema.h"
#include "apply/stream/schemas/timeline.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

// Keeps a SchemaLog and its timeline in step with a store. It is the same for the relay, which
// saves the log, and for a reader, which goes on from there in memory. For one thread at a time.
class SchemaTracker {
 public:
  SchemaTracker() = default;
  // A saved log that is missing or damaged counts as an empty one.
  explicit SchemaTracker(const StoreFolder& folder);

  // Why the saved log was not used, if it was not.
  const Status& loaded() const { return loaded_; }
  const SchemaLog& log() const { return log_; }
  const SchemaTimeline& timeline() const { return timeline_; }
  // Grows with each change of the log, other than progress inside a file.
  std::uint64_t revision() const { return revision_; }
  // Grows whenever a definition is lost, which a new seed might bring back.
  std::uint64_t losses() const { return losses_; }

  void SetRules(const schema::ServerRules& rules);

  // Reads what the log lacks of `view`, which must not be empty. Returns false if it has ended
  // early for `should_pause`.
  Result<bool> CatchUp(StoreReader& reader, const StoreView& view,
                       const std::function<bool()>& should_pause = nullptr);

  // `before` is the store from before the source was asked. Returns false for a server that is not
  // the one whose binlog ends there.
  bool SeedFromSource(ServerSchema source, const StoreView& before);
  // For definitions that are taken to hold where the log ends.
  void SeedAtEnd(ServerSchema server);
  bool Lacks(const TableName& name) const;

 private:
  void Fit(const StoreView& view);
  Result<bool> ReadUnread(StoreReader& reader, const StoreView& view,
                          const std::function<bool()>& should_pause);
  Status ReadOn(StoreReader& reader, const StoreView& view,
                const std::function<bool()>& should_pause);
  void SettlePending();
  void DropTouched(SchemaSeed& seed, Place from);
  void AddSeed(SchemaSeed seed);
  void Replay();

  Status loaded_;
  SchemaLog log_;
  SchemaTimeline timeline_;
  std::uint64_t revision_ = 0;
  std::uint64_t losses_ = 0;
  // The first and last file of the view that the log was last fitted to.
  std::optional<std::pair<SegmentId, SegmentId>> fitted_;
  bool has_unread_ = true;      // False once there is surely no unread part to try.
  std::set<Place> unreadable_;  // The unread parts that have been tried.
};

}  // namespace binrelay
