#include "apply/migrate/import/ledger.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kTable = "`binrelay`.`imported`";
constexpr std::string_view kColumns = R"(
  item VARBINARY(640) NOT NULL,
  name VARCHAR(64) NOT NULL,
  rows_done BIGINT UNSIGNED NOT NULL,
  is_done TINYINT NOT NULL,
  note LONGBLOB NOT NULL,
  PRIMARY KEY (item, name))";

ImportLedger::Entry EntryAt(const ResultSet& rows, std::size_t row) {
  return {ParseUnsigned(rows.Text(row, "rows_done")).value_or(0), rows.Text(row, "is_done") == "1",
          rows.Text(row, "note")};
}

}  // namespace

Status ImportLedger::CreateIfMissing() { return CreateOwnTable(session_, kTable, kColumns); }

Status ImportLedger::StartAnew(std::string_view note) {
  TRY(session_.Execute(fmt::format("DELETE FROM {} WHERE name = {}", kTable, Quoted(name_))));
  return Write(kWhole, {.note = std::string(note)});
}

// On TiDB, only a pessimistic transaction waits. There the count in Advance() makes up for that.
Result<std::optional<ImportLedger::Entry>> ImportLedger::Read(std::string_view item) {
  const Result<ResultSet> rows =
      session_.Query(fmt::format("SELECT * FROM {} WHERE {} FOR UPDATE", kTable, Is(item)));
  if (IsMissing(rows.status())) return std::nullopt;
  TRY(rows.status());
  return rows->rows.empty() ? std::nullopt : std::optional(EntryAt(*rows, 0));
}

Result<std::map<std::string, ImportLedger::Entry>> ImportLedger::ReadAll(std::string_view prefix) {
  TRY_ASSIGN(const ResultSet rows, session_.Query(fmt::format("SELECT * FROM {} WHERE name = {}",
                                                              kTable, Quoted(name_))));
  std::map<std::string, Entry> entries;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const std::string item = rows.Text(row, "item");
    if (item.starts_with(prefix)) entries[item.substr(prefix.size())] = EntryAt(rows, row);
  }
  return entries;
}

Result<bool> ImportLedger::AnyoneHas(std::string_view item) {
  TRY_ASSIGN(
      const ResultSet rows,
      session_.Query(fmt::format("SELECT 1 FROM {} WHERE item = _binary{}", kTable, Quoted(item))));
  return !rows.rows.empty();
}

Status ImportLedger::Write(std::string_view item, const Entry& entry) {
  return session_.Execute(fmt::format("REPLACE INTO {} VALUES (_binary{}, {}, {}, {:d}, _binary{})",
                                      kTable, Quoted(item), Quoted(name_), entry.rows,
                                      entry.is_done, Quoted(entry.note)));
}

Status ImportLedger::Remove(std::string_view item) {
  return session_.Execute(fmt::format("DELETE FROM {} WHERE {}", kTable, Is(item)));
}

SqlStatement ImportLedger::Advance(std::string_view item, std::uint64_t from, std::uint64_t to,
                                   bool is_done) const {
  return {
      .sql = fmt::format("UPDATE {} SET rows_done = {}, is_done = {:d} WHERE {} AND rows_done = {}",
                         kTable, to, is_done, Is(item), from),
      .expected_rows = 1,
      .if_unexpected =
          Status::Diverged("another session has loaded these rows meanwhile; run the load again")};
}

std::string ImportLedger::Is(std::string_view item) const {
  return fmt::format("item = _binary{} AND name = {}", Quoted(item), Quoted(name_));
}

}  // namespace binrelay
