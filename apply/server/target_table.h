#pragma once

// Tables as the target's catalogue describes them.

#include <optional>
#include <string>
#include <vector>

#include "apply/server/session.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

// In a column's comment, followed by the character set that the source's column has.
inline constexpr std::string_view kCharsetMark = "binrelay:charset=";
// In the comment of a text column, followed by MariaDB's type on the source: uuid, inet6 or inet4.
inline constexpr std::string_view kTypeMark = "binrelay:type=";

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
  bool counts_up = false;       // AUTO_INCREMENT
  bool has_default = false;
  bool is_invisible = false;
  bool is_indexed = false;
  Generated generated = Generated::kNo;
  std::string marked_charset;  // The source's, if the column's comment gives it.
  std::string marked_type;     // Likewise.
  std::string expression;      // If it is generated.
  std::string shown_type;      // `declared` with the members of a SET in their own case.

  // "binary" unless it holds text.
  std::string charset() const;
  bool is_integer() const { return type.ends_with("int") && !type.ends_with("point"); }
  bool is_floating() const { return type == "float" || type == "double"; }
  // Strict mode can refuse what the source has: a generated value that came with a warning, and a
  // FLOAT(M,D) that rounds up to its limit.
  bool MayWarn() const;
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
  std::vector<std::string> index_expressions;  // Of functional indexes.

  // Fails for a table to which rows cannot be applied exactly once.
  static Result<TargetTable> Read(ServerSession& session, const TableName& name);
  // For any table, such as one that is only read.
  static Result<TargetTable> Describe(ServerSession& session, const TableName& name);

  struct Obstacle {
    std::string what;
    std::string fix;  // A statement.
  };
  // What Read() would fail for. It also sets `is_sequence`.
  Result<std::optional<Obstacle>> FindObstacle(ServerSession& session);

  std::optional<std::size_t> Find(std::string_view column) const;
  // The columns of the first unique key that tells all rows apart. Empty if there is none.
  std::vector<const TargetColumn*> Key() const;
};

// Whether its tables can roll back, and be read at a snapshot.
bool IsTransactionalEngine(std::string_view engine);

struct ForeignKey {
  TableName child;
  TableName parent;
  std::vector<std::string> child_columns;
  std::vector<std::string> parent_columns;
  TableName child_as_named;  // In its own case.
};

// All that the target has. Names are in lower case, since a server may ignore case.
Result<std::vector<ForeignKey>> ReadForeignKeys(ServerSession& session);
TableName Lowered(const TableName& name);

}  // namespace binrelay
