#include "apply/migrate/compare/cutover/counters.h"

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

std::uint64_t HighestIdOf(const TargetColumn& column) {
  const unsigned bits = column.type == "tinyint"     ? 8
                        : column.type == "smallint"  ? 16
                        : column.type == "mediumint" ? 24
                        : column.type == "int"       ? 32
                                                     : 64;
  return UINT64_MAX >> (64 - bits + (column.is_unsigned ? 0U : 1U));
}

Result<std::uint64_t> ReadPastHighest(ServerSession& session, const TableName& name,
                                      std::string_view column) {
  TRY_ASSIGN(const ResultSet highest,
             session.Query(
                 fmt::format("SELECT MAX({}) AS id FROM {}", QuoteName(column), QuoteName(name))));
  return std::min(ParseUnsigned(highest.Text(0, "id")).value_or(0), UINT64_MAX - 1) + 1;
}

// Returns where the counter stands then, which can be further on. `option` is empty or FORCE.
Result<std::uint64_t> SetCounter(ServerSession& session, const TableName& name,
                                 std::string_view option, std::uint64_t next) {
  TRY(session.Execute(
      fmt::format("ALTER TABLE {} {} AUTO_INCREMENT = {}", QuoteName(name), option, next)));
  TRY_ASSIGN(const ResultSet shown, session.Query("SHOW CREATE TABLE " + QuoteName(name)));
  std::string definition = shown.Text(0, "Create Table");
  return TakeAutoIncrementCounter(definition).value_or(next);
}

// For TiDB. A table without a clustered key numbers its rows from the same counter, and a number
// that came twice would overwrite a row.
Result<std::uint64_t> TakeBackReservedIds(ServerSession& session, const TableName& name,
                                          std::uint64_t wanted, std::uint64_t counter) {
  constexpr std::uint16_t kUnknownColumn = 1054;
  const Result<std::uint64_t> next_row = ReadPastHighest(session, name, "_tidb_rowid");
  if (next_row.status().server_errno() != kUnknownColumn) {
    TRY(next_row.status());
    wanted = std::max(wanted, *next_row);
  }
  if (wanted >= counter) return counter;
  return SetCounter(session, name, "FORCE", wanted);
}

// The first id from `counter` on that auto_increment_increment and auto_increment_offset allow.
std::uint64_t FirstIdInStep(std::uint64_t counter, const ServerFacts& facts) {
  const std::uint64_t step = ParseUnsigned(facts.Get("auto_increment_increment")).value_or(1);
  const std::uint64_t offset = ParseUnsigned(facts.Get("auto_increment_offset")).value_or(1);
  if (step <= 1 || counter > UINT64_MAX - step) return counter;
  return counter <= offset ? offset : counter + (step - (counter - offset) % step) % step;
}

// Returns what to say of it, or nothing if the table has no counter.
Result<std::optional<std::string>> RaiseCounter(Target& target, const TableName& name,
                                                const std::vector<Sides::Shard>& shards) {
  ServerSession& session = target.control();
  TRY_ASSIGN(const TargetTable table, TargetTable::Describe(session, name));
  const auto column = std::ranges::find_if(table.columns, &TargetColumn::counts_up);
  if (column == table.columns.end()) return std::nullopt;
  TRY_ASSIGN(std::uint64_t wanted, ReadPastHighest(session, name, column->name));
  for (const Sides::Shard& shard : shards) {
    TRY_ASSIGN(const std::uint64_t counter, CounterOf(shard));
    wanted = std::max(wanted, counter);
  }
  // TiDB goes on behind the ids that its servers have reserved, 30,000 at a time. That is harmless
  // unless it uses up much of a small column.
  TRY_ASSIGN(std::uint64_t counter, SetCounter(session, name, "", wanted));
  const std::uint64_t highest = HighestIdOf(*column);
  if (wanted <= highest && counter > wanted + (highest - wanted) / 2 &&
      target.dialect().Name().starts_with("TiDB")) {
    TRY_ASSIGN(counter, TakeBackReservedIds(session, name, wanted, counter));
  }
  const std::uint64_t next = FirstIdInStep(counter, target.facts());
  if (next <= highest) return fmt::format("the next id of {} is {}", name.ToString(), next);
  return fmt::format(
      "{} has no id left: the next would be {}, but the AUTO_INCREMENT column {} holds at most {}. "
      "Widen that column",
      name.ToString(), next, column->name, highest);
}

}  // namespace

Status RaiseCounters(Sides& sides, const Sides::Ends& ends, const Transcript& transcript) {
  // An applier that leads back to a source must not take the new counters there.
  OriginMarker origin(sides.target(), std::string(kCutoverMarks));
  origin.SetSource(sides.OriginNames());
  TRY(origin.Open());
  TRY(origin.BeginDdl(sides.target().control()));
  const auto is_cut_over = [&ends](const Sides::Shard& shard) {
    return ends.contains(shard.source->name);
  };
  for (const auto& [name, shards] : sides.tables()) {
    if (std::ranges::none_of(shards, is_cut_over)) continue;
    const auto outcome = RaiseCounter(sides.target(), name, shards);
    TRY(outcome.status().In("table " + name.ToString()));
    if (*outcome) transcript.Say(**outcome);
  }
  return origin.EndDdl(sides.target().control());
}

}  // namespace binrelay
