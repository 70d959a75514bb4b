#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/table.h"
#include "base/status.h"

namespace binrelay::schema {

using TablePointer = std::shared_ptr<const Table>;
// For each column of a table after a change: which one it was before, unless it is new.
using ColumnOrigins = std::vector<std::optional<std::size_t>>;

struct TableChange {
  TablePointer before;  // Null if it is created.
  TablePointer after;   // Null if it is dropped.
  ColumnOrigins origins;
  // The server makes it by itself, as when a child's foreign key follows a renamed parent.
  bool is_side_effect = false;

  bool is_known() const { return (!before || before->is_known) && (!after || after->is_known); }
};

struct DatabaseChange {
  std::string name;
  std::optional<std::string> collation;  // Nothing if it is dropped.
};

// What one statement does.
struct SchemaChange {
  std::vector<TableChange> tables;  // In the order in which they happen.
  std::optional<DatabaseChange> database;
  Status doubt;  // Unless OK, why the statement could not be followed.
};

// A server's databases, tables and views at one point of its history. It may lack any that were
// made before that history began. A copy shares the tables, which never change.
class Catalogue {
 public:
  // These give null for one that it lacks.
  TablePointer Find(const TableName& name) const;
  const std::string* CollationOf(const std::string& database) const;

  const std::map<TableName, TablePointer>& tables() const { return tables_; }
  const std::map<std::string, std::string>& databases() const { return databases_; }

  void Put(TablePointer table);
  void Apply(const SchemaChange& change);

 private:
  std::map<TableName, TablePointer> tables_;
  std::map<std::string, std::string> databases_;
};

}  // namespace binrelay::schema
