// A row's `name` is the owner, and its `item` says which record it is:
//
//   import                 ImportRecord. The note is a snapshot's phase, or names a load's dump.
//   file NAME              FileRecord.
//   copy SCHEMA\0TABLE     FirstReleaseCopy. The note is its columns.
//   rules                  The note is the rules.
//   view SCHEMA\0VIEW      A view that is left out.
//   table `SCHEMA`.`NAME`  A claim.
//   made `SCHEMA`.`NAME`   MadeTable. The note is the digest.
//   indexes SCHEMA\0TABLE  DeferredTable. The note has two lines for each: its name and its SQL.

#include "apply/migrate/import/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kLedgerTable = "`binrelay`.`imported`";
constexpr std::string_view kLedgerColumns = R"(
  item VARBINARY(640) NOT NULL,
  name VARCHAR(64) NOT NULL,
  rows_done BIGINT UNSIGNED NOT NULL,
  is_done TINYINT NOT NULL,
  note LONGBLOB NOT NULL,
  PRIMARY KEY (item, name))";

constexpr std::string_view kImportItem = "import";
constexpr std::string_view kCopyPrefix = "copy ";
constexpr std::string_view kDumpPrefix = "dump ";
constexpr std::string_view kViewPrefix = "view ";
constexpr std::string_view kDeferredPrefix = "indexes ";
constexpr std::string_view kRulesItem = "rules";
// By phase.
constexpr auto kSnapshotNotes = std::to_array<std::string_view>(
    {"", "snapshot: copying", "snapshot: moving", "snapshot: in ranges", "snapshot"});

std::string FileItem(const std::string& file) { return "file " + file; }
std::string ClaimItem(const TableName& destination) { return "table " + QuoteName(destination); }
std::string MadeItem(const TableName& destination) { return "made " + QuoteName(destination); }
std::string CopyKey(const TableName& table) { return table.schema + '\0' + table.table; }
std::string DeferredItem(const TableName& table) {
  return std::string(kDeferredPrefix) + CopyKey(table);
}
TableName NameInItem(std::string_view item, std::string_view prefix) {
  const std::vector<std::string_view> parts = Split(item.substr(prefix.size()), '\0');
  return {std::string(parts.front()), std::string(parts.back())};
}
std::string ItemIs(std::string_view item) { return "item = _binary" + Quoted(item); }

Status UnreadableRecord() {
  return Status::Invalid(
      "binrelay.imported has a record that was written by a later version of binrelay");
}

Result<ImportRecord> DecodeImport(std::string_view note, bool is_done) {
  ImportRecord import;
  if (note.starts_with(kDumpPrefix)) {
    std::from_chars(note.data() + kDumpPrefix.size(), note.data() + note.size(),
                    import.dump.emplace(0), 16);
  } else {
    const auto* const known = std::ranges::find(kSnapshotNotes, note);
    if (known == kSnapshotNotes.end()) return UnreadableRecord();
    import.phase = static_cast<ImportRecord::Phase>(known - kSnapshotNotes.begin());
  }
  if (is_done) import.phase = ImportRecord::Phase::kDone;
  return import;
}

}  // namespace

Status ImportLedger::CreateIfMissing() {
  return CreateOwnTable(session_, kLedgerTable, kLedgerColumns);
}

Status ImportLedger::StartAnew(const ImportRecord& import) {
  TRY(session_.Execute(fmt::format("DELETE FROM {} WHERE name = {} AND item NOT LIKE '{}%'",
                                   kLedgerTable, Quoted(owner_), kDeferredPrefix)));
  return Write(import);
}

Result<std::optional<ImportRecord>> ImportLedger::ReadImport() {
  const Result<ResultSet> rows = Select(IsOwn(kImportItem) + " FOR UPDATE");
  if (IsMissing(rows.status())) return std::nullopt;
  TRY(rows.status());
  if (rows->rows.empty()) return std::nullopt;
  TRY_ASSIGN(const ImportRecord import,
             DecodeImport(rows->Text(0, "note"), rows->Text(0, "is_done") == "1"));
  return import;
}

Status ImportLedger::Write(const ImportRecord& import) {
  return session_.Execute(Writing(import).sql);
}

SqlStatement ImportLedger::Writing(const ImportRecord& import) const {
  const std::string note =
      import.dump ? fmt::format("{}{:016x}", kDumpPrefix, *import.dump)
                  : std::string(kSnapshotNotes.at(static_cast<std::size_t>(import.phase)));
  return Putting(kImportItem, note, import.phase == ImportRecord::Phase::kDone);
}

// On TiDB, only a pessimistic transaction waits. There the count in AdvanceFile() makes up for
// that.
Result<FileRecord> ImportLedger::OpenFile(const std::string& file) {
  TRY_ASSIGN(const ResultSet rows, Select(IsOwn(FileItem(file)) + " FOR UPDATE"));
  if (rows.rows.empty()) TRY(Put(FileItem(file), ""));
  return FileRecord{ParseUnsigned(rows.Text(0, "rows_done")).value_or(0),
                    rows.Text(0, "is_done") == "1"};
}

SqlStatement ImportLedger::AdvanceFile(const std::string& file, std::uint64_t from,
                                       FileRecord to) const {
  return {
      .sql = fmt::format("UPDATE {} SET rows_done = {}, is_done = {:d} WHERE {} AND rows_done = {}",
                         kLedgerTable, to.rows, to.is_done, IsOwn(FileItem(file)), from),
      .expected_rows = 1,
      .if_unexpected = {kOtherImport,
                        "another session has loaded these rows meanwhile; run the load again"}};
}

