#pragma once

// What a statement says, in typed clauses. What it means depends on the server and on the
// catalogue.

#include <optional>
#include <string>
#include <vector>

#include "apply/schema/statement.h"
#include "apply/schema/table.h"
#include "protocol/rows/rows_event.h"

namespace binrelay::schema {

// Bytes of the statement's text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Either name may be empty, or "default".
struct CharsetClause {
  std::string charset;
  std::string collation;
  bool is_binary = false;  // The attribute BINARY.
  bool charset_is_last = false;

  bool empty() const { return charset.empty() && collation.empty() && !is_binary; }
};

// Throughout, `is_conditional` is MariaDB's IF EXISTS or IF NOT EXISTS.

// A column of CREATE TABLE, or ADD, CHANGE or MODIFY.
struct ColumnClause {
  Column column;  // As it is written.
  std::string replaces;
  CharsetClause charset;
  std::optional<bool> nullable;
  std::optional<std::string> after;  // Empty for FIRST.
  bool is_conditional = false;
};

// RENAME COLUMN, or ALTER COLUMN.
struct ColumnTweak {
  std::string name;
  std::optional<std::string> new_name;
  std::optional<Default> initial;
  std::optional<bool> is_invisible;
  bool is_conditional = false;
};

// An index, or a foreign key with the index that it asks for.
struct KeyClause {
  Index index;
  std::optional<ForeignKey> foreign_key;
  std::string constraint_name;
  std::string of_column;  // If it is an attribute of that column.
  bool is_conditional = false;
  bool says_match = false;  // Such as MATCH SIMPLE.
};

// RENAME INDEX, ALTER INDEX, or ALTER CHECK.
struct KeyTweak {
  std::string name;
  std::optional<std::string> new_name;
  std::optional<bool> is_invisible;
  std::optional<bool> is_enforced;
  bool is_conditional = false;
};

struct CheckClause {
  Check check;
  std::string of_column;
  bool is_conditional = false;
};

struct DropClause {
  enum class What { kColumn, kIndex, kForeignKey, kCheck, kConstraint };

  What what = What::kColumn;
  std::string name;
  bool is_conditional = false;
};

struct OptionClause {
  std::string name;   // In upper case.
  std::string value;  // As SQL.
  Span value_span;
};

// A change of some of a table's partitions.
struct PartitionClause {
  enum class Verb { kAdd, kDrop, kTruncate, kCoalesce, kReorganize, kExchange, kMaintain };

  Verb verb = Verb::kMaintain;
  std::vector<std::string> names;  // Empty for all.
  std::vector<Partition> definitions;
  std::uint32_t count = 0;
  bool validates = true;
  bool is_conditional = false;
};

// A table that a statement names without changing it: after LIKE and REFERENCES, and in a view.
struct Reference {
  NamedObject table;
  bool is_bare_qualifier = false;  // As t in t.c, which must stay without a schema.
};

struct ViewSyntax {
  Span verb;                  // CREATE, ALTER or DROP.
  std::vector<Span> definer;  // A span for each token, since a versioned comment may lie between.
  std::vector<Span> if_not_exists;
  std::vector<Token> body;     // All after the name.
  std::vector<Token> aliases;  // Of its tables, where they are given and where they are used.
};

struct Syntax {
  bool or_replace = false;
  bool is_conditional = false;
  bool ignores_errors = false;    // ALTER IGNORE
  bool asks_for_copy = false;     // ALGORITHM = COPY, or ORDER BY.
  bool asks_for_rebuild = false;  // FORCE
  bool is_sequence = false;
  // Clauses that the parser does not know. With any, the rest is incomplete.
  std::vector<std::string> opaque;
  std::vector<Reference> references;

  // CREATE INDEX and DROP INDEX are read as the ALTER TABLE that they stand for.
  std::optional<TableName> like;
  std::vector<ColumnClause> columns;
  std::vector<ColumnTweak> column_tweaks;
  std::vector<KeyClause> keys;
  std::vector<KeyTweak> key_tweaks;
  std::vector<CheckClause> checks;
  std::vector<DropClause> drops;
  std::vector<OptionClause> options;
  CharsetClause default_charset;  // Of a database too.
  std::optional<CharsetClause> convert_to;
  std::optional<Partitioning> partitioning;  // Empty for REMOVE PARTITIONING.
  std::optional<PartitionClause> partition_change;
  std::optional<TableName> new_name;
  std::vector<Span> start_transaction;
  std::string hints;

  ViewSyntax view;
  // For rows that were logged as a statement: all that it may do to them. Empty if that is unknown.
  std::vector<RowOp> row_ops;

  // The last such option's value, or null.
  const std::string* Option(std::string_view name) const {
    const std::string* value = nullptr;
    for (const OptionClause& option : options) value = option.name == name ? &option.value : value;
    return value;
  }
};

}  // namespace binrelay::schema
