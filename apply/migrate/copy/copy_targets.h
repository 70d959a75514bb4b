#pragma once

#include <string>
#include <vector>

#include "apply/migrate/copy/copy_ledger.h"
#include "apply/migrate/copy/source_definitions.h"
#include "apply/migrate/import/importer.h"
#include "apply/sync/copier.h"

namespace binrelay {

// Makes, empties and removes the target's tables for a copy. It never removes what another name or
// the user has put there. Each call can be stopped at any point and made again.
class CopyTargets {
 public:
  // The arguments must outlive it.
  CopyTargets(const Copier::Context& context, CopyLedger& copies, ImportLedger& ledger,
              Importer& importer)
      : context_(context),
        session_(context.target.control()),
        rules_(context.schema.rules()),
        copies_(copies),
        ledger_(ledger),
        importer_(importer) {}

  // Makes databases, tables, functions and views. Returns the records of the tables that want rows,
  // which are stored as being defined until the caller writes them.
  Result<std::vector<CopyRecord>> Define(const SourceDefinitions& definitions,
                                         SourceReader& source);
  // For a record that is still being defined, and has no rows: the source may have another
  // definition by now.
  Status Undefine(const CopyRecord& record);

  // Leaves the record empty, and stores it. No worker may be able to commit to it. Fails with
  // kCopyMixed if the table has rows that are not the copy's.
  Status Empty(CopyRecord& record);
  Status RenewStage(const CopyRecord& record);
  Status DropStage(const CopyRecord& record);

  // These fail with kCannotRecopy. The first: unless the table's destination holds just what the
  // source's does.
  Status CheckIsMirror(const TableName& table);
  Status CheckNotFiltered(const TableName& table, const std::vector<std::string_view>& kinds);
  Status CheckHasColumns(const TableName& table);

 private:
  Status CreateTable(const Statement& create, CopyRecord& record);
  Status ChooseMethod(CopyRecord& record);
  Result<bool> MayDrop(const CopyRecord& record);
  Status RemoveRows(const CopyRecord& record);
  Status Truncate(ServerSession& writer, const CopyRecord& record);
  Status DeleteAll(ServerSession& writer, const CopyRecord& record);
  Status Mixed(const CopyRecord& record) const;
  Result<std::set<std::string>> OtherWritersOf(const TableName& table);
  // The sources of one configuration make their tables together.
  bool IsStranger(const std::string& owner) const {
    return !context_.migration.sources.contains(owner);
  }

  const Copier::Context& context_;
  ServerSession& session_;
  const Rules& rules_;
  CopyLedger& copies_;
  ImportLedger& ledger_;
  Importer& importer_;
};

// A name that no other staging table has.
TableName NewStageName();

}  // namespace binrelay
