#pragma once

// Which changes must keep their order. Each change claims some keys, and two changes may trade
// places unless one has a key to itself that the other also claims.
//
// A key is a hash, so a collision costs order and never correctness. Each index also has a key of
// its own, which every change of one of its values shares. A change whose value is unknown, or
// equal to who knows what under its collation, takes that one to itself.

#include <vector>

#include "apply/dialect/values/column_binding.h"
#include "apply/sync/rows/foreign_key_index.h"
#include "protocol/rows/rows_event.h"

namespace binrelay {

struct Claim {
  std::uint64_t key = 0;
  bool is_exclusive = false;
};

struct Claims {
  std::vector<Claim> all;
  std::optional<std::uint64_t> row;  // Set if all that it has to itself is this key, of its row.
  bool may_cascade = false;
};

class ConflictKeys {
 public:
  // `identity` is the unique key by which rows are found, if there is one.
  ConflictKeys(const TargetTable& table, const std::vector<BoundColumn>& columns,
               const UniqueKey* identity, const TableRelations& relations);

  Claims Of(RowOp op, const RowImage& before, const RowImage& after) const;
  // Whether the table's rows have nothing to do with each other or with other tables.
  bool rows_are_independent() const { return rules_.empty() && !family_; }

 private:
  // What two values that the target calls equal have in common.
  enum class Equality {
    kBytes,
    kBytesUnpadded,  // Apart from spaces or zeros at the end.
    kAsciiFolded,    // The same, and apart from case, if both are printable ASCII.
    kNothingKnown,
  };
  enum class Role { kUnique, kReferenced, kReference };

  struct Part {
    std::size_t field = 0;
    Equality equality = Equality::kBytes;
    std::size_t prefix = 0;
    bool is_generated = false;
  };
  struct Rule {
    std::uint64_t index_key = 0;
    Role role = Role::kUnique;
    std::vector<Part> parts;
    bool is_opaque = false;  // Some part is not in the rows.
  };

  static Equality EqualityOf(const BoundColumn& column);
  static Rule MakeRule(std::uint64_t index_key, Role role, const UniqueKey& key,
                       const TargetTable& table, const std::vector<BoundColumn>& columns);
  void AddForeignKeys(const TargetTable& table, const std::vector<BoundColumn>& columns,
                      const TableRelations& relations);
  static bool Changes(const Rule& rule, const RowImage& before, const RowImage& after);
  static void ClaimValue(const Rule& rule, const RowImage& image, const RowImage& earlier,
                         std::vector<Claim>& claims);

  std::uint64_t table_key_;
  std::optional<Rule> identity_;
  std::vector<Rule> rules_;
  std::optional<std::uint64_t> family_;  // The key of all tables that foreign keys connect.
};

}  // namespace binrelay
