#include "apply/migrate/copy/catch_up.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "apply/dialect/values/literals.h"
#include "apply/migrate/copy/binlog_window.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/names.h"
#include "apply/schema/row_layout.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Link = ForeignKeyGraph::Link;

constexpr std::size_t kConditionsInStatement = 500;

// Turns changes of one logged table into conditions on a job's table: on its key, or else on the
// columns of a `link` that cascades to it.
struct RowWatch {
  CopyJob* job;
  const Link* link;
  TableMap layout;  // With the job's names for those columns, and no others.
  Status binding;
  std::vector<BoundColumn> on_source, on_target;
  std::map<std::string, std::string> pending;  // The source's condition, by the target's.
};

bool MayMoveColumns(const Statement& statement) {
  const auto has_place = [](const schema::ColumnClause& clause) {
    return clause.after.has_value();
  };
  return SpoilsSnapshot(statement) || std::ranges::any_of(statement.syntax->columns, has_place);
}

void GiveUp(CopyJob& job, const std::string& why) {
  if (job.outcome.ok()) job.outcome = {kCannotCatchUp, why};
}

// A foreign key matches by collation, and a row's own key is taken byte for byte. What an `after`
// image leaves out is as it was `before`.
Result<std::string> ConditionOfImage(const std::vector<BoundColumn>& columns, bool is_exact,
                                     const RowImage& image, const RowImage& before) {
  std::string sql;
  for (const BoundColumn& column : columns) {
    const bool is_kept = image[column.field].state == Field::State::kAbsent && !before.empty();
    const Field& field = (is_kept ? before : image)[column.field];
    if (field.state == Field::State::kAbsent)
      return Status::NotFound("the binlog leaves out the column " + column.target->name);
    if (!sql.empty()) sql += " AND ";
    TRY(is_exact ? AppendExactMatch(column, field, sql)
                 : AppendLiteral(column, field, sql.append(column.quoted_name) += '='));
  }
  return "(" + sql + ")";
}

class CatchUpPass final : public QuietHandler {
 public:
  CatchUpPass(const CatchUpContext& context, const std::vector<CopyJob*>& jobs, bool refills)
      : context_(context), refills_(refills) {
    for (CopyJob* job : jobs) {
      jobs_[job->record.table] = job;
      for (const TableName& table : context.graph.CascadeAncestors(job->record.table))
        descendants_[table].push_back(job);
    }
  }

  Status Run(const StreamStart& start) {
    Waiter& waiter = context_.writer.target().waiter();
    const Status read = ReadWindow(context_.feed, waiter, start, context_.goal, *this).status();
    TRY(write_error_);
    if (read.code() == Status::Code::kIo) return read;
    for (const auto& [name, job] : jobs_) {
      if (!read.ok()) GiveUp(*job, read.ToString());
    }
    for (const auto& [link, op] : context_.graph.KnockOnEffects(fired_)) {
      if (CopyJob* const job = NeedsCascade(*link, op))
        GiveUp(*job, "a chain of cascading foreign keys through " + link->parent.ToString() +
                         " has changed the table's rows");
    }
    return FlushAll();
  }

  bool has_touched() const { return has_touched_; }

  Status OnRow(const RowChange& change) override {
    const TableName& table = change.table->name;
    if (!jobs_.contains(table) && !descendants_.contains(table)) return Status::Ok();
    if (change.op != RowOp::kInsert) changed_.insert(table);
    for (const Link* link : context_.graph.ToChildrenOf(table)) {
      if (link->IsFiredBy(change)) fired_.emplace(link, change.op);
    }
    if (watches_.size() > kMostLayouts) TRY(write_error_ = FlushAll());
    for (RowWatch& watch : WatchesOf(change.table)) {
      if (const Status noted = Note(watch, change); !noted.ok())
        GiveUp(*watch.job, noted.ToString());
      if (watch.pending.size() >= kConditionsInStatement) TRY(write_error_ = Flush(watch));
    }
    return Status::Ok();
  }

