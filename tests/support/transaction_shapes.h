#pragma once

// Every sequence of events that MySQL or MariaDB writes after a transaction's GTID event.

#include <cstdint>

#include "tests/support/event_drafts.h"
#include "tests/support/random.h"

namespace binrelay::test {

enum class Shape {
  kRows,
  kLarge,             // Row events of ShapeInput::large_bytes in all.
  kNonTransactional,  // Ends with COMMIT, not Xid.
  kDdl,
  kDdlWithVariables,  // Its statement is not its first event.
  kCreateSelect,
  kXaPrepare,
  kXaDecision,
  kXaOnePhase,
  kSavepoints,
  kRollback,
  kEmpty,
  kStatement,
  kLoadData,
  kRowsQuery,  // With the statement's text, and for MySQL a partial JSON update.
  kCompressed,
  kCompressedDdl,  // MySQL leaves it plain.
  kCompressedXaPrepare,
  kIncident,  // MariaDB writes it with no GTID event, so there it is not a transaction.
};
inline constexpr std::size_t kShapeCount = static_cast<std::size_t>(Shape::kIncident) + 1;

struct ShapeInput {
  Flavor flavor = Flavor::kMySql;
  std::uint64_t xid = 0;
  XaName xa;
  std::size_t large_bytes = 0;
};

Drafts DraftShape(Shape shape, const ShapeInput& input, Random& random);

// The flags of the MariaDB GTID event that opens this shape.
std::uint8_t MariaDbFlags(Shape shape);

}  // namespace binrelay::test
