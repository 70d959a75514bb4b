#include "tests/sim/applier/audit.h"

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "apply/schema/table_codec.h"

namespace binrelay::test {
namespace {

template <class Columns>
std::vector<std::string> ColumnNamesIn(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.push_back(column.name);
  return names;
}

std::string StateOf(const ModelContents& target) {
  std::string state;
  for (const auto& [name, table] : target.tables) {
    if (name.schema != kSourceDatabase) continue;
    std::vector<Row> rows;
    rows.reserve(table.rows.size());
    for (const auto& [id, row] : table.rows) rows.push_back(row);
    state += TableText(name.table, ColumnNamesIn(table.columns), rows);
  }
  return state;
}

}  // namespace

void TargetAudit::CheckIsOnCourse(const ModelContents& target, std::size_t crashes) {
  if (std::exchange(crashes_, crashes) != crashes) reached_ = 0;
  const std::string state = StateOf(target);
  const std::vector<std::string>& states = source_.states();
  for (std::size_t i = reached_; i < states.size(); ++i) {
    if (states[i] != state) continue;
    reached_ = i;
    return;
  }
  trace_.Fail(fmt::format("the target has left the source's history. It had\n{}and has\n{:.2000}",
                          states[reached_], state));
}

void TargetAudit::CheckIsFinal(const ModelContents& target) {
  const std::string state = StateOf(target);
  const std::string& wanted = source_.states().back();
  if (state != wanted)
    trace_.Fail(
        fmt::format("at the end the source has\n{}and the target\n{:.2000}", wanted, state));
  CheckStoredSchema(target);
}

// It need not know a table from before the binlog.
void TargetAudit::CheckStoredSchema(const ModelContents& target) {
  auto unseen = source_.ColumnNames();
  const ModelTable& stored = target.tables.at({"binrelay", "source_schema"});
  for (const auto& [id, row] : stored.rows) {
    const std::string name = row[*stored.Find("table_name")].value_or("");
    if (name.empty()) continue;
    const auto wanted = unseen.extract(name);
    const auto table = schema::DecodeTable(row[*stored.Find("definition")].value_or(""));
    if (!wanted || !table.ok() || ColumnNamesIn(table->columns) != wanted.mapped())
      trace_.Fail("binrelay.source_schema is wrong about " + name);
  }
  if (source_.prelude().empty() && !unseen.empty())
    trace_.Fail("binrelay.source_schema lacks " + unseen.begin()->first);
}

}  // namespace binrelay::test
