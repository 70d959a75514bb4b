#pragma once

// How far loads and snapshots have got, and what each has put into the target. Every record belongs
// to one checkpoint name, its owner. ledger.cc alone knows how they are stored.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apply/server/session.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// An import as a whole. No applier starts until it is done.
struct ImportRecord {
  enum class Phase {
    kLoading,  // A load has begun.
    kCopying,  // A snapshot has begun, and can only be undone and made anew.
    kCopied,   // All its rows are in the target. It can still be undone.
    kMoving,   // Its staged rows are being moved, so it can only go on.
    kDone,
  };

  Phase phase = Phase::kLoading;
  std::optional<std::uint64_t> dump;  // The digest of a load's dump.
};

// One data file of a load.
struct FileRecord {
  std::uint64_t rows = 0;
  bool is_done = false;
};

// One source table of a snapshot.
struct CopyRecord {
  enum class Method {
    kNoRows,     // None has been written.
    kDirect,     // `rows` of them are in the destination.
    kUncounted,  // The same, by a release that kept no count.
    kStaged,     // They go to `stage`, and are moved from there.
  };

  TableName table;
  TableName destination;
  Method method = Method::kNoRows;
  TableName stage;      // Unless it is staged, there is no such table.
  std::string columns;  // Those that are written, as quoted names between commas.
  std::uint64_t rows = 0;
};

// A table of the target that a snapshot has created.
struct MadeTable {
  std::string owner;
  std::string digest;  // Of its definition just after that. Empty if it is not known.
};

// The target's table binrelay.imported, as one owner uses it.
class ImportLedger {
 public:
  ImportLedger(ServerSession& session, std::string owner)
      : session_(session), owner_(std::move(owner)) {}

  Status CreateIfMissing();
  // Forgets any earlier import of this owner.
  Status StartAnew(const ImportRecord& import);

  // Reads of an owner's own records wait for a commit that is still under way.
  Result<std::optional<ImportRecord>> ReadImport();
  Status Write(const ImportRecord& import);

  // Adds the record if there is none.
  Result<FileRecord> OpenFile(const std::string& file);
  // For the transaction that holds the rows after the first `from`.
  SqlStatement AdvanceFile(const std::string& file, std::uint64_t from, FileRecord to) const;

  // `rules` give what older records leave out.
  Result<std::vector<CopyRecord>> ReadCopies(const Rules& rules);
  Status Write(const CopyRecord& copy);
  // For the transaction that adds or removes those rows.
  SqlStatement CountRows(const TableName& table, std::int64_t rows) const;
  // SQL that removes the table's record.
  std::string RemovalOfCopy(const TableName& table) const;
  // Shards that fill the same columns of a destination share a staging table.
  static TableName StageFor(const std::string& owner, const TableName& destination,
                            const std::string& columns);

  // A claim says that an import puts rows into a table.
  Status Claim(const TableName& destination);
  Result<std::set<std::string>> ClaimantsOf(const TableName& destination);
  Status WriteMade(const TableName& destination, const std::string& digest);
  Result<std::vector<MadeTable>> MakersOf(const TableName& destination);
  // For a table that is not there: forgets who made it, and this owner's claim.
  Status ForgetTable(const TableName& destination);

  // All that have a checkpoint in the target, and so may write to it.
  Result<std::set<std::string>> ReadOwners();
  // The tables that others' snapshots write to directly and may yet have to empty, and whose.
  Result<std::map<TableName, std::string>> TablesInOtherCopies();

  const std::string& owner() const { return owner_; }

 private:
  Result<ResultSet> Select(const std::string& condition);
  Status Put(std::string_view item, std::string_view note, bool is_done = false);
  std::string IsOwn(std::string_view item) const;

  ServerSession& session_;
  std::string owner_;
};

}  // namespace binrelay
