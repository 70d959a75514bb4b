#pragma once

// Tables as the target's catalogue describes them.

#include <optional>
#include <string>
#include <vector>

#include "apply/target/session.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

struct TargetColumn {
  enum class Generated { kNo, kStored, kVirtual };

  std::string name;
  std::string declared;   // Such as "decimal(10,2) unsigned".
  std::string type;       // Its first word.
  std::string collation;  // Empty unless it holds text.
  unsigned scale = 0;     // The last number in the declaration's brackets.
  bool is_unsigned = false;
  bool nullable = false;
  bool updates_itself = false;  // ON UPDATE CURRENT_TIMESTAMP
  bool is_indexed = false;
  Generated generated = Generated::kNo;
  std::string marked_charset;  // The source's, if the column's comment gives it.

  // "binary" unless it holds text.
  std::string charset() const;
};

struct UniqueKey {
  struct Part {
    std::optional<std::size_t> column;  // Nothing for an expression.
    std::size_t prefix = 0;             // 0 for the whole value.
  };

  std::vector<Part> parts;
};

struct TargetTable {
  TableName name;
  std::vector<TargetColumn> columns;
  std::vector<UniqueKey> unique_keys;  // The primary key comes first.
  std::size_t hidden_hashes = 0;       // Columns that MariaDB keeps for long unique keys.
  bool is_sequence = false;

  // Fails for a table to which rows cannot be applied exactly once.
  static Result<TargetTable> Read(TargetSession& session, const TableName& name);

  std::optional<std::size_t> Find(std::string_view column) const;
};

struct ForeignKey {
  TableName child;
  TableName parent;
  std::vector<std::string> child_columns;
  std::vector<std::string> parent_columns;
};

// All that the target has. Names are in lower case, since a server may ignore case.
Result<std::vector<ForeignKey>> ReadForeignKeys(TargetSession& session);
TableName Lowered(const TableName& name);

}  // namespace binrelay
