#include "apply/schema/table.h"

#include <algorithm>

#include "apply/schema/names.h"

namespace binrelay::schema {

bool Index::is_functional() const {
  return std::ranges::any_of(parts, [](const KeyPart& part) { return part.column.empty(); });
}

bool Index::Uses(std::string_view column) const {
  return std::ranges::any_of(parts, [column](const KeyPart& part) {
    return SameName(part.column, column) || part.expression.Names(column);
  });
}

bool ForeignKey::cascades() const {
  const auto acts = [](const std::string& action) {
    return action == "CASCADE" || action == "SET NULL";
  };
  return acts(on_delete) || acts(on_update);
}

const Index* Table::ClusteredKey() const {
  if (const Index* primary = FindNamed(indexes, "PRIMARY")) return primary;
  const auto identifies = [this](const KeyPart& part) {
    const Column* const column = FindNamed(columns, part.column);
    return column != nullptr && !column->nullable && !column->is_virtual() && part.prefix == 0;
  };
  for (const Index& index : indexes) {
    if (index.is_unique() && !index.is_hashed && std::ranges::all_of(index.parts, identifies))
      return &index;
  }
  return nullptr;
}

void Table::RenameColumns(const std::function<std::string(const std::string&)>& new_name) {
  for (Column& column : columns) {
    column.name = new_name(column.name);
    for (Expression* each : {&column.initial.value, &column.generation, &column.check}) {
      each->RenameColumns(new_name);
    }
  }
  for (Index& index : indexes) {
    for (KeyPart& part : index.parts) {
      if (!part.column.empty()) part.column = new_name(part.column);
      part.expression.RenameColumns(new_name);
    }
  }
  for (ForeignKey& key : foreign_keys) {
    for (std::string& column : key.columns) column = new_name(column);
    if (key.parent != name) continue;
    for (std::string& column : key.parent_columns) column = new_name(column);
  }
  for (Check& check : checks) check.condition.RenameColumns(new_name);
  partitioning.scheme.arguments.RenameColumns(new_name);
  partitioning.subscheme.arguments.RenameColumns(new_name);
}

bool LacksRollback(std::string_view engine) {
  return IsAmong(engine, "myisam aria memory heap csv archive");
}

}  // namespace binrelay::schema
