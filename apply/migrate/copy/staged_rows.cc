#include "apply/migrate/copy/staged_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "apply/migrate/import/table_copy.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// The destination fills in the others itself, such as an AUTO_INCREMENT key of its own.
bool IsMoved(const TargetColumn& column, const CopyRecord& copy) {
  return column.generated != TargetColumn::Generated::kNo ||
         Contains("," + copy.columns + ",", "," + QuoteName(column.name) + ",");
}

std::string NewNameOf(const TargetColumn& column, const NewColumnNames& names) {
  const auto found = names.find(ToLower(column.name));
  return found == names.end() ? column.name : found->second;
}

// Leaves the columns that are moved, under their new names. Returns whether the destination has
// them all just as they are.
bool AlignStage(TableCopy& tables, const CopyRecord& copy, const NewColumnNames& names,
                ValueTraits traits) {
  std::vector<TargetColumn>& columns = tables.source.columns;
  std::erase_if(columns, [&copy](const auto& each) { return !IsMoved(each, copy); });
  const auto is_gone = [&names](const auto& each) { return NewNameOf(each, names).empty(); };
  bool is_alike = std::erase_if(columns, is_gone) == 0;
  for (TargetColumn& column : columns) {
    const std::string old_name = std::exchange(column.name, NewNameOf(column, names));
    tables.names_in_source[column.name] = old_name;
    const std::optional<std::size_t> place = tables.target.Find(column.name);
    if (!place) continue;
    const TargetColumn& there = tables.target.columns[*place];
    is_alike = is_alike && old_name == column.name && there.declared == column.declared &&
               there.collation == column.collation && there.nullable == column.nullable;
    // Members are then matched by name, as ALTER TABLE does.
    if (there.declared != column.declared && (column.type == "enum" || column.type == "set"))
      column.type = "varchar";
    if (column.type == "set" && traits.rounds_wide_sets) column.type = "varchar";
  }
  return is_alike;
}

Status CheckKeyIsFree(ServerSession& session, const TargetTable& stage, const UniqueKey& key,
                      const CopyRecord& copy, const NewColumnNames& names) {
  std::vector<std::string> values;
  std::vector<std::string> matches;
  for (const UniqueKey::Part& part : key.parts) {
    if (!part.column || !IsMoved(stage.columns[*part.column], copy)) return Status::Ok();
    const TargetColumn& column = stage.columns[*part.column];
    const std::string new_name = NewNameOf(column, names);
    if (new_name.empty()) return Status::Ok();
    values.push_back("s." + QuoteName(column.name));
    matches.push_back(values.back() + " = d." + QuoteName(new_name));
  }
  TRY_ASSIGN(const ResultSet found,
             session.Query(fmt::format("SELECT {} FROM {} s JOIN {} d ON {} LIMIT 1",
                                       Join(values, ", "), QuoteName(copy.stage),
                                       QuoteName(copy.destination), Join(matches, " AND ")),
                           kEndlessPatience));
  if (found.rows.empty()) return Status::Ok();
  values.clear();
  for (const Cell& cell : found.rows.front()) values.push_back(Printable(cell.value_or("")));
  return Status::Server(kDuplicateKey, fmt::format("Duplicate entry '{}': {} has that key already",
                                                   Join(values, "-"), copy.destination.ToString()));
}

// Divides a staging table into parts in the order of its key. A server keeps deleted rows for a
// while, and would go through them all for each part that is sought from the start.
class StageCursor {
 public:
  explicit StageCursor(const TargetTable& stage) : table_(QuoteName(stage.name)) {
    std::vector<std::string> names;
    for (const TargetColumn* column : stage.Key()) {
      names.push_back(QuoteName(column->name));
      // A wide SET cannot be compared with a number.
      if (column->type != "set" && leading_.size() + 1 == names.size()) leading_.push_back(*column);
    }
    if (!names.empty()) order_ = " ORDER BY " + Join(names, ",");
  }

  // A condition, and the clauses that follow it. Without a key the part is the whole table.
  std::string Part() const {
    return order_.empty() ? from_ : fmt::format("{}{} LIMIT {}", from_, order_, kRows);
  }
  bool is_at_start() const { return from_ == kStart; }

  // Where the part after this one begins. After the last comes the start again, so a key that does
  // not survive being written as SQL costs time and no rows.
  Result<std::string> FindNext(ServerSession& session) const {
    if (leading_.empty()) return std::string(kStart);
    std::vector<std::string> selections;
    selections.reserve(leading_.size());
    for (const TargetColumn& column : leading_) selections.push_back(SelectionOf(column));
    TRY_ASSIGN(const ResultSet next,
               session.Query(fmt::format("SELECT {} FROM {} WHERE {}{} LIMIT {}, 1",
                                         Join(selections, ","), table_, from_, order_, kRows),
                             kEndlessPatience));
    if (next.rows.empty()) return std::string(kStart);
    std::vector<std::string> ranges;
    std::string same;
    for (std::size_t i = 0; i < leading_.size(); ++i) {
      const std::string name = QuoteName(leading_[i].name);
      const std::string value = LiteralOf(leading_[i], next.rows[0][i].value_or(""));
      ranges.push_back(
          fmt::format("{}{} {} {}", same, name, i + 1 < leading_.size() ? ">" : ">=", value));
      same += fmt::format("{} = {} AND ", name, value);
    }
    return "(" + Join(ranges, " OR ") + ")";
  }
  void MoveTo(std::string next) { from_ = std::move(next); }

