#include "apply/stream/schemas/tracker.h"

#include <algorithm>

#include "apply/stream/schemas/ddl_scan.h"
#include "apply/stream/schemas/definitions.h"
#include "apply/stream/schemas/fit_log.h"
#include "relaystore/profile.h"

namespace binrelay {
namespace {

// For a store that has no schema log yet.
std::optional<schema::ServerRules> RulesInProfile(const StoreFolder& folder) {
  Result<StoredProfile> profile = StoredProfile::Load(folder);
  if (!profile.ok()) return std::nullopt;
  return schema::ServerRules::Of(
      [&profile](std::string_view name) { return profile->variables[std::string(name)]; });
}

}  // namespace

SchemaTracker::SchemaTracker(const StoreFolder& folder) {
  Result<SchemaLog> saved = SchemaLog::Load(folder);
  loaded_ = saved.status();
  if (saved.ok()) log_ = *std::move(saved);
  if (!log_.rules) log_.rules = RulesInProfile(folder);
}

void SchemaTracker::SetRules(const schema::ServerRules& rules) {
  const bool reads_alike =
      log_.rules && log_.rules->lower_case_table_names == rules.lower_case_table_names;
  log_.rules = rules;
  if (!reads_alike) Replay();
}

Result<bool> SchemaTracker::CatchUp(StoreReader& reader, const StoreView& view,
                                    const std::function<bool()>& should_pause) {
  Fit(view);
  TRY(ReadOn(reader, view, should_pause));
  if (log_.end() < view.EndPlace()) return false;
  SettlePending();
  return ReadUnread(reader, view, should_pause);
}

void SchemaTracker::Fit(const StoreView& view) {
  const std::pair ends(view[0]->id(), view.live->id());
  if (fitted_ == ends) return;
  const LogFit fit = FitLog(log_, view);
  if (fit == LogFit::kLostSome) ++losses_;
  if (fit != LogFit::kUnchanged) {
    Replay();
  } else if (!fitted_) {
    timeline_ = SchemaTimeline::Replay(log_);
  }
  fitted_ = ends;
}

Status SchemaTracker::ReadOn(StoreReader& reader, const StoreView& view,
                             const std::function<bool()>& should_pause) {
  if (log_.end() >= view.EndPlace()) return Status::Ok();
  TRY_ASSIGN(ScannedDdl found, ScanForDdl(reader, view, log_.end(), view.EndPlace(), should_pause));
  for (std::size_t i = *view.IndexOf(log_.files.back().id); view[i]->id() < found.end.segment;) {
    log_.files.back().end = view[i]->end;
    log_.files.push_back(Covering(*view[++i]));
    ++revision_;
  }
  log_.files.back().end = found.end.offset;
  for (SchemaEvent& event : found.events) {
    if (event.kind == SchemaEvent::Kind::kUnread) unreadable_.insert(event.place);
    if (!timeline_.Append(log_.events.emplace_back(std::move(event)), log_)) ++losses_;
    ++revision_;
  }
  return Status::Ok();
}

// These are older files that have been imported, and damage that may have been repaired.
Result<bool> SchemaTracker::ReadUnread(StoreReader& reader, const StoreView& view,
                                       const std::function<bool()>& should_pause) {
  while (has_unread_) {
    const auto unread = std::ranges::find_if(log_.events, [&](const SchemaEvent& event) {
      return event.kind == SchemaEvent::Kind::kUnread && !unreadable_.contains(event.place) &&
             event.until <= view.EndPlace();
    });
    has_unread_ = unread != log_.events.end();
    if (!has_unread_) break;
    const Place until = unread->until;
    TRY_ASSIGN(ScannedDdl found, ScanForDdl(reader, view, unread->place, until, should_pause));
    for (const SchemaEvent& event : found.events) {
      if (event.kind == SchemaEvent::Kind::kUnread) unreadable_.insert(event.place);
    }
    if (found.end < until) found.events.push_back({SchemaEvent::Kind::kUnread, found.end, until});
    log_.events.insert(log_.events.erase(unread), found.events.begin(), found.events.end());
    if (found.end < until) return false;
    Replay();
  }
  return true;
}

bool SchemaTracker::SeedFromSource(ServerSchema source, const StoreView& before) {
  const Segment& live = *before.live;
  if (!source.from || !source.until || !source.server.IsSameServer(live.epoch().origin))
    return false;
  // A source that is behind its store has begun another binlog.
  if (!std::is_lteq(ComparePositions({live.name(), live.end}, *source.from))) return false;
  SetRules(source.rules);
  if (source.seed.empty()) return true;
  log_.pending = {live.epoch().token, *source.from, *source.until, std::move(source.seed)};
  ++revision_;
  if (fitted_ && log_.end() >= before.EndPlace()) SettlePending();
  return true;
}

void SchemaTracker::SeedAtEnd(ServerSchema server) {
  if (!fitted_ || server.seed.empty()) return;
  if (!log_.rules) SetRules(server.rules);
  server.seed.place = log_.end();
  AddSeed(std::move(server.seed));
}

bool SchemaTracker::Lacks(const TableName& name) const {
  return !IsFullyKnown(timeline_.catalogue().Find(timeline_.KeyOf(name)));
}

void SchemaTracker::SettlePending() {
  if (!log_.pending) return;
  const std::uint64_t token = log_.pending->epoch_token;
  const Position from = log_.pending->from, until = log_.pending->until;
  const CoveredFile& last = log_.files.back();
  if (last.epoch_token == token && ComparePositions({last.name, last.end}, until) < 0) return;

  SchemaSeed seed = std::move(log_.pending->seed);
  log_.pending.reset();
  ++revision_;
  const CoveredFile* const first_file = log_.FindFile(token, from.file);
  const CoveredFile* const last_file = log_.FindFile(token, until.file);
  if (first_file == nullptr || last_file == nullptr || last_file->end < until.offset) {
    ++losses_;
    return;
  }
  seed.place = {last_file->id, until.offset};
  DropTouched(seed, {first_file->id, from.offset});
  AddSeed(std::move(seed));
}

// The server may have shown these before or after the statement.
void SchemaTracker::DropTouched(SchemaSeed& seed, Place from) {
  for (const SchemaEvent& event : log_.events) {
    if (event.place >= seed.place || (event.place < from && event.until <= from)) continue;
    const Footprint footprint = ParsedSchemaEvent::Of(event, log_.rules).footprint;
    const std::size_t dropped =
        std::erase_if(seed.tables,
                      [&](const auto& each) { return footprint.Touches(each->name); }) +
        std::erase_if(seed.databases, [&](const auto& x) { return footprint.Touches({x.first}); });
    std::erase_if(seed.triggers, [&](const auto& each) {
      return footprint.kind == StatementKind::kTrigger || footprint.Touches(each.first);
    });
    if (dropped > 0) ++losses_;
    if (footprint.kind == StatementKind::kUnknown) seed.is_complete = false;
  }
}

// Only what is news is kept, so that asking again does not make the log grow.
void SchemaTracker::AddSeed(SchemaSeed seed) {
  const bool is_at_end = log_.events.empty() || log_.events.back().place < seed.place;
  const SchemaTimeline earlier =
      is_at_end ? SchemaTimeline() : SchemaTimeline::Replay(log_, seed.place);
  const SchemaTimeline& known = is_at_end ? timeline_ : earlier;
  std::erase_if(seed.tables, [&known](const schema::TablePointer& shown) {
    const schema::TablePointer table = known.catalogue().Find(shown->name);
    if (!table || !shown->has_definition()) return table != nullptr;
    return IsFullyKnown(table) && HaveSameColumns(*table, *shown) && HaveSameKeys(*table, *shown);
  });
  std::erase_if(seed.databases, [&known](const auto& shown) {
    const std::string* const collation = known.catalogue().CollationOf(shown.first);
    return collation != nullptr && *collation == shown.second;
  });
  std::erase_if(seed.triggers, [&known](const auto& shown) {
    const auto found = known.triggers().find(shown.first);
    return found != known.triggers().end() &&
           std::ranges::is_permutation(found->second, shown.second);
  });
  seed.is_complete = seed.is_complete && !known.is_complete();
  if (seed.empty()) return;
  const auto after = std::ranges::upper_bound(log_.seeds, seed.place, {}, &SchemaSeed::place);
  log_.seeds.insert(after, std::move(seed));
  Replay();
}

void SchemaTracker::Replay() {
  timeline_ = SchemaTimeline::Replay(log_);
  has_unread_ = true;
  ++revision_;
}

}  // namespace binrelay
