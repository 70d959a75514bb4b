#include "apply/sync/merge/view_changes.h"

#include "apply/dialect/edits.h"
#include "apply/server/own_table.h"
#include "apply/sync/merge/shard_change.h"
#include "apply/sync/route/routed_statement.h"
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

Result<Statement> MakeViewStatementRepeatable(const Statement& statement) {
  using enum StatementKind;
  StatementEdits edits(statement);
  Tokens tokens = statement.Lex();
  const Token& verb = tokens.Next();
  if (statement.kind == kAlterView ||
      (statement.kind == kCreateView && !tokens.Sees("OR REPLACE"))) {
    edits.Replace(verb.begin, verb.end, "CREATE OR REPLACE");
  }
  const std::size_t name = statement.objects.front().begin;
  while (!tokens.AtEnd() && !tokens.Accept("VIEW")) tokens.Next();
  const std::size_t mark = tokens.mark();
  if (tokens.Accept("IF NOT EXISTS")) edits.RemoveSince(tokens, mark);
  if (statement.kind == kDropView && !tokens.Sees("IF EXISTS"))
    edits.Replace(name, name, " IF EXISTS ");
  return Restate(statement, edits.Text());
}

// Counting keeps a shard that is behind from undoing what a later statement has done.
Status ApplyToSharedViews(const Statement& statement, ShardDirectory& directory,
                          StepRunner& steps) {
  TRY_ASSIGN(const Statement routed, RouteStatement(statement, directory.rules()));
  const TableName& view = routed.objects.front().name;
  const ShardName name = directory.NameOf(statement.objects.front().name);
  const std::uint64_t digest = Xxh3(IdentityOf(routed));

  TRY_ASSIGN(auto sources, directory.store().LoadView(view));
  std::uint64_t applied = 0;
  for (auto& [source, state] : sources) applied = std::max(applied, state.applied[digest]);
  MergedTable& own = sources[name.source];
  Shard& shard = own.shards[name];
  const std::string step = steps.IdOf("view");
  if (std::exchange(shard.last_step, step) == step) return Status::Ok();

  TRY_ASSIGN(const bool is_renamed, IsRenamedAlready(directory.target().control(), routed));
  if (++shard.sent[digest] > applied && !is_renamed) {
    TRY_ASSIGN(const Statement repeatable, MakeViewStatementRepeatable(routed));
    TRY(steps.Run(repeatable, "view"));
    own.applied[digest] = shard.sent[digest];
  }
  return directory.store().SaveView(view, name.source, own);
}

}  // namespace binrelay
