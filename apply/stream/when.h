#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "apply/stream/changes.h"
#include "apply/stream/start.h"

namespace binrelay {

// A point of a source's history as an operator names it: a time, a position or one GTID.
class When {
 public:
  using Point = std::variant<WallTime, Position, Gtid>;

  static Result<When> Parse(std::string_view text);
  std::string ToString() const;

  const Point& point() const { return point_; }
  bool is_position() const { return std::holds_alternative<Position>(point_); }
  // Whether a stream at `mark` has come to it, as far as can be told without the next transaction.
  bool IsReachedAt(const Bookmark& mark) const;
  // Whether the transaction that follows `mark` is at this point or after it. A position inside a
  // transaction stands for that transaction.
  bool IsReachedBy(const SourceTransaction& transaction, const Bookmark& mark) const;
  // Whether it is this transaction's GTID, or a position inside it.
  bool Names(const SourceTransaction& transaction) const;

 private:
  explicit When(Point point) : point_(std::move(point)) {}

  Point point_;
};

}  // namespace binrelay
