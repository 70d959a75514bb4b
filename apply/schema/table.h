#pragma once

// A table as its server holds it, with every default filled in and every key named.
// apply/schema/table_codec.cc stores each member, so a new one goes there too.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/data_type.h"
#include "apply/schema/expression.h"
#include "protocol/rows/table_map.h"

namespace binrelay::schema {

struct Default {
  enum class Kind {
    kNone,  // Also DEFAULT NULL.
    kLiteral,
    kNow,  // CURRENT_TIMESTAMP, to the column's precision.
    kExpression,
  };

  Kind kind = Kind::kNone;
  Expression value;

  friend bool operator==(const Default&, const Default&) = default;
};

struct Column {
  std::string name;
  DataType type;
  std::string collation;  // Empty unless the type has one.
  bool nullable = true;
  Default initial;
  bool updates_itself = false;  // ON UPDATE CURRENT_TIMESTAMP
  bool auto_increment = false;
  Expression generation;  // Empty unless it is generated.
  bool is_stored = false;
  bool is_invisible = false;
  bool is_compressed = false;
  std::optional<std::uint32_t> srid;
  Expression check;  // Only MariaDB keeps one with its column.
  std::string comment;
  std::string hints;  // Comments that only TiDB reads: /*T! ... */.

  bool is_generated() const { return !generation.empty(); }
  bool is_virtual() const { return is_generated() && !is_stored; }

  friend bool operator==(const Column&, const Column&) = default;
};

struct KeyPart {
  std::string column;  // Empty for an expression.
  Expression expression;
  std::uint32_t prefix = 0;  // 0 for the whole value.
  bool is_descending = false;

  friend bool operator==(const KeyPart&, const KeyPart&) = default;
};

struct Index {
  enum class Kind { kPrimary, kUnique, kPlain, kFullText, kSpatial };

  std::string name;
  Kind kind = Kind::kPlain;
  std::vector<KeyPart> parts;
  bool is_invisible = false;
  bool is_implicit = false;  // The server made it for a foreign key, and drops it for a better one.
  bool is_hashed = false;    // MariaDB's unique key on long values, through a hidden column.
  std::string parser;
  std::string comment;
  std::string hints;
  // In MariaDB, USING HASH on any other key. InnoDB ignores it, but no foreign key relies on the
  // key.
  bool asks_for_hash = false;

  bool is_unique() const { return kind == Kind::kPrimary || kind == Kind::kUnique; }
  bool is_functional() const;
  bool Uses(std::string_view column) const;

  friend bool operator==(const Index&, const Index&) = default;
};

struct ForeignKey {
  std::string name;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  std::string on_delete;  // Such as "CASCADE". Empty if it is not said.
  std::string on_update;

  // Whether it changes rows, which the binlog then lacks.
  bool cascades() const;

  friend bool operator==(const ForeignKey&, const ForeignKey&) = default;
};

struct Check {
  std::string name;
  Expression condition;
  bool is_enforced = true;
  bool is_adopted = false;  // It was read from a target, and has the name that it has there.

  friend bool operator==(const Check&, const Check&) = default;
};

struct Partition {
  std::string name;
  Expression bounds;  // Such as VALUES LESS THAN (10).
  std::string comment;
  std::vector<std::string> subpartitions;  // If they have names of their own.

  friend bool operator==(const Partition&, const Partition&) = default;
};

struct PartitionScheme {
  std::string method;  // Such as "RANGE COLUMNS" or "LINEAR KEY". Empty for none.
  Expression arguments;
  std::uint32_t count = 0;  // If it is said.

  friend bool operator==(const PartitionScheme&, const PartitionScheme&) = default;
};

struct Partitioning {
  PartitionScheme scheme;
  PartitionScheme subscheme;
  std::vector<Partition> partitions;

  bool empty() const { return scheme.method.empty(); }

  friend bool operator==(const Partitioning&, const Partitioning&) = default;
};

struct Table {
  enum class Kind { kTable, kView, kSequence };

  TableName name;
  Kind kind = Kind::kTable;
  // False if a statement could not be followed. The rest is then what was last known, if anything.
  bool is_known = false;
  std::string engine;                // In lower case.
  bool has_lacked_rollback = false;  // Whether it has ever had an engine such as MyISAM.
  std::string collation;
  std::vector<Column> columns;
  std::vector<Index> indexes;
  std::vector<ForeignKey> foreign_keys;
  std::vector<Check> checks;
  Partitioning partitioning;
  std::map<std::string, std::string> options;  // The others, by upper-case name. Values are SQL.
  std::string hints;

  bool has_definition() const { return is_known && kind == Kind::kTable; }
  // The key in whose order InnoDB keeps the rows. Null if it keeps them as they came.
  const Index* ClusteredKey() const;
  // Wherever the definition names one.
  void RenameColumns(const std::function<std::string(const std::string&)>& new_name);

  friend bool operator==(const Table&, const Table&) = default;
};

// Whether it stores rows and cannot roll back. With another, such as FEDERATED, InnoDB would mean
// something else.
bool LacksRollback(std::string_view engine);

}  // namespace binrelay::schema
