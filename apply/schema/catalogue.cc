#include "apply/schema/catalogue.h"

namespace binrelay::schema {

TablePointer Catalogue::Find(const TableName& name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

const std::string* Catalogue::CollationOf(const std::string& database) const {
  const auto found = databases_.find(database);
  return found == databases_.end() ? nullptr : &found->second;
}

void Catalogue::Put(TablePointer table) {
  TablePointer& slot = tables_[table->name];
  slot = std::move(table);
}

void Catalogue::Apply(const SchemaChange& change) {
  for (const TableChange& table : change.tables) {
    if (table.before) tables_.erase(table.before->name);
    if (table.after) Put(table.after);
  }
  if (!change.database) return;
  databases_.erase(change.database->name);
  if (change.database->collation) databases_[change.database->name] = *change.database->collation;
}

}  // namespace binrelay::schema
