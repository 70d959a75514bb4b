#include "apply/migrate/compare/sides.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/copy/copy_ledger.h"
#include "apply/migrate/import/ledger.h"
#include "apply/sync/origin/bookkeeping.h"
#include "base/text.h"

namespace binrelay {
namespace {

std::string WhyBehind(const std::optional<Progress>& progress, bool is_copying,
                      const ApplierState& state) {
  if (!progress)
    return fmt::format("is missing or not ready{}", is_copying ? ": tables are being copied" : "");
  const char* const cause = state.phase == ApplierState::Phase::kPaused ? ": the applier is paused"
                            : state.phase == ApplierState::Phase::kFinished
                                ? ": the applier is finished"
                                : "";
  return "stays at " + progress->mark.position.ToString() + cause;
}

}  // namespace

std::vector<std::string> Sides::Source::Databases() const {
  std::vector<std::string> names;
  for (const SourceObject& object : objects) {
    if (object.kind == SourceObject::Kind::kDatabase && rules.Includes(object.name))
      names.push_back(object.name.schema);
  }
  return names;
}

Result<std::unique_ptr<Sides>> Sides::Open(Waiter& waiter, const Migration& migration,
                                           const Endpoint& target, const Log& log) {
  auto sides = std::make_unique<Sides>();
  TRY_ASSIGN(sides->target_, Target::Open(waiter, target, ""));
  std::vector<TableName> names;
  unsigned any_folding = 0;
  for (const auto& [name, endpoint] : migration.sources) {
    TRY_ASSIGN(SourceReader reader, SourceReader::Open(waiter, endpoint));
    Source& source = sides->sources_.emplace_back(Source{name, std::move(reader)});
    TRY_ASSIGN(source.objects, source.reader.ListObjects());
    TRY_ASSIGN(source.facts, ServerFacts::Read(source.reader.session()));
    const unsigned folding = source.facts.Get("lower_case_table_names") == "0" ? 0 : 1;
    any_folding |= folding;
    const Rules& rules = source.rules = migration.rules.ForSource(folding);
    for (const SourceObject& object : source.objects) {
      names.push_back(object.name);
      if (object.kind != SourceObject::Kind::kTable || rules.IsGhostOfShard(object.name)) continue;
      if (rules.Includes(object.name)) {
        sides->tables_[rules.Destination(object.name)].push_back({&source, object});
      }
    }
  }
  for (const std::string& rule : migration.rules.ForSource(any_folding).Unmatched(names))
    log.Warning(rule + " matches nothing that a source's account can see");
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

std::string Sides::OriginNames() const {
  std::vector<std::string> names;
  names.reserve(sources_.size());
  for (const Source& source : sources_) names.push_back(OriginName(source.facts));
  return Join(names, ",");
}

Status Sides::CheckHasCheckpoints() {
  for (const Source& source : sources_) {
    TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(*target_, source.name).Peek());
    if (!progress)
      return Status::NotFound("the target has no checkpoint named " + source.name +
                              ", so there is no applier to wait for");
  }
  return Status::Ok();
}

Result<ApplierState> Sides::ReadApplierState(const std::string& source) {
  Checkpoint checkpoint(*target_, source);
  TRY_ASSIGN(const std::optional<Progress> progress, checkpoint.Peek());
  if (!progress) return ApplierState();
  return ApplierState::Read(target_->control(), checkpoint);
}

Status Sides::AwaitApplied(const Ends& ends, Duration patience) {
  for (const auto& [name, end] : ends) TRY(AwaitApplied(name, end, patience));
  return Status::Ok();
}

Status Sides::AwaitApplied(const std::string& source, const Bookmark& end, Duration patience) {
  constexpr Duration kPause = std::chrono::milliseconds(20);
  Waiter& waiter = target_->waiter();
  std::optional<Progress> last;
  for (Instant moved_at = waiter.loop().Now();;) {
    TRY_ASSIGN(const auto import, ImportLedger(target_->control(), source).ReadImport());
    TRY_ASSIGN(std::optional<Progress> progress, Checkpoint(*target_, source).Peek());
    TRY_ASSIGN(const bool is_copying, HasTablesInCopy(target_->control(), source));
    if (is_copying || (import && import->phase != ImportRecord::Phase::kDone)) progress.reset();
    TRY_ASSIGN(const bool is_covered, progress ? Covers(source, progress->mark, end) : false);
    if (is_covered) return Status::Ok();
    TRY_ASSIGN(const ApplierState state, ReadApplierState(source));
    const Instant now = waiter.loop().Now();
    if (std::exchange(last, progress) != progress) moved_at = now;
    if (now - moved_at >= patience || state.phase == ApplierState::Phase::kFinished) {
      return Status::NotFound(
          fmt::format("the target has not caught up: the source {} is at {}, but its checkpoint in "
                      "the target {}. Run binrelay status to see what the applier is doing",
                      source, end.position.ToString(), WhyBehind(progress, is_copying, state)));
    }
    TRY(waiter.Until([] { return false; }, now + kPause));
  }
}

}  // namespace binrelay
