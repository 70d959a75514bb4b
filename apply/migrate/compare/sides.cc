#include "apply/migrate/compare/sides.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/import/ledger.h"
#include "apply/sync/origin/bookkeeping.h"
#include "base/text.h"

namespace binrelay {

Result<std::unique_ptr<Sides>> Sides::Open(Waiter& waiter, const Migration& migration,
                                           const Endpoint& target, const Log& log) {
  auto sides = std::make_unique<Sides>();
  TRY_ASSIGN(sides->target_, Target::Open(waiter, target, ""));
  std::vector<TableName> names;
  unsigned any_folding = 0;
  for (const auto& [name, endpoint] : migration.sources) {
    TRY_ASSIGN(SourceReader reader, SourceReader::Open(waiter, endpoint));
    Source& source = sides->sources_.emplace_back(Source{name, std::move(reader)});
    TRY_ASSIGN(const std::vector<SourceObject> objects, source.reader.ListObjects());
    TRY_ASSIGN(const ResultSet setting,
               source.reader.session().Query("SELECT @@lower_case_table_names AS folding"));
    const unsigned folding = setting.Text(0, "folding") == "0" ? 0 : 1;
    any_folding |= folding;
    const Rules rules = migration.rules.ForSource(folding);
    for (const SourceObject& object : objects) {
      names.push_back(object.name);
      if (object.kind != SourceObject::Kind::kTable || rules.IsGhostOfShard(object.name)) continue;
      if (rules.Includes(object.name)) {
        sides->tables_[rules.Destination(object.name)].push_back({&source, object});
      }
    }
  }
  for (const std::string& rule : migration.rules.ForSource(any_folding).Unmatched(names))
    log.Warning(rule + " matches nothing");
  return sides;
}

Result<Sides::Ends> Sides::ReadEnds() {
  Ends ends;
  for (Source& source : sources_) {
    TRY_ASSIGN(ends[source.name], source.reader.ReadEnd());
  }
  return ends;
}

Result<bool> Sides::Covers(const std::string& source, const Bookmark& mark, const Bookmark& end) {
  if (HasReached(mark, end)) return true;
  ServerSession& session = std::ranges::find(sources_, source, &Source::name)->reader.session();
  return IsOnlyBookkeeping(session, mark.position, end.position);
}

Result<std::string> Sides::ReadOriginNames() {
  std::vector<std::string> names;
  for (Source& source : sources_) {
    TRY_ASSIGN(const ServerFacts facts, ServerFacts::Read(source.reader.session()));
    names.push_back(OriginName(facts));
  }
  return Join(names, ",");
}

Status Sides::CheckHasCheckpoints() {
  for (const Source& source : sources_) {
    TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(*target_, source.name).Peek());
    if (!progress) return Status::NotFound("the target has no checkpoint named " + source.name);
  }
  return Status::Ok();
}

Status Sides::AwaitApplied(const Ends& ends, Duration patience) {
  constexpr Duration kPause = std::chrono::milliseconds(20);
  Waiter& waiter = target_->waiter();
  for (const auto& [name, end] : ends) {
    std::optional<Progress> last;
    for (Instant moved_at = waiter.loop().Now();;) {
      TRY_ASSIGN(const auto import, ImportLedger(target_->control(), name).ReadImport());
      TRY_ASSIGN(std::optional<Progress> progress, Checkpoint(*target_, name).Peek());
      if (import && import->phase != ImportRecord::Phase::kDone) progress.reset();
      TRY_ASSIGN(const bool is_covered, progress ? Covers(name, progress->mark, end) : false);
      if (is_covered) break;
      const Instant now = waiter.loop().Now();
      if (std::exchange(last, progress) != progress) moved_at = now;
      if (now - moved_at >= patience) {
        return Status::NotFound(fmt::format(
            "the source {} is at {}, and its checkpoint in the target {}; see binrelay status",
            name, end.position.ToString(),
            progress ? "stays at " + progress->mark.position.ToString()
                     : "is missing or not ready"));
      }
      TRY(waiter.Until([] { return false; }, now + kPause));
    }
  }
  return Status::Ok();
}

}  // namespace binrelay
