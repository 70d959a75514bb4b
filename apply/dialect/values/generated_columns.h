#pragma once

// A target computes generated columns itself, and has to get what the source got.
//
// The source's value of a stored column comes with its row, so a statement after the write checks
// it.
//
// An expression such as DATE(at) on a TIMESTAMP depends on the session's time zone, which the
// binlog does not give. Such a row is written in the source's own zone if that gives the source's
// values. Otherwise the target picks an offset that does, in the same transaction and with no round
// trip.
//
// An index on a virtual column or an expression is always kept as the source's own zone computes
// it. InnoDB finds an entry by computing it again, so a mix of zones would corrupt the index.

#include <optional>
#include <string>
#include <vector>

#include "apply/dialect/values/expression_text.h"

namespace binrelay {

inline constexpr Status::Reason kGeneratedValueDiffers = StopReason("generated_value_differs");
inline constexpr Status::Reason kSourceZoneUnknown = StopReason("source_zone_unknown");

class GeneratedColumns {
 public:
  struct Change {
    RowLiterals before;  // Empty for an insert.
    RowLiterals after;   // Empty for a delete.
    std::string where;   // A clause that finds the row, if any literal is a column's name.
    bool needs_usual_zone = false;
  };

  // Statements for around a write.
  struct Bracket {
    std::vector<SqlStatement> before;
    std::vector<SqlStatement> after;
  };

  // `table` must outlive it. `source_zone` is that of Target::source_zone(). Rows go `into` a table
  // like it, if that is given.
  GeneratedColumns(const TargetTable& table, std::string source_zone,
                   const std::optional<TableName>& into = std::nullopt);

  // Whether rows need nothing of this class.
  bool empty() const { return checked_.empty() && !depend_on_zone(); }
  // If so, each TIMESTAMP must be written with InSessionZone().
  bool depend_on_zone() const { return !zoned_stored_.empty() || are_indexed_by_zone(); }
  bool are_indexed_by_zone() const { return !zoned_indexes_.empty(); }
  // Whether this class looks at a column's literal.
  bool Reads(std::size_t column) const { return is_read_[column]; }
  // To add to an UPDATE, since a server may not compute a column whose inputs stay the same.
  std::string Recomputation() const;

  // Fails if only the source's zone could say what the change is to give, and that is not known.
  Status CheckCanCompute(const Change& change) const;

  // A condition that finds the row by its key if it has the source's values. Empty if it has no key
  // or no such values.
  std::string MatchOf(const RowLiterals& row) const;
  // Fails unless each condition finds a row.
  SqlStatement Verify(const std::vector<std::string>& matches) const;

  // For a write in the source's zone, or in UTC if that is not known.
  Bracket InUsualZone() const;
  // Whether that is one offset, in which every TIMESTAMP can be written exactly.
  bool has_fixed_zone() const;
  // A condition, for a session in UTC, that a new row comes out right in the usual zone.
  std::string FitsUsualZone(const RowLiterals& row) const;
  // For one change, in whichever zone gives the right values. It includes the check.
  Bracket InZoneThatFits(const Change& change) const;

 private:
  bool DependsOnZone(const std::string& expression) const;
  std::string UsualZone() const;
  std::vector<std::size_t> KeyOf(const RowLiterals& row) const;
  std::string Fits(const Change& change, const std::string& zone) const;
  std::string IsExact(const Change& change, const std::string& zone) const;
  std::string Candidates(const Change& change) const;
  std::string ChooseZone(const Change& change) const;
  bool LacksSourceValue(const Change& change) const;
  std::vector<std::string> SameValues(const RowLiterals& row) const;
  std::string KeylessMismatch(const RowLiterals& row) const;
  SqlStatement Count(const std::string& condition, std::uint64_t expected) const;

  const TargetTable* table_;
  std::string zone_;
  std::string quoted_name_;
  std::vector<std::size_t> zoned_stored_;
  std::vector<std::string> zoned_indexes_;  // Their expressions.
  std::vector<std::size_t> checked_;        // Stored columns, and virtual ones of zoned indexes.
  std::vector<bool> is_read_;
};

}  // namespace binrelay
