#include "apply/stream/schema_history.h"

#include <algorithm>
#include <mutex>
#include <shared_mutex>

#include "apply/stream/schemas/definitions.h"
#include "apply/stream/schemas/tracker.h"

namespace binrelay {
namespace {

using TableVersion = SchemaTimeline::Version;

constexpr std::size_t kMostCachedDescriptions = 8192;

auto VersionAfter(const std::vector<TableVersion>& versions, Place place) {
  return std::ranges::upper_bound(versions, place, {}, &TableVersion::from);
}

// After a change that was not logged, only the rows can tell which definition is theirs.
void DescribeAs(const TableVersion& version, TableDescription& description) {
  description.why_unknown = version.why_unknown;
  if (!version.table || !version.table->has_definition()) return;
  std::optional<FittedTable> fitted = FitTable(version.table, *description.typed);
  for (const schema::TablePointer& rival : version.rivals) {
    std::optional<FittedTable> other = FitTable(rival, *description.typed);
    if (fitted && other && !HaveSameColumns(*fitted->definition, *other->definition)) {
      description.why_unknown =
          "the table was changed without a statement in the binlog, and these rows fit both the "
          "old and the new definition";
      return;
    }
    if (!fitted) fitted = std::move(other);
  }
  if (!fitted) {
    description.why_unknown =
        "its rows do not fit the last known definition, so the table was changed without a "
        "statement in the binlog";
    return;
  }
  description.key = KeyColumnsOf(*fitted->definition);
  description.definition = std::move(fitted->definition);
  description.typed = std::make_shared<const TableMap>(std::move(fitted->typed));
  description.named = std::make_shared<const TableMap>(std::move(fitted->named));
}

bool IsSameDefinition(const schema::TablePointer& a, const schema::TablePointer& b) {
  return a == b || (a && b && *a == *b);
}

}  // namespace

struct SchemaHistory::State {
  SchemaTracker tracker;
  std::shared_ptr<const StoreView> view;
  std::shared_mutex mutex;
};

SchemaHistory::SchemaHistory() : state_(std::make_unique<State>()) {}
SchemaHistory::SchemaHistory(const StoreFolder& folder) : SchemaHistory() {
  state_->tracker = SchemaTracker(folder);
}
SchemaHistory::~SchemaHistory() = default;

Status SchemaHistory::CatchUp(const std::shared_ptr<StoreReader>& reader,
                              const std::shared_ptr<const StoreView>& view) {
  if (view->empty()) return Status::Ok();
  const std::unique_lock lock(state_->mutex);
  state_->view = view;
  return state_->tracker.CatchUp(*reader, *view).status().In("reading the schema history");
}

Status SchemaHistory::Seed(const QueryFunction& query, Server server,
                           const std::function<bool(const TableName&)>& wants) {
  std::shared_lock reading(state_->mutex);
  const std::shared_ptr<const StoreView> before = state_->view;
  reading.unlock();
  if (before == nullptr) return Status::Ok();
  TRY_ASSIGN(ServerSchema read, ServerSchema::Read(query, [&](const TableName& name) {
               if (wants && !wants(name)) return false;
               const std::shared_lock lock(state_->mutex);
               return state_->tracker.Lacks(name);
             }));
  const std::unique_lock lock(state_->mutex);
  if (server == Server::kSource)
    state_->tracker.SeedFromSource(std::move(read), *before);
  else
    state_->tracker.SeedAtEnd(std::move(read));
  return Status::Ok();
}

TableDescription SchemaHistory::Describe(const std::shared_ptr<const TableMap>& logged,
                                         Place place) const {
  const std::shared_lock lock(state_->mutex);
  const SchemaLog& log = state_->tracker.log();
  TableDescription description{.typed = logged, .named = logged};
  if (place < log.begin() || place >= log.end()) {
    description.why_unknown = "the schema history does not cover this part of the binlog";
    return description;
  }
  description.from = log.begin();
  description.until = log.end();
  const SchemaTimeline& timeline = state_->tracker.timeline();
  const auto versions = timeline.versions().find(timeline.KeyOf(logged->name));
  if (versions == timeline.versions().end()) {
    description.why_unknown =
        "its CREATE TABLE is not in the stored binlogs, and the relay has not read the definition "
        "from the source. For that, the relay's account needs SELECT on the table";
    return description;
  }
  const auto next = VersionAfter(versions->second, place);
  if (next != versions->second.end()) description.until = next->from;
  if (next == versions->second.begin()) {
    description.why_unknown =
        "its CREATE TABLE is not in the stored binlogs, and the relay knows nothing about the "
        "table before " +
        log.PositionOf(next->from).ToString();
    return description;
  }
  description.from = std::prev(next)->from;
  DescribeAs(*std::prev(next), description);
  return description;
}

std::vector<LoggedDdl> SchemaHistory::DdlOn(const TableName& table, Place from, Place until) const {
  const std::shared_lock lock(state_->mutex);
  const SchemaTimeline& timeline = state_->tracker.timeline();
  const std::vector<Footprint>& all = timeline.footprints();
  const TableName name = timeline.KeyOf(table);
  std::vector<LoggedDdl> found;
  for (auto at = std::ranges::lower_bound(all, from, {}, &Footprint::place);
       at != all.end() && at->place < until; ++at) {
    if (!at->Touches(name)) continue;
    found.push_back(
        {at->place, state_->tracker.log().PositionOf(at->place), at->kind, at->excerpt});
  }
  return found;
}

std::vector<Cascade> SchemaHistory::CascadesFrom(const TableName& parent, Place place) const {
  const std::shared_lock lock(state_->mutex);
  const SchemaTimeline& timeline = state_->tracker.timeline();
  const TableName name = timeline.KeyOf(parent);
  std::vector<Cascade> found;
  for (const auto& [child, versions] : timeline.versions()) {
    const auto next = VersionAfter(versions, place);
    if (next == versions.begin() || !std::prev(next)->table) continue;
    for (const schema::ForeignKey& key : std::prev(next)->table->foreign_keys) {
      if (key.parent == name && key.cascades()) found.push_back({child, key});
    }
  }
  return found;
}

std::vector<Trigger> SchemaHistory::TriggersOn(const TableName& table) const {
  const std::shared_lock lock(state_->mutex);
  const SchemaTimeline& timeline = state_->tracker.timeline();
  const auto found = timeline.triggers().find(timeline.KeyOf(table));
  return found == timeline.triggers().end() ? std::vector<Trigger>() : found->second;
}

const TableDescription& DescriptionCache::Describe(const std::shared_ptr<const TableMap>& logged,
                                                   Place place) {
  if (known_.size() > kMostCachedDescriptions) known_.clear();
  TableDescription& known = known_[logged];
  if (known.HoldsAt(place)) return known;
  TableDescription fresh = history_.Describe(logged, place);
  if (known.typed && IsSameDefinition(known.definition, fresh.definition)) {
    fresh.typed = known.typed;
    fresh.named = known.named;
  }
  return known = std::move(fresh);
}

}  // namespace binrelay
