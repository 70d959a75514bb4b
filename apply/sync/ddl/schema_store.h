#pragma once

#include <set>
#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/sync/checkpoint.h"

namespace binrelay {

// One applier's model of its source, kept in the target's table binrelay.source_schema. What is
// stored is always the model at the checkpoint, since changes commit with the batch that passes
// their statement.
class SchemaStore {
 public:
  SchemaStore(Target& target, Checkpoint& checkpoint, std::string name)
      : target_(target), checkpoint_(checkpoint), name_(std::move(name)) {}

  // Call once the checkpoint is taken over. A model that has not followed this checkpoint all along
  // is thrown away.
  Status Open();

  const schema::Catalogue& catalogue() const { return catalogue_; }
  // The checkpoint's `unfinished` when the model began, if a release without one left it so.
  const std::string& inherited_transaction() const { return inherited_transaction_; }

  void Apply(const schema::SchemaChange& change);
  void Put(schema::Table table);
  // The statements that store all changes since the last call.
  std::vector<SqlStatement> TakeUnsaved();

  // Applies and stores what was already so at the checkpoint. Needs a session outside a
  // transaction.
  Status ApplyNow(const schema::SchemaChange& change);

 private:
  SqlStatement Write(const TableName& name, Bytes definition) const;
  SqlStatement Save(const TableName& name) const;

  Target& target_;
  Checkpoint& checkpoint_;
  std::string name_;
  schema::Catalogue catalogue_;
  std::set<TableName> unsaved_;  // A database has no `table`.
  std::string inherited_transaction_;
};

// The names of the appliers whose sources have such a table.
Result<std::set<std::string>> OwnersOfModelsWith(ServerSession& session, const TableName& table);

}  // namespace binrelay
