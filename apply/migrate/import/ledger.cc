// A row's `name` is the owner, and its `item` says which record it is:
//
//   import                 ImportRecord. The note is a snapshot's phase, or names a load's dump.
//   file NAME              FileRecord.
//   copy SCHEMA\0TABLE     CopyRecord. The note is kCopyFormat and its members, or in the first
//                          release only its columns.
//   table `SCHEMA`.`NAME`  A claim.
//   made `SCHEMA`.`NAME`   MadeTable. The note is the digest.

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
constexpr char kCopyFormat = 1;
// By phase.
constexpr auto kSnapshotNotes = std::to_array<std::string_view>(
    {"", "snapshot: copying", "snapshot: copied", "snapshot: moving", "snapshot"});

std::string FileItem(const std::string& file) { return "file " + file; }
std::string ClaimItem(const TableName& destination) { return "table " + QuoteName(destination); }
std::string MadeItem(const TableName& destination) { return "made " + QuoteName(destination); }
std::string CopyKey(const TableName& table) { return table.schema + '\0' + table.table; }
std::string CopyItem(const TableName& table) { return std::string(kCopyPrefix) + CopyKey(table); }
std::string ItemIs(std::string_view item) { return "item = _binary" + Quoted(item); }

Status UnreadableRecord() {
  return Status::Invalid("binrelay.imported has a record of a later version of binrelay");
}

TableName StageNamedFor(const std::string& identity) {
  return {std::string(kOwnDatabase), fmt::format("stage_{:016x}", Xxh3(identity))};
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

// Nothing for a note in another format.
std::optional<CopyRecord> DecodeCopy(std::string_view note) {
  ByteReader in(note);
  if (in.U8() != kCopyFormat) return std::nullopt;
  CopyRecord copy{.method = static_cast<CopyRecord::Method>(in.U8())};
  for (std::string* text : {&copy.destination.schema, &copy.destination.table, &copy.stage.schema,
                            &copy.stage.table, &copy.columns}) {
    *text = in.VarBytes();
  }
  if (!in.finished() || copy.method > CopyRecord::Method::kStaged) return std::nullopt;
  return copy;
}

// The first release staged the rows of just those tables that shards may share.
CopyRecord FirstReleaseCopy(const TableName& table, const std::string& columns,
                            const std::string& owner, const Rules& rules) {
  const CopyRecord::Method method = columns.empty()         ? CopyRecord::Method::kNoRows
                                    : rules.MayShare(table) ? CopyRecord::Method::kStaged
                                                            : CopyRecord::Method::kUncounted;
  return {table, rules.Destination(table), method, StageNamedFor(owner + '\0' + CopyKey(table)),
          columns};
}

}  // namespace

Status ImportLedger::CreateIfMissing() {
  return CreateOwnTable(session_, kLedgerTable, kLedgerColumns);
}

Status ImportLedger::StartAnew(const ImportRecord& import) {
  TRY(session_.Execute(
      fmt::format("DELETE FROM {} WHERE name = {}", kLedgerTable, Quoted(owner_))));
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
  const std::string note =
      import.dump ? fmt::format("{}{:016x}", kDumpPrefix, *import.dump)
                  : std::string(kSnapshotNotes.at(static_cast<std::size_t>(import.phase)));
  return Put(kImportItem, note, import.phase == ImportRecord::Phase::kDone);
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

Result<std::vector<CopyRecord>> ImportLedger::ReadCopies(const Rules& rules) {
  TRY_ASSIGN(const ResultSet rows,
             Select(fmt::format("item LIKE '{}%' AND name = {} ORDER BY item FOR UPDATE",
                                kCopyPrefix, Quoted(owner_))));
  std::vector<CopyRecord> copies;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const std::string key = rows.Text(row, "item").substr(kCopyPrefix.size());
    const TableName table{key.substr(0, key.find('\0')), key.substr(key.find('\0') + 1)};
    const std::string note = rows.Text(row, "note");
    std::optional<CopyRecord> copy = note.empty() || note.starts_with('`')
                                         ? FirstReleaseCopy(table, note, owner_, rules)
                                         : DecodeCopy(note);
    if (!copy) return UnreadableRecord();
    copy->table = table;
    copy->rows = ParseUnsigned(rows.Text(row, "rows_done")).value_or(0);
    copies.push_back(*std::move(copy));
  }
  return copies;
}

Status ImportLedger::Write(const CopyRecord& copy) {
  std::string note(1, kCopyFormat);
  ByteWriter(note)
      .U8(static_cast<std::uint8_t>(copy.method))
      .VarBytes(copy.destination.schema)
      .VarBytes(copy.destination.table)
      .VarBytes(copy.stage.schema)
      .VarBytes(copy.stage.table)
      .VarBytes(copy.columns);
  return Put(CopyItem(copy.table), note);
}

SqlStatement ImportLedger::CountRows(const TableName& table, std::int64_t rows) const {
  return {.sql = fmt::format("UPDATE {} SET rows_done = rows_done + {} WHERE {}", kLedgerTable,
                             rows, IsOwn(CopyItem(table))),
          .expected_rows = 1,
          .if_unexpected = {kOtherImport, "another session has undone this copy meanwhile"}};
}

std::string ImportLedger::RemovalOfCopy(const TableName& table) const {
  return fmt::format("DELETE FROM {} WHERE {}", kLedgerTable, IsOwn(CopyItem(table)));
}

TableName ImportLedger::StageFor(const std::string& owner, const TableName& destination,
                                 const std::string& columns) {
  return StageNamedFor(owner + '\0' + CopyKey(destination) + '\0' + columns);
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

Result<std::set<std::string>> ImportLedger::ReadOwners() {
  TRY_ASSIGN(const ResultSet rows, session_.Query("SELECT name FROM `binrelay`.`checkpoint`"));
  std::set<std::string> owners;
  for (const Row& row : rows.rows) owners.insert(row[0].value_or(""));
  return owners;
}

Result<std::map<TableName, std::string>> ImportLedger::TablesInOtherCopies() {
  const auto copying = static_cast<std::size_t>(ImportRecord::Phase::kCopying);
  TRY_ASSIGN(
      const ResultSet rows,
      Select(fmt::format(
          "item LIKE '{}%' AND name <> {} AND name IN (SELECT name FROM {} WHERE {} AND note "
          "= {})",
          kCopyPrefix, Quoted(owner_), kLedgerTable, ItemIs(kImportItem),
          Quoted(kSnapshotNotes[copying]))));
  std::map<TableName, std::string> tables;
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    const std::optional<CopyRecord> copy = DecodeCopy(rows.Text(row, "note"));
    if (copy && copy->method == CopyRecord::Method::kDirect) {
      tables[copy->destination] = rows.Text(row, "name");
    }
  }
  return tables;
}

Result<ResultSet> ImportLedger::Select(const std::string& condition) {
  return session_.Query(fmt::format("SELECT * FROM {} WHERE {}", kLedgerTable, condition));
}

Status ImportLedger::Put(std::string_view item, std::string_view note, bool is_done) {
  return session_.Execute(fmt::format("REPLACE INTO {} VALUES (_binary{}, {}, 0, {:d}, _binary{})",
                                      kLedgerTable, Quoted(item), Quoted(owner_), is_done,
                                      Quoted(note)));
}

std::string ImportLedger::IsOwn(std::string_view item) const {
  return fmt::format("{} AND name = {}", ItemIs(item), Quoted(owner_));
}

}  // namespace binrelay
