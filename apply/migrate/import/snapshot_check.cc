#include "apply/migrate/import/snapshot_check.h"

#include <algorithm>

#include "apply/schema/syntax.h"
#include "apply/stream/change_stream.h"

namespace binrelay {
namespace {

// Any other change of a table makes a later read of it fail, or leaves that read right.
bool MovesNames(const Statement& statement) {
  if (statement.kind == StatementKind::kRenameTable) return true;
  if (statement.kind != StatementKind::kAlterTable) return false;
  const schema::Syntax& syntax = *statement.syntax;
  const auto changes_name = [](const schema::ColumnClause& clause) {
    return !clause.replaces.empty() && clause.replaces != clause.column.name;
  };
  const auto renames = [](const schema::ColumnTweak& tweak) { return tweak.new_name.has_value(); };
  const auto drops_column = [](const schema::DropClause& drop) {
    return drop.what == schema::DropClause::What::kColumn;
  };
  return statement.objects.size() > 1 || !syntax.opaque.empty() ||
         std::ranges::any_of(syntax.columns, changes_name) ||
         std::ranges::any_of(syntax.column_tweaks, renames) ||
         std::ranges::any_of(syntax.drops, drops_column);
}

class DdlWatch final : public ChangeHandler {
 public:
  DdlWatch(const Rules& rules, Position defined) : rules_(rules), defined_(std::move(defined)) {}

  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    is_early_ = !(ComparePositions(transaction.start, defined_) >= 0);
    return true;
  }
  Status OnRow(const RowChange& /*change*/) override { return Status::Ok(); }
  Status OnRowsAsStatement(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    return Status::Ok();
  }

  Status OnDdl(const Statement& statement) override {
    const auto is_copied = [this](const NamedObject& object) {
      return rules_.Includes(object.name);
    };
    if (std::ranges::none_of(statement.objects, is_copied)) return Status::Ok();
    if (!is_early_ && !MovesNames(statement)) return Status::Ok();
    return Status::Io("the snapshot starts again, since the source ran " + statement.Excerpt());
  }

 private:
  const Rules& rules_;
  Position defined_;
  bool is_early_ = false;
};

}  // namespace

Status CheckDefinitionsHeld(const Feed& feed, Waiter& waiter, const Rules& rules,
                            const SnapshotSpan& span) {
  TRY(waiter.Until(
      [&] { return ComparePositions(feed.view.Get()->End().position, span.copied) >= 0; }));
  const auto view = feed.view.Get();
  TRY_ASSIGN(const StreamStart start, FindStart(*feed.reader, *view, span.moment));
  ChangeStream stream(feed.reader, view, start);
  DdlWatch watch(rules, span.defined);
  for (bool moved = true; moved && ComparePositions(stream.bookmark().position, span.copied) < 0;) {
    TRY_ASSIGN(moved, stream.Step(watch));
    TRY(waiter.Poll());
  }
  return Status::Ok();
}

}  // namespace binrelay
