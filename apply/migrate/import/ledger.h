#pragma once

// How far loads and snapshots have got, and what each has put into the target. Every record belongs
// to one checkpoint name, its owner. ledger.cc alone knows how they are stored.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apply/server/session.h"

namespace binrelay {

// A load or a first snapshot as a whole.
struct ImportRecord {
  enum class Phase {
    kLoading,   // A load has begun. No applier starts until it is done.
    kDefining,  // A snapshot is making its tables, and the checkpoint has no place yet.
    kMoving,    // A snapshot of the first release is moving its staged rows.
    kCopying,   // The snapshot's tables are in binrelay.copies.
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

// One source table of a snapshot that the first release has begun.
struct FirstReleaseCopy {
  TableName table;
  TableName stage;      // Where its rows went if shards may share their table.
  std::string columns;  // Those that are written. Empty if no row has been.
};

// A table of the target that a snapshot has created.
struct MadeTable {
  std::string owner;
  std::string digest;  // Of its definition just after that. Empty if it is not known.
};

// A table of the target that may lack these indexes: see DeferredIndexes.
struct DeferredTable {
  struct Index {
    std::string name;
    std::string definition;  // Such as KEY `k` (`k`).
  };

  TableName name;
  std::vector<Index> indexes;
};

// The target's table binrelay.imported, as one owner uses it.
class ImportLedger {
 public:
  ImportLedger(ServerSession& session, std::string owner)
      : session_(session), owner_(std::move(owner)) {}

  Status CreateIfMissing();
  // Forgets any earlier import of this owner, but for the indexes that it has yet to build.
  Status StartAnew(const ImportRecord& import);

  // Reads of an owner's own records wait for a commit that is still under way.
  Result<std::optional<ImportRecord>> ReadImport();
  Status Write(const ImportRecord& import);

  // Adds the record if there is none.
  Result<FileRecord> OpenFile(const std::string& file);
  // For the transaction that holds the rows after the first `from`.
  SqlStatement AdvanceFile(const std::string& file, std::uint64_t from, FileRecord to) const;

  SqlStatement Writing(const ImportRecord& import) const;

  Result<std::vector<FirstReleaseCopy>> ReadFirstReleaseCopies();
  SqlStatement RemovingFirstReleaseCopies() const;

  // The rules under which the applier has run, in a form of the caller's own.
  Result<std::optional<std::string>> ReadRules();
  SqlStatement WritingRules(std::string_view rules) const;

  // The source's views that could not be made.
  Result<std::set<TableName>> ReadLeftOutViews();
  Status LeaveOutView(const TableName& view);

  // A claim says that an import puts rows into a table.
  Status Claim(const TableName& destination);
  Result<std::set<std::string>> ClaimantsOf(const TableName& destination);
  Status WriteMade(const TableName& destination, const std::string& digest);
  Result<std::vector<MadeTable>> MakersOf(const TableName& destination);
  // For a table that is not there: forgets who made it, and this owner's claim.
  Status ForgetTable(const TableName& destination);

  Result<std::vector<DeferredTable>> ReadDeferred();
  Status WriteDeferred(const DeferredTable& table);
  // Returns whether any owner has such a record of the table, and makes it this one's too.
  Result<bool> AdoptDeferred(const TableName& table);
  Status RemoveDeferred(const TableName& table);

  // All that have a checkpoint in the target, and so may write to it.
  Result<std::set<std::string>> ReadOwners();

  const std::string& owner() const { return owner_; }

 private:
  Result<ResultSet> Select(const std::string& condition);
  Result<ResultSet> SelectOwn(std::string_view prefix);
  SqlStatement Putting(std::string_view item, std::string_view note, bool is_done = false) const;
  Status Put(std::string_view item, std::string_view note);
  std::string IsOwn(std::string_view item) const;

  ServerSession& session_;
  std::string owner_;
};

}  // namespace binrelay
