#pragma once

#include "apply/migrate/import/importer.h"
#include "apply/migrate/import/staged_rows.h"
#include "apply/migrate/import/table_copy.h"
#include "apply/migrate/import/worker_group.h"
#include "apply/sync/initial_copy.h"
#include "apply/sync/reporter.h"

namespace binrelay {

// Copies a source as it is at one moment, and leaves the checkpoint at that moment.
//
// That moment cannot be had again, so a copy that is cut short is undone and made anew. To keep
// that possible, rows for a table that others may fill too go to a staging table, and are moved
// only when the whole copy is there. From then on nothing depends on the source.
class Snapshot {
 public:
  using Context = InitialCopy::Context;

  explicit Snapshot(Context context);
  Status Run(ImportRecord::Phase phase);

 private:
  struct Part {
    const TableCopy* table;
    std::string condition;
  };

  Status Copy();
  Result<Bookmark> Freeze(WorkerGroup& workers, std::vector<SourceReader>& readers);
  Result<std::vector<Statement>> ReadDefinitions(SourceReader& reader);
  Status PrepareTable(const Statement& create, SourceReader& reader);
  Status CreateTable(const Statement& create);
  Result<bool> NeedsStage(const CopyRecord& record);
  Status CopyParts(WorkerGroup& workers, std::vector<SourceReader>& readers);
  Result<std::vector<CopyRecord>> ReadStaged();
  Status CheckCanMove();
  Status MoveStagedRows();
  Status MoveStage(const CopyRecord& copy);
  Result<NewColumnNames> GiveWayAndFindNames(const CopyRecord& copy);
  Status ExplainCollision(const Status& error, const TableName& table);

  Context context_;
  const Rules& rules_;
  const Endpoint& source_;
  ImportLedger ledger_;
  Importer importer_;
  SourceDefaults defaults_;
  std::map<TableName, std::uint64_t> estimates_;
  std::deque<TableCopy> tables_;
  std::vector<Part> parts_;
};

}  // namespace binrelay
