#include "apply/stream/schemas/fit_log.h"

#include <algorithm>
#include <map>
#include <utility>

#include "apply/stream/schemas/timeline.h"

namespace binrelay {
namespace {

struct CommonFile {
  SegmentId in_log;
  std::size_t in_view = 0;
};

std::optional<CommonFile> FirstCommonFile(const SchemaLog& log, const StoreView& view) {
  std::map<std::pair<std::uint64_t, std::string_view>, std::size_t> indexes;
  for (std::size_t i = 0; i < view.size(); ++i)
    indexes[{view[i]->epoch().token, view[i]->name()}] = i;
  for (const CoveredFile& file : log.files) {
    const auto found = indexes.find({file.epoch_token, file.name});
    if (found != indexes.end()) return CommonFile{file.id, found->second};
  }
  return std::nullopt;
}

// Returns whether there was more than one seed to fold.
bool FoldBefore(SegmentId first, SchemaLog& log) {
  const Place begin{first, kFirstEventPos};
  const auto events_end = std::ranges::lower_bound(log.events, begin, {}, &SchemaEvent::place);
  const auto seeds_end = std::ranges::upper_bound(log.seeds, begin, {}, &SchemaSeed::place);
  const bool needs_replay = events_end != log.events.begin() || seeds_end - log.seeds.begin() > 1;
  if (needs_replay) {
    SchemaSeed folded = SchemaTimeline::Replay(log, begin).Snapshot(begin);
    std::optional<SchemaEvent>
        unread;  // What remains of one that reaches into the files that stay.
    if (events_end != log.events.begin() && std::prev(events_end)->until > begin)
      unread = {SchemaEvent::Kind::kUnread, begin, std::prev(events_end)->until};
    log.seeds.insert(log.seeds.erase(log.seeds.begin(), seeds_end), std::move(folded));
    log.events.erase(log.events.begin(), events_end);
    if (unread) log.events.insert(log.events.begin(), *unread);
  } else if (seeds_end != log.seeds.begin()) {
    log.seeds.front().place = begin;
  }
  std::erase_if(log.files, [first](const CoveredFile& file) { return file.id < first; });
  return needs_replay;
}

// The log's first file is view[first].
std::optional<Place> FirstDisagreement(const SchemaLog& log, const StoreView& view,
                                       std::size_t first) {
  for (std::size_t i = 0; i < log.files.size() && first + i < view.size(); ++i) {
    const CoveredFile& file = log.files[i];
    const Segment& stored = *view[first + i];
    if (file.epoch_token != stored.epoch().token || file.name != stored.name())
      return Place{log.files[i - 1].id, log.files[i - 1].end};
    const bool is_shorter = first + i + 1 < view.size() && stored.end < file.end;
    const bool is_longer = i + 1 < log.files.size() && stored.end > file.end;
    if (is_shorter || is_longer) return Place{file.id, std::min(stored.end, file.end)};
  }
  return std::nullopt;
}

void CutLogAt(Place end, SchemaLog& log) {
  std::erase_if(log.files, [end](const CoveredFile& file) { return file.id > end.segment; });
  std::erase_if(log.events, [end](const SchemaEvent& event) { return event.place >= end; });
  std::erase_if(log.seeds, [end](const SchemaSeed& seed) { return seed.place > end; });
  log.files.back().end = end.offset;
  for (SchemaEvent& event : log.events) event.until = std::min(event.until, end);
}

// Returns whether any file had another id.
bool Renumber(SchemaLog& log, const StoreView& view, std::size_t first) {
  std::map<SegmentId, SegmentId> new_ids;
  bool has_changed = false;
  for (std::size_t i = 0; i < log.files.size(); ++i) {
    const SegmentId id =
        first + i < view.size() ? view[first + i]->id() : log.files[i - 1].id.next();
    has_changed = has_changed || id != log.files[i].id;
    new_ids[std::exchange(log.files[i].id, id)] = id;
  }
  for (SchemaSeed& seed : log.seeds) seed.place.segment = new_ids[seed.place.segment];
  for (SchemaEvent& event : log.events) {
    event.place.segment = new_ids[event.place.segment];
    event.until.segment = new_ids[event.until.segment];
  }
  return has_changed;
}

void AddOlderFiles(SchemaLog& log, const StoreView& view, std::size_t count) {
  const Place old_begin = log.begin();
  std::vector<CoveredFile> older;
  older.reserve(count);
  for (std::size_t i = 0; i < count; ++i) older.push_back(Covering(*view[i]));
  log.files.insert(log.files.begin(), older.begin(), older.end());
  log.events.insert(log.events.begin(), {SchemaEvent::Kind::kUnread, log.begin(), old_begin});
}

}  // namespace

LogFit FitLog(SchemaLog& log, const StoreView& view) {
  const std::optional<CommonFile> common = FirstCommonFile(log, view);
  if (!common) {
    log = {.rules = log.rules, .files = {Covering(*view[0])}, .pending = std::move(log.pending)};
    log.files[0].end = kFirstEventPos;
    return LogFit::kLostSome;
  }
  const bool has_folded = common->in_log != log.files[0].id && FoldBefore(common->in_log, log);
  const std::optional<Place> disagreement = FirstDisagreement(log, view, common->in_view);
  if (disagreement) CutLogAt(*disagreement, log);
  const bool is_renumbered = Renumber(log, view, common->in_view);
  if (common->in_view > 0) AddOlderFiles(log, view, common->in_view);
  if (disagreement) return LogFit::kLostSome;
  return has_folded || is_renumbered || common->in_view > 0 ? LogFit::kChanged : LogFit::kUnchanged;
}

CoveredFile Covering(const Segment& file) {
  return {file.id(), file.epoch().token, file.name(), file.end};
}

}  // namespace binrelay
