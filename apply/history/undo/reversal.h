#pragma once

// The SQL that takes one row change back, if the row is still as that change left it. The script
// and --target both run it, so they cannot differ.

#include <string>
#include <vector>

#include "apply/history/row_sql.h"
#include "apply/stream/changes.h"
#include "base/bytes.h"

namespace binrelay {

// A reversal leaves one of these in @outcome.
inline constexpr std::string_view kUndone = "undone";
inline constexpr std::string_view kAlreadyUndone = "already";
inline constexpr std::string_view kConflict = "conflict";
inline constexpr std::string_view kOverwritten = "overwritten";
// The row was written and came out otherwise, as by a trigger. The undo must not commit.
inline constexpr std::string_view kRewritten = "rewritten";

// Whether a reversal consults the ledger, and is the first of its run to do so.
enum class LedgerUse { kNone, kFirst, kLater };

struct ReversalOptions {
  bool overwrites = false;    // Whether a conflict is settled, if the table has a key.
  bool has_triggers = false;  // As far as is known.
  std::vector<std::size_t> cascading_fields;  // Those that children follow by ON UPDATE CASCADE.
};

struct Reversal {
  TableName table;
  std::string transaction;  // Its GTID, or else its position.
  std::string id;           // Tells this change from all others, for the ledger.
  std::string subject;      // The row and the transaction, for a person.

  // One statement in three pieces, so that the ledger can add to its condition.
  std::string action;
  std::string condition;  // Empty for an INSERT.
  std::string limit;
  std::string outcome;                  // An expression, for right after that statement.
  std::vector<std::string> enter_zone;  // Statements, if it does not run in UTC.
  std::vector<std::string> overwrite;   // Statements that settle a conflict.
  bool cascades = false;                // Whether it runs with foreign keys on.

  // The images must be whole.
  static Result<Reversal> Of(const RowChange& change, const RowSql& sql,
                             const ReversalOptions& options);

  std::vector<std::string> Statements(LedgerUse ledger) const;

  // Malformed input fails the reader.
  static Reversal Read(ByteReader& in);
  void Write(ByteWriter& out) const;
};

// Sets up a session for reversals, and begins their transaction.
std::vector<std::string> BeginReversals();

}  // namespace binrelay
