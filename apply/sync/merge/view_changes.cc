#include "apply/sync/merge/view_changes.h"

#include <algorithm>

#include "apply/schema/respell.h"
#include "apply/sync/ddl/identity.h"
#include "base/checksum.h"

namespace binrelay {
namespace {

// Two sources may come to a RENAME at once, and one may come to it twice.
Result<bool> IsRenamedAlready(ServerSession& session, const Statement& routed) {
  if (routed.kind != StatementKind::kRenameTable) return false;
  TRY_ASSIGN(const ObjectKind kind, KindOf(session, routed.objects.front().name));
  return kind == ObjectKind::kNone;
}

}  // namespace

Result<Ddl> MakeViewStatementRepeatable(const Ddl& ddl) {
  using enum StatementKind;
  const Statement& statement = ddl.statement;
  const schema::Syntax& syntax = *statement.syntax;
  schema::TextEdits edits(statement);
  if (statement.kind == kAlterView || (statement.kind == kCreateView && !syntax.or_replace)) {
    edits.Replace(syntax.view.verb, "CREATE OR REPLACE");
  }
  if (statement.kind == kCreateView) edits.Remove(syntax.view.if_not_exists);
  const std::size_t name = statement.objects.front().begin;
  if (statement.kind == kDropView && !syntax.is_conditional)
    edits.Replace({name, name}, " IF EXISTS ");
  Ddl repeatable = ddl;
  TRY_ASSIGN(repeatable.statement, edits.Reparse());
  return repeatable;
}

// Counting keeps a shard that is behind from undoing what a later statement has done.
Status ApplyToSharedViews(const Ddl& ddl, ShardDirectory& directory, StepRunner& steps) {
  if (ddl.statement.kind == StatementKind::kCreateView && ddl.statement.syntax->is_conditional &&
      ddl.change.tables.front().before) {
    return Status::Ok();
  }
  TRY_ASSIGN(const Ddl routed, ddl.Routed(directory.rules()));
  const TableName& view = routed.statement.objects.front().name;
  const ShardName name = directory.NameOf(ddl.statement.objects.front().name);
  const std::uint64_t digest = Xxh3(IdentityOf(routed.statement));

  TRY_ASSIGN(auto sources, directory.store().LoadView(view));
  std::uint64_t applied = 0;
  for (auto& [source, state] : sources) applied = std::max(applied, state.applied[digest]);
  SharedView& own = sources[name.source];
  SharedView::Sender& sender = own.senders[name];
  const std::string step = steps.IdOf("view");
  if (std::exchange(sender.last_step, step) == step) return Status::Ok();

  TRY_ASSIGN(const bool is_renamed,
             IsRenamedAlready(directory.target().control(), routed.statement));
  if (++sender.sent[digest] > applied && !is_renamed) {
    TRY_ASSIGN(const Ddl repeatable, MakeViewStatementRepeatable(routed));
    TRY(steps.Run(repeatable, "view"));
    own.applied[digest] = sender.sent[digest];
  }
  return directory.store().SaveView(view, name.source, own);
}

}  // namespace binrelay
