#pragma once

#include "apply/import/crew.h"
#include "apply/import/importer.h"
#include "apply/import/table_copy.h"
#include "apply/reporter.h"

namespace binrelay {

// Copies a source as it is at one moment, and leaves the checkpoint at that moment.
//
// That moment cannot be had again, so a copy that is cut short is undone and made anew. To keep
// that possible, rows for a table that other shards fill too go to a table of their own, and are
// moved only when the whole copy is there. From then on nothing depends on the source.
class Snapshot {
 public:
  // The notes of the ledger's item for the whole.
  static constexpr std::string_view kCopying = "snapshot: copying", kMoving = "snapshot: moving";

  struct Context {
    const ApplierOptions& options;
    const Feed& feed;
    Migration& migration;
    Target& target;
    Checkpoint& checkpoint;
    SchemaChanges& schema;
    ApplierReporter& reporter;
    Log log;
  };

  explicit Snapshot(Context context);
  // Goes on from the stage that `note` names.
  Status Run(std::string_view note);

 private:
  struct Part {
    const TableCopy* table;
    std::string condition;
  };

  Status Copy();
  Status UndoEarlierCopy();
  Result<Bookmark> Freeze(Crew& crew, std::vector<SourceReader>& readers);
  Result<std::vector<Statement>> ReadDefinitions(SourceReader& reader);
  Status PrepareTable(const Statement& create, SourceReader& reader);
  Status CopyParts(Crew& crew, std::vector<SourceReader>& readers);
  Status MoveSharedRows();
  TableName StageOf(const TableName& table) const;

  Context context_;
  const Rules& rules_;
  const Endpoint& source_;
  ImportLedger ledger_;
  Importer importer_;
  std::map<TableName, std::uint64_t> estimates_;
  std::deque<TableCopy> tables_;
  std::vector<Part> parts_;
};

}  // namespace binrelay
