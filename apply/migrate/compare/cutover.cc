#include "apply/migrate/compare/cutover.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/fingerprint.h"
#include "apply/schema/sql_text.h"
#include "apply/server/target_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

// information_schema may give a counter that is a day old.
Result<std::uint64_t> CounterOf(const Sides::Shard& shard) {
  TRY_ASSIGN(std::string definition, shard.source->reader.DefinitionOf(shard.table));
  return TakeAutoIncrementCounter(definition).value_or(1);
}

// Nothing if the table has no counter.
Result<std::optional<std::uint64_t>> RaiseCounter(ServerSession& session, const TableName& name,
                                                  const std::vector<Sides::Shard>& shards) {
  TRY_ASSIGN(const TargetTable table, TargetTable::Describe(session, name));
  const auto column = std::ranges::find_if(table.columns, &TargetColumn::counts_up);
  if (column == table.columns.end()) return std::nullopt;
  TRY_ASSIGN(const ResultSet highest,
             session.Query(fmt::format("SELECT MAX({}) AS id FROM {}", QuoteName(column->name),
                                       QuoteName(name))));
  std::uint64_t next =
      std::min(ParseUnsigned(highest.Text(0, "id")).value_or(0), UINT64_MAX - 1) + 1;
  for (const Sides::Shard& shard : shards) {
    TRY_ASSIGN(const std::uint64_t counter, CounterOf(shard));
    next = std::max(next, counter);
  }
  TRY(session.Execute(fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", QuoteName(name), next)));
  return next;
}

}  // namespace

Status CutOver(Sides& sides, Duration patience,
               const std::function<void(const std::string&)>& say) {
  TRY_ASSIGN(const Sides::Ends ends, sides.ReadEnds());
  TRY(sides.AwaitApplied(ends, patience));
  for (const auto& [name, end] : ends) {
    say(fmt::format("the target has all of {} up to {}", name, end.position.ToString()));
  }
  // An applier that leads back to a source must not take the new counters there.
  OriginMarker origin(sides.target(), "binrelay cutover");
  TRY_ASSIGN(std::string sources, sides.ReadOriginNames());
  origin.SetSource(std::move(sources));
  TRY(origin.Open());
  TRY(origin.BeginDdl(sides.target().control()));
  for (const auto& [name, shards] : sides.tables()) {
    const auto next = RaiseCounter(sides.target().control(), name, shards);
    TRY(next.status().In("table " + name.ToString()));
    if (*next) say(fmt::format("the next id of {} is {}", name.ToString(), **next));
  }
  TRY(origin.EndDdl(sides.target().control()));

  TRY_ASSIGN(const Sides::Ends later, sides.ReadEnds());
  for (const auto& [name, end] : later) {
    TRY_ASSIGN(const bool has_stayed, sides.Covers(name, ends.at(name), end));
    if (has_stayed) continue;
    return Status(
        kSourceStillWritten,
        fmt::format("the source {} has gone on to {}. Stop its writers, and run this again", name,
                    end.position.ToString()));
  }
  return Status::Ok();
}

}  // namespace binrelay
