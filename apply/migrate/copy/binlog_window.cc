#include "apply/migrate/copy/binlog_window.h"

#include <algorithm>

#include "apply/schema/respell.h"
#include "apply/schema/syntax.h"

namespace binrelay {
namespace {

class DdlVisitor final : public QuietHandler {
 public:
  DdlVisitor(unsigned folding, const std::function<void(const Statement&)>& visit)
      : folding_(folding), visit_(visit) {}

  // A gap is for the applier's own stream to stop at.
  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    return !transaction.is_gap;
  }

  Status OnDdl(const Statement& logged) override {
    TRY_ASSIGN(const Statement statement, folding_ == 1 ? schema::FoldNames(logged) : logged);
    visit_(statement);
    return Status::Ok();
  }

 private:
  unsigned folding_;
  const std::function<void(const Statement&)>& visit_;
};

}  // namespace

Result<StreamStart> AwaitStored(const Feed& feed, Waiter& waiter, const Position& position) {
  constexpr Duration kPatience = std::chrono::seconds(5);
  const auto is_stored = [&] {
    return ComparePositions(feed.view.Get()->End().position, position) >= 0;
  };
  TRY(waiter.Until(is_stored, waiter.loop().Now() + kPatience));
  if (!is_stored())
    return Status(kNotYetStored, "waiting for the relay to fetch " + position.ToString());
  const auto view = feed.view.Get();
  Result<StreamStart> start = FindStart(
      *feed.reader, *view, StartPoint{StartPoint::Kind::kPosition, position}, view->End().epoch);
  // The relay may be just about to follow another server.
  if (!start.ok())
    return Status::Io("finding the source's current position in the stored binlog: " +
                      start.status().ToString());
  return start;
}

Result<Bookmark> ReadWindow(const Feed& feed, Waiter& waiter, const StreamStart& start, Place end,
                            ChangeHandler& handler) {
  constexpr unsigned kStepsBetweenPolls = 128;
  ChangeStream stream(feed.reader, feed.view.Get(), start);
  for (unsigned steps = 1; stream.place() < end; ++steps) {
    TRY_ASSIGN(const bool moved, stream.Step(handler));
    if (!moved)
      return Status::Io("the stored binlog ends before a position that it contained earlier");
    if (steps % kStepsBetweenPolls == 0) TRY(waiter.Poll());
  }
  return stream.bookmark();
}

Result<Bookmark> ReadDdlInWindow(const Feed& feed, Waiter& waiter, const StreamStart& start,
                                 Place end, unsigned folding,
                                 const std::function<void(const Statement&)>& visit) {
  DdlVisitor visitor(folding, visit);
  return ReadWindow(feed, waiter, start, end, visitor);
}

bool ChangesTables(const Statement& statement) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  if (kind == kCreateDatabase) return statement.syntax->or_replace;
  if (kind == kCreateTable)
    return statement.syntax->or_replace || !statement.syntax->is_conditional;
  return kind >= kDropDatabase && kind <= kDropIndex;
}

// Any other ALTER makes such a read fail, or leaves it right.
bool SpoilsSnapshot(const Statement& statement) {
  using enum StatementKind;
  if (statement.kind == kCreateIndex || statement.kind == kDropIndex) return false;
  if (statement.kind != kAlterTable) return ChangesTables(statement);
  const schema::Syntax& syntax = *statement.syntax;
  const auto changes_name = [](const schema::ColumnClause& clause) {
    return !clause.replaces.empty() && clause.replaces != clause.column.name;
  };
  const auto renames = [](const schema::ColumnTweak& tweak) { return tweak.new_name.has_value(); };
  const auto drops_column = [](const schema::DropClause& drop) {
    return drop.what == schema::DropClause::What::kColumn;
  };
  return statement.objects.size() > 1 || !syntax.opaque.empty() || syntax.partition_change ||
         syntax.partitioning || syntax.Option("ENGINE") != nullptr ||
         std::ranges::any_of(syntax.columns, changes_name) ||
         std::ranges::any_of(syntax.column_tweaks, renames) ||
         std::ranges::any_of(syntax.drops, drops_column);
}

}  // namespace binrelay