  // The applier has seen to the jobs' own tables. A parent's earlier rows were read as if they had
  // the model's name and columns.
  Status OnDdl(const Statement& statement) override {
    const bool renames =
        statement.kind == StatementKind::kRenameTable || statement.syntax->new_name;
    for (const NamedObject& object : statement.objects) {
      const TableName name =
          context_.lower_case_table_names == 1 ? schema::FoldCase(object.name) : object.name;
      const auto found = descendants_.find(name);
      if (found == descendants_.end()) continue;
      if (!renames && !(changed_.contains(name) && MayMoveColumns(statement))) continue;
      for (CopyJob* job : found->second)
        GiveUp(*job, fmt::format("the source ran DDL on the parent table {}: {}", name.ToString(),
                                 statement.Excerpt()));
    }
    return Status::Ok();
  }

 private:
  static constexpr std::size_t kMostLayouts = 10'000;

  // The job whose rows the link has changed, unless the target has done the same.
  CopyJob* NeedsCascade(const Link& link, RowOp op) const {
    const auto found = jobs_.find(link.child);
    if (found == jobs_.end()) return nullptr;
    return op == RowOp::kDelete && found->second->record.follows_cascades ? nullptr : found->second;
  }

  std::deque<RowWatch>& WatchesOf(const std::shared_ptr<const TableMap>& layout) {
    const auto [entry, is_new] = watches_.try_emplace(layout);
    std::deque<RowWatch>& watches = entry->second;
    if (!is_new) return watches;
    if (const auto own = jobs_.find(layout->name); own != jobs_.end())
      watches.push_back({own->second, nullptr, *layout});
    for (const Link* link : context_.graph.ToChildrenOf(layout->name)) {
      if (jobs_.contains(link->child)) watches.push_back({jobs_.at(link->child), link, *layout});
    }
    for (RowWatch& watch : watches) watch.binding = Bind(watch);
    return watches;
  }