Result<std::vector<FirstReleaseCopy>> ImportLedger::ReadFirstReleaseCopies() {
  TRY_ASSIGN(const ResultSet rows, SelectOwn(kCopyPrefix));
  std::vector<FirstReleaseCopy> copies;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const TableName table = NameInItem(rows.Text(row, "item"), kCopyPrefix);
    const std::string stage = fmt::format("stage_{:016x}", Xxh3(owner_ + '\0' + CopyKey(table)));
    copies.push_back({table, {std::string(kOwnDatabase), stage}, rows.Text(row, "note")});
  }
  return copies;
}

SqlStatement ImportLedger::RemovingFirstReleaseCopies() const {
  return {fmt::format("DELETE FROM {} WHERE item LIKE '{}%' AND name = {}", kLedgerTable,
                      kCopyPrefix, Quoted(owner_))};
}

Result<std::optional<std::string>> ImportLedger::ReadRules() {
  TRY_ASSIGN(const ResultSet rows, SelectOwn(kRulesItem));
  if (rows.rows.empty()) return std::nullopt;
  return rows.Text(0, "note");
}

SqlStatement ImportLedger::WritingRules(std::string_view rules) const {
  return Putting(kRulesItem, rules);
}

Result<std::set<TableName>> ImportLedger::ReadLeftOutViews() {
  TRY_ASSIGN(const ResultSet rows, SelectOwn(kViewPrefix));
  std::set<TableName> views;
  for (std::size_t row = 0; row < rows.rows.size(); ++row)
    views.insert(NameInItem(rows.Text(row, "item"), kViewPrefix));
  return views;
}

Status ImportLedger::LeaveOutView(const TableName& view) {
  return Put(std::string(kViewPrefix) + CopyKey(view), "");
}

Status ImportLedger::Claim(const TableName& destination) { return Put(ClaimItem(destination), ""); }

Result<std::set<std::string>> ImportLedger::ClaimantsOf(const TableName& destination) {
  TRY_ASSIGN(const ResultSet rows, Select(ItemIs(ClaimItem(destination))));
  std::set<std::string> owners;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) owners.insert(rows.Text(row, "name"));
  return owners;
}

Status ImportLedger::WriteMade(const TableName& destination, const std::string& digest) {
  return Put(MadeItem(destination), digest);
}

Result<std::vector<MadeTable>> ImportLedger::MakersOf(const TableName& destination) {
  TRY_ASSIGN(const ResultSet rows, Select(ItemIs(MadeItem(destination))));
  std::vector<MadeTable> makers;
  makers.reserve(rows.rows.size());
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    makers.push_back({rows.Text(row, "name"), rows.Text(row, "note")});
  }
  return makers;
}

Status ImportLedger::ForgetTable(const TableName& destination) {
  return session_.Execute(fmt::format("DELETE FROM {} WHERE {} OR ({})", kLedgerTable,
                                      ItemIs(MadeItem(destination)),
                                      IsOwn(ClaimItem(destination))));
}

Result<std::vector<DeferredTable>> ImportLedger::ReadDeferred() {
  TRY_ASSIGN(const ResultSet rows, SelectOwn(kDeferredPrefix));
  std::vector<DeferredTable> tables(rows.rows.size());
  for (std::size_t row = 0; row < tables.size(); ++row) {
    tables[row].name = NameInItem(rows.Text(row, "item"), kDeferredPrefix);
    const std::string note = rows.Text(row, "note");
    const std::vector<std::string_view> lines = Split(note, '\n');
    for (std::size_t i = 0; i + 1 < lines.size(); i += 2)
      tables[row].indexes.push_back({std::string(lines[i]), std::string(lines[i + 1])});
  }
  return tables;
}

Status ImportLedger::WriteDeferred(const DeferredTable& table) {
  std::string note;
  for (const auto& index : table.indexes) note += index.name + '\n' + index.definition + '\n';
  return Put(DeferredItem(table.name), note);
}

Result<bool> ImportLedger::AdoptDeferred(const TableName& table) {
  const std::string item = DeferredItem(table);
  TRY_ASSIGN(const ResultSet rows, Select(ItemIs(item)));
  if (rows.rows.empty()) return false;
  TRY(Put(item, rows.Text(0, "note")));
  return true;
}

Status ImportLedger::RemoveDeferred(const TableName& table) {
  return session_.Execute(
      fmt::format("DELETE FROM {} WHERE {}", kLedgerTable, IsOwn(DeferredItem(table))));
}

Result<std::set<std::string>> ImportLedger::ReadOwners() {
  TRY_ASSIGN(const ResultSet rows, session_.Query("SELECT name FROM `binrelay`.`checkpoint`"));
  std::set<std::string> owners;
  for (const Row& row : rows.rows) owners.insert(row[0].value_or(""));
  return owners;
}

Result<ResultSet> ImportLedger::Select(const std::string& condition) {
  return session_.Query(fmt::format("SELECT * FROM {} WHERE {}", kLedgerTable, condition));
}

Result<ResultSet> ImportLedger::SelectOwn(std::string_view prefix) {
  return Select(fmt::format("item LIKE '{}%' AND name = {} ORDER BY item", prefix, Quoted(owner_)));
}

SqlStatement ImportLedger::Putting(std::string_view item, std::string_view note,
                                   bool is_done) const {
  return {fmt::format("REPLACE INTO {} VALUES (_binary{}, {}, 0, {:d}, _binary{})", kLedgerTable,
                      Quoted(item), Quoted(owner_), is_done, Quoted(note))};
}

Status ImportLedger::Put(std::string_view item, std::string_view note) {
  return session_.Execute(Putting(item, note).sql);
}

std::string ImportLedger::IsOwn(std::string_view item) const {
  return fmt::format("{} AND name = {}", ItemIs(item), Quoted(owner_));
}

}  // namespace binrelay
