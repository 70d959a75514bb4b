#pragma once

#include <memory>
#include <optional>
#include <string>

#include "apply/schema/interpret.h"
#include "apply/sync/ddl/ddl.h"
#include "apply/sync/ddl/schema_store.h"
#include "apply/sync/merge/shard_directory.h"
#include "base/log.h"

namespace binrelay {

// What an applier knows of its source's tables. It follows the source's statements, checks them
// against the rows, and adopts from the target what was made before its history began.
class SourceSchema {
 public:
  // `directory` is null unless tables are rearranged.
  SourceSchema(Target& target, SchemaStore& store, const schema::ServerRules& server,
               const Rules& rules, ShardDirectory* directory, std::optional<Endpoint> endpoint,
               Log log)
      : target_(target),
        store_(store),
        server_(server),
        rules_(rules),
        directory_(directory),
        endpoint_(std::move(endpoint)),
        log_(std::move(log)) {}

  void SetDirectory(ShardDirectory* directory) { directory_ = directory; }

  // What the statement needs and the model lacks, as a change that adds it. Unless `reads_tables`,
  // the target's tables are not looked at: the statement may have changed them already.
  Result<schema::SchemaChange> FindMissing(const Statement& statement, bool reads_tables);
  Ddl Interpret(const Statement& statement) const;

  // A layout with the signs and character sets that the model knows. With `adds_names`, the names
  // too. A table that its rows contradict becomes unknown.
  Result<std::shared_ptr<const TableMap>> Describe(const std::shared_ptr<const TableMap>& layout,
                                                   bool adds_names);

  // An included database or table that the source tells from this one, and the target would not.
  std::optional<TableName> FindLookalike(const TableName& name) const;
  // Fails if the statement is about a name that has one.
  Status CheckNamesAreDistinct(const Statement& statement) const;
  // Fails if IF EXISTS or IF NOT EXISTS could find, on the target, a table of another name that
  // the model has not seen.
  Status CheckFindsNoLookalike(const Statement& statement);

 private:
  bool target_confuses_names() const;
  Result<bool> TargetHasOtherOrder(const schema::Table& table);
  void AskForEngine(schema::Table& table);
  Status AddMissingDatabase(const Statement& statement, schema::SchemaChange& missing);
  Result<std::optional<schema::Table>> Adopt(const TableName& name, bool is_there,
                                             bool reads_tables);

  Target& target_;
  SchemaStore& store_;
  const schema::ServerRules& server_;
  const Rules& rules_;
  ShardDirectory* directory_;
  std::optional<Endpoint> endpoint_;  // The source's.
  Log log_;
};

}  // namespace binrelay