  Status Bind(RowWatch& watch) const {
    const CopyJob& job = *watch.job;
    if (!job.order)
      return Status::NotFound("the table has no key, and its rows changed during the copy");
    const schema::TablePointer logged = context_.catalogue.Find(watch.layout.name);
    if (!logged || !logged->has_definition() || !schema::MatchesLayout(*logged, watch.layout))
      return Status::NotFound("the definition of " + watch.layout.name.ToString() +
                              " is not known");
    schema::AddMetadata(*logged, watch.layout);

    const std::vector<std::string> names =
        watch.link ? watch.link->columns : job.order->ColumnNames();
    for (ColumnInfo& column : watch.layout.columns) column.name = kColumnToLeaveOut;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string& name = watch.link ? watch.link->parent_columns.at(i) : names[i];
      const schema::Column* const column = schema::FindNamed(logged->columns, name);
      if (column == nullptr)
        return Status::NotFound(
            fmt::format("the column {}.{} is not known", watch.layout.name.ToString(), name));
      watch.layout.columns[static_cast<std::size_t>(column - logged->columns.data())].name =
          names[i];
    }
    TRY_ASSIGN(watch.on_source, BindColumns(watch.layout, job.copy.source, {}));
    TRY_ASSIGN(watch.on_target, BindColumns(watch.layout, job.copy.target,
                                            context_.writer.target().dialect().value_traits()));
    const auto collation = [](const BoundColumn& column) { return column.target->collation; };
    if (watch.link &&
        !std::ranges::equal(watch.on_source, watch.on_target, {}, collation, collation))
      return Status::NotFound("the table's foreign key has a different collation on the target");
    return Status::Ok();
  }

  Status Note(RowWatch& watch, const RowChange& change) const {
    if (!watch.job->outcome.ok()) return Status::Ok();
    if (const Link* const link = watch.link) {
      if (!link->IsFiredBy(change) || NeedsCascade(*link, change.op) == nullptr)
        return Status::Ok();
      if (link->ActionOn(change.op) == Link::Action::kSetNull)
        return Status::NotFound("a change of " + link->parent.ToString() +
                                " has set NULLs in the table through a foreign key");
    }
    TRY(watch.binding);
    const bool is_exact = watch.link == nullptr;
    for (const RowImage* image : {&change.before, &change.after}) {
      if (image->empty()) continue;
      TRY_ASSIGN(std::string there,
                 ConditionOfImage(watch.on_target, is_exact, *image, change.before));
      TRY_ASSIGN(watch.pending[std::move(there)],
                 ConditionOfImage(watch.on_source, is_exact, *image, change.before));
    }
    return Status::Ok();
  }

  Status FlushAll() {
    for (auto& [layout, watches] : watches_) {
      for (RowWatch& watch : watches) TRY(Flush(watch));
    }
    watches_.clear();
    return Status::Ok();
  }

  Status Flush(RowWatch& watch) {
    CopyJob& job = *watch.job;
    std::vector<std::string> on_target, on_source;
    for (const auto& [there, here] : std::exchange(watch.pending, {})) {
      on_target.push_back(there);
      on_source.push_back(here);
    }
    if (on_target.empty() || !job.outcome.ok() || job.is_dropped) return Status::Ok();
    has_touched_ = true;
    Status outcome = Replace(job, Join(on_target, " OR "), Join(on_source, " OR "));
    if (outcome.ok()) outcome = context_.writer.Finish();
    if (!outcome.ok()) job.outcome = outcome;
    return outcome;
  }

  // The second pass deletes too, since a row can be named more than once.
  Status Replace(CopyJob& job, const std::string& on_target, const std::string& on_source) {
    BulkWriter& writer = context_.writer;
    TRY(writer.Commit(
        {job.ledger.Count(0),
         {fmt::format("DELETE FROM {} WHERE {}", QuoteName(job.copy.into), on_target)},
         job.ledger.CountDeleted()}));
    if (!refills_) return Status::Ok();
    std::string condition = "(" + on_source + ")";
    for (const KeyRange& range : job.record.remaining) {
      TRY_ASSIGN(const std::string inside, job.order->Condition(range));
      condition += " AND NOT (" + inside + ")";
    }
    const auto commit = [&](std::vector<SqlStatement> statements, std::uint64_t rows) {
      statements.insert(statements.begin(), job.ledger.Count(rows));
      return writer.Commit(std::move(statements));
    };
    return ReadAsInserts(context_.reader, job.copy, condition, writer.target(), commit);
  }

  const CatchUpContext& context_;
  const bool refills_;
  std::map<TableName, CopyJob*> jobs_;
  std::map<TableName, std::vector<CopyJob*>> descendants_;  // By cascades.
  std::map<std::shared_ptr<const TableMap>, std::deque<RowWatch>> watches_;
  std::set<ForeignKeyGraph::Firing> fired_;
  std::set<TableName> changed_;  // By an update or a delete.
  Status write_error_;           // To tell it from one of the binlog.
  bool has_touched_ = false;
};

}  // namespace

Status CatchUp(const CatchUpContext& context, const std::vector<CopyJob*>& jobs) {
  const Result<StreamStart> start =
      FindStart(*context.feed.reader, *context.feed.view.Get(), jobs.front()->record.position);
  if (start.status().code() == Status::Code::kIo) return start.status();
  if (!start.ok()) {
    for (CopyJob* job : jobs) GiveUp(*job, start.status().ToString());
    return Status::Ok();
  }
  CatchUpPass deleting(context, jobs, false);
  TRY(deleting.Run(*start));
  return deleting.has_touched() ? CatchUpPass(context, jobs, true).Run(*start) : Status::Ok();
}

}  // namespace binrelay