 private:
  static constexpr std::string_view kStart = "TRUE";
  static constexpr int kRows = 10'000;

  static bool IsOrderedByNumber(const TargetColumn& column) {
    return column.type == "enum" || column.type == "bit" || column.type == "year";
  }
  static std::string SelectionOf(const TargetColumn& column) {
    const std::string name = QuoteName(column.name);
    if (column.is_floating()) return name + " * 1e0";
    return IsOrderedByNumber(column) ? "CAST(" + name + " AS UNSIGNED)" : name;
  }
  static std::string LiteralOf(const TargetColumn& column, const std::string& text) {
    if (IsOrderedByNumber(column) || column.is_integer() || column.type == "decimal") return text;
    const bool is_binary = column.type.ends_with("binary") || column.type.ends_with("blob");
    return (is_binary ? "_binary" : "") + Quoted(text);
  }

  std::string table_;
  std::vector<TargetColumn> leading_;  // The key's first columns, by which a part is found.
  std::string order_;
  std::string from_{kStart};
};

// INSERT ... SELECT would compute generated columns anew, all in one time zone, and would cut
// values to fit a column that has changed.
Result<std::uint64_t> InsertThroughClient(Target& target, const Endpoint& endpoint,
                                          ServerSession& writer, const TableCopy& copy,
                                          const std::string& part) {
  TRY_ASSIGN(SourceReader reader, SourceReader::Open(target.waiter(), endpoint));
  std::uint64_t inserted = 0;
  const auto run = [&](std::vector<SqlStatement> statements, std::uint64_t rows) {
    inserted += rows;
    writer.StartStatements(std::move(statements), false);
    TRY(target.waiter().Until([&writer] { return !writer.busy(); }));
    return writer.outcome();
  };
  TRY(ReadAsInserts(reader, copy, part, target, run));
  return inserted;
}

}  // namespace

Status CheckKeysAreFree(ServerSession& session, const CopyRecord& copy,
                        const NewColumnNames& names) {
  TRY_ASSIGN(const TargetTable stage, TargetTable::Describe(session, copy.stage));
  for (const UniqueKey& key : stage.unique_keys)
    TRY(CheckKeyIsFree(session, stage, key, copy, names));
  return Status::Ok();
}

Result<bool> MoveRows(const StagedMove& move, const CopyRecord& copy, const NewColumnNames& names) {
  Target& target = move.target;
  TableCopy tables{.into = copy.destination};
  TRY_ASSIGN(tables.source, TargetTable::Describe(target.control(), copy.stage));
  TRY_ASSIGN(tables.target, TargetTable::Describe(target.control(), copy.destination));
  StageCursor cursor(tables.source);
  const auto from = [&] { return QuoteName(copy.stage) + " WHERE " + cursor.Part(); };
  const bool is_alike = AlignStage(tables, copy, names, target.dialect().value_traits());
  const GeneratedColumns generated(tables.target, target.source_zone());
  const bool needs_client = !is_alike || generated.depend_on_zone() || copy.columns.empty();

  TRY_ASSIGN(const auto session, target.OpenWriter());
  TRY(session->Execute(
      fmt::format("SET SESSION foreign_key_checks = 0, sql_mode = '{}'", kLenientMode)));
  const auto insert = [&]() -> Result<std::uint64_t> {
    if (needs_client)
      return InsertThroughClient(target, move.endpoint, *session, tables, cursor.Part());
    TRY_ASSIGN(const ResultSet reply,
               session->Query(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}",
                                          QuoteName(copy.destination), copy.columns, from()),
                              kEndlessPatience));
    return reply.affected_rows;
  };
  while (true) {
    TRY(target.Begin(*session));
    TRY(move.origin.MarkRows(*session));
    TRY_ASSIGN(std::string next, cursor.FindNext(*session));
    TRY_ASSIGN(const std::uint64_t inserted, insert());
    TRY_ASSIGN(const ResultSet deleted, session->Query("DELETE FROM " + from(), kEndlessPatience));
    // An earlier session's commit came between the two.
    if (inserted != deleted.affected_rows)
      return Status::Io("another session has moved rows out of the staging table in the meantime");
    TRY(session->Execute("COMMIT"));
    if (inserted == 0 && cursor.is_at_start()) return true;
    if (move.should_pause()) return false;
    cursor.MoveTo(std::move(next));
  }
}

}  // namespace binrelay
