// Joining the writes of one table into statements.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/sync/reasons.h"
#include "apply/sync/rows/table_writer.h"
#include "base/text.h"

namespace binrelay {

using Form = Write::Form;

void TableWriter::AppendStatements(std::span<Write* const> writes,
                                   std::vector<SqlStatement>& out) const {
  const Write& first = *writes.front();
  if (first.scanned) return AppendScans(writes, out);
  const auto append_write = [&] {
    for (const std::string& prelude : first.preludes)
      out.push_back({.sql = prelude, .subject = Describe(first)});
    out.push_back(Combine(writes));
  };
  if (generated_.empty() && !first.own_zone) return append_write();
  // A zone with daylight saving is only for rows that are known to be exact in it.
  GeneratedColumns::Bracket bracket;
  if (first.own_zone) bracket = *first.own_zone;
  if (!first.own_zone && generated_.has_fixed_zone()) bracket = generated_.InUsualZone();
  out.insert(out.end(), bracket.before.begin(), bracket.before.end());
  append_write();

  // Of several updates of a row, the last one counts.
  std::vector<std::string> matches;
  std::set<std::string_view> keys;
  for (std::size_t i = writes.size(); i-- > 0;) {
    const Write& write = *writes[i];
    const bool is_last = write.form != Form::kUpdate || keys.insert(write.key).second;
    if (is_last && !write.match.empty()) matches.push_back(write.match);
  }
  if (!matches.empty()) out.push_back(generated_.Verify(matches));
  out.insert(out.end(), bracket.after.begin(), bracket.after.end());
}

void TableWriter::AppendScans(std::span<Write* const> writes,
                              std::vector<SqlStatement>& out) const {
  const bool is_worth_it = writes.size() >= SingleScan::kFewestChanges;
  while (!writes.empty()) {
    const auto some = writes.first(scan_->CountThatFit(writes));
    writes = writes.subspan(some.size());
    if (is_worth_it && some.size() > 1 && scan_->AppendStatements(some, out)) continue;
    for (Write* write : some) out.push_back(Combine(std::array{write}));
  }
}

// The first write's text becomes the statement, so that a huge row is not copied.
SqlStatement TableWriter::Combine(std::span<Write* const> writes) const {
  Write& first = *writes.front();
  SqlStatement statement{.expected_rows = writes.size(),
                         .if_unexpected = {kRowMissing, "the target has no such row"},
                         .subject = writes.size() == 1 ? Describe(first) : name().ToString()};
  if (writes.size() == 1) {
    statement.shard = source_->name;
    statement.row = ConditionOf(first);
  }
  std::string& sql = statement.sql;
  const auto append_all = [&](std::string Write::* piece, std::string_view separator) {
    for (const Write* write : writes)
      sql.append(write == &first ? "" : separator).append(write->*piece);
  };

  if (first.form == Form::kAlone || first.scanned) {
    sql = std::move(first.text);
  } else if (first.form == Form::kDelete && lists_keys_) {
    std::vector<std::string> names;
    names.reserve(key_columns_.size());
    for (const BoundColumn* key : key_columns_) names.push_back(key->quoted_name);
    sql = fmt::format("DELETE FROM {} WHERE ({}) IN (", quoted_name_, Join(names, ","));
    append_all(&Write::text, ",");
    sql += ')';
  } else if (first.form == Form::kDelete) {
    // Some servers use no index for IN with several columns.
    const bool is_list = key_columns_.size() == 1;
    sql = fmt::format("DELETE FROM {} WHERE {}(", quoted_name_,
                      is_list ? key_columns_.front()->quoted_name + " IN " : "");
    append_all(&Write::key, is_list ? "," : ") OR (");
    sql += ')';
  } else {
    sql = std::exchange(first.text, {});
    sql.insert(0, fmt::format("INSERT INTO {} ({}) VALUES ", quoted_name_, *first.columns));
    append_all(&Write::text, ",");
  }
  if (first.form == Form::kUpdate) {
    ColumnMask changed = 0;
    for (const Write* write : writes) changed |= write->changed;
    sql += UpdateClause(changed);
    statement.expected_rows =
        2 * writes.size();  // A row that was missing, and so inserted, counts 1.
  }
  return statement;
}

// If a row is missing, another unique key could lead to some other row. Setting that one's key to
// NULL fails the statement.
std::string TableWriter::UpdateClause(ColumnMask changed) const {
  std::vector<std::string> assignments;
  for (const BoundColumn* key : key_columns_) {
    if (target_->unique_keys.size() == 1) break;
    assignments.push_back(fmt::format("{0}=IF({0}=VALUES({0}),{0},NULL)", key->quoted_name));
  }
  for (std::size_t i = 0; i < writable_.size(); ++i) {
    const BoundColumn* const column = writable_[i];
    const bool is_set = (changed & MaskOf(i)) != 0 || column->target->updates_itself;
    const bool is_key = std::ranges::count(key_columns_, column) > 0;
    if (is_set && (!is_key || column->target->updates_itself)) {
      assignments.push_back(fmt::format("{0}=VALUES({0})", column->quoted_name));
    }
  }
  return " ON DUPLICATE KEY UPDATE " + Join(assignments, ",");
}

// Empty for a row without a key.
std::string TableWriter::ConditionOf(const Write& write) const {
  const bool is_bare = !write.key.empty() && key_columns_.size() == 1;
  return is_bare ? key_columns_[0]->quoted_name + "=" + write.key : write.key;
}

std::string TableWriter::Describe(const Write& write) const {
  constexpr std::size_t kLongest = 300;
  std::string row = write.key.empty() ? write.text.substr(0, kLongest + 1) : ConditionOf(write);
  if (row.size() > kLongest) row.replace(kLongest, std::string::npos, "...");
  return fmt::format("table {}, {} {}", name().ToString(), write.key.empty() ? "row" : "key", row);
}

}  // namespace binrelay
