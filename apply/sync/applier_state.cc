#include "apply/sync/applier_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"

namespace binrelay {
namespace {

constexpr std::string_view kStateTable = "`binrelay`.`applier`";
constexpr std::string_view kStateColumns = R"(
  name VARCHAR(64) NOT NULL,
  generation BIGINT UNSIGNED NOT NULL,
  phase VARCHAR(16) NOT NULL,
  finished_at VARBINARY(640) NOT NULL,
  PRIMARY KEY (name, generation))";
constexpr auto kPhaseNames = std::to_array<std::string_view>({"running", "paused", "finished"});

std::string IsOfCheckpoint(const Checkpoint& checkpoint) {
  return fmt::format("name = {} AND generation = {}", Quoted(checkpoint.name()),
                     checkpoint.generation());
}

}  // namespace

Result<ApplierState> ApplierState::Read(ServerSession& session, const Checkpoint& checkpoint) {
  const Result<ResultSet> rows = session.Query(
      fmt::format("SELECT * FROM {} WHERE {}", kStateTable, IsOfCheckpoint(checkpoint)));
  if (IsMissing(rows.status()) || (rows.ok() && rows->rows.empty())) return ApplierState();
  TRY(rows.status());
  const auto* const name = std::ranges::find(kPhaseNames, rows->Text(0, "phase"));
  if (name == kPhaseNames.end())
    return Status(kCheckpointTooNew,
                  "the applier's state in binrelay.applier on the target was written by a later "
                  "version of binrelay. Run that version");
  return ApplierState{static_cast<Phase>(name - kPhaseNames.begin()), rows->Text(0, "finished_at")};
}

Status ApplierState::Write(ServerSession& session, const Checkpoint& checkpoint) const {
  TRY(CreateOwnTable(session, kStateTable, kStateColumns));
  TRY(session.Execute(fmt::format("INSERT IGNORE INTO {} VALUES ({}, {}, 'running', '')",
                                  kStateTable, Quoted(checkpoint.name()),
                                  checkpoint.generation())));
  return session.Execute(fmt::format(
      "UPDATE {} SET phase = '{}', finished_at = _binary{} WHERE {} AND phase <> 'finished'",
      kStateTable, kPhaseNames.at(static_cast<std::size_t>(phase)), Quoted(finished_at),
      IsOfCheckpoint(checkpoint)));
}

}  // namespace binrelay
