#include "apply/migrate/copy/rule_review.h"

#include <fmt/core.h>

#include "apply/migrate/copy/binlog_window.h"

namespace binrelay {
namespace {

enum class TableFill { kMissing, kEmpty, kFilled, kUnreadable };

Result<TableFill> FillOf(ServerSession& session, const TableName& table) {
  const Result<bool> has_rows = HasRows(session, table);
  if (IsMissing(has_rows.status())) return TableFill::kMissing;
  if (has_rows.status().code() == Status::Code::kServer) return TableFill::kUnreadable;
  TRY(has_rows.status());
  return *has_rows ? TableFill::kFilled : TableFill::kEmpty;
}

// Those that the source has at the checkpoint, as far as can be told. The model knows some that the
// account cannot see, and what the stream has yet to create is no matter.
Result<std::set<TableName>> TablesAtCheckpoint(const Copier::Context& context, SourceReader& source,
                                               const Bookmark& checkpoint) {
  const Feed& feed = context.feed;
  Waiter& waiter = context.target.waiter();
  std::set<TableName> tables;
  TRY_ASSIGN(const std::vector<SourceObject> objects, source.ListObjects());
  for (const SourceObject& object : objects) {
    if (object.kind == SourceObject::Kind::kTable) tables.insert(object.name);
  }
  if (const Result<Bookmark> end = source.ReadEnd(); end.ok())
    TRY(AwaitStored(feed, waiter, end->position));
  const auto view = feed.view.Get();
  TRY_ASSIGN(const StreamStart start, FindStart(*feed.reader, *view, checkpoint));
  const auto forget_new = [&tables](const Statement& statement) {
    const bool creates = statement.kind == StatementKind::kCreateTable && ChangesTables(statement);
    for (std::size_t i = 0; i < statement.objects.size(); ++i) {
      if (creates || (i > 0 && statement.kind != StatementKind::kDropTable))
        tables.erase(statement.objects[i].name);
    }
  };
  TRY(ReadDdlInWindow(feed, waiter, start, view->EndPlace(),
                      context.schema.server().lower_case_table_names, forget_new));
  for (const auto& [name, table] : context.schema.catalogue().tables()) {
    if (table->kind != schema::Table::Kind::kView) tables.insert(name);
  }
  return tables;
}

class RuleReviewer {
 public:
  RuleReviewer(const Copier::Context& context, const AppliedRules& applied, SourceReader& source)
      : context_(context), rules_(context.schema.rules()), applied_(applied), source_(source) {}

  Result<RuleReview> Run(const std::set<TableName>& tables) {
    for (const TableName& table : tables) {
      if (!rules_.Includes(table) || rules_.IsGhostOfShard(table)) continue;
      if (!applied_.Includes(table)) {
        TRY(ReviewNew(table));
      } else if (applied_.rules.Destination(table) != rules_.Destination(table)) {
        TRY(ReviewMoved(table));
      }
    }
    return std::move(review_);
  }

 private:
  Status ReviewNew(const TableName& table) {
    const std::string name = table.ToString();

    TRY_ASSIGN(const TableFill fill, FillOf(context_.target.control(), rules_.Destination(table)));
    if (context_.options.target.takes_snapshot || applied_.exceptions.contains(table)) {
      TRY_ASSIGN(const bool is_new_shard, IsNewShard(table));
      if (fill != TableFill::kFilled || is_new_shard) return Status::Ok();
      review_.filled_by_hand.insert(table);
      review_.doubts.emplace(table,
                             name + " is newly included, and has rows on the target already");
      return Status::Ok();
    }
    TRY_ASSIGN(const TableFill own, FillOf(source_.session(), table));
    if (fill == TableFill::kMissing) {
      review_.faults.emplace(table, name + " is newly included, and the target lacks it");
    } else if (fill == TableFill::kEmpty && own == TableFill::kFilled) {
      review_.doubts.emplace(
          table, name + " is newly included, and is empty on the target but not on the source");
    } else if (own != TableFill::kEmpty) {
      context_.log.Warning(name +
                           " is newly included, and is not copied. The target must already have "
                           "the table's rows as of the checkpoint. Check that with binrelay diff");
    }
    return Status::Ok();
  }

  // Whether all rows that its destination has are other shards'.
  Result<bool> IsNewShard(const TableName& table) const {
    if (!rules_.MayShare(table)) return false;
    TRY_ASSIGN(const std::optional<Membership> found, context_.schema.directory()->Find(table));
    return !found || !found->state.shards.contains(found->shard);
  }

  Status ReviewMoved(const TableName& table) {
    const TableName before = applied_.rules.Destination(table), now = rules_.Destination(table);
    TRY_ASSIGN(const TableFill old_fill, FillOf(context_.target.control(), before));
    TRY_ASSIGN(const TableFill new_fill, FillOf(context_.target.control(), now));
    const std::string moved = fmt::format("{} was routed to {}, and is now routed to {}",
                                          table.ToString(), before.ToString(), now.ToString());
    if (new_fill == TableFill::kMissing) {
      review_.faults.emplace(table, moved + ", which the target lacks");
    } else if (old_fill == TableFill::kFilled) {
      review_.doubts.emplace(table, moved + ". Its rows do not move to the new table");
    }
    return Status::Ok();
  }

  const Copier::Context& context_;
  const Rules& rules_;
  const AppliedRules& applied_;
  SourceReader& source_;
  RuleReview review_;
};

}  // namespace

Result<RuleReview> RuleReview::Make(const Copier::Context& context, const AppliedRules& applied,
                                    SourceReader& source, const Bookmark& checkpoint) {
  TRY_ASSIGN(const std::set<TableName> tables, TablesAtCheckpoint(context, source, checkpoint));
  return RuleReviewer(context, applied, source).Run(tables);
}

}  // namespace binrelay
