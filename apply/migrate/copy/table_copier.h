#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apply/migrate/copy/applied_rules.h"
#include "apply/migrate/copy/copy_round.h"
#include "apply/migrate/copy/copy_targets.h"
#include "apply/migrate/copy/staged_rows.h"
#include "apply/migrate/import/deferred_indexes.h"

namespace binrelay {

// One mechanism for the first snapshot, for tables that are included later, and for copying a table
// again. docs/architecture.md explains it.
//
// A table is either live, and so at the checkpoint, or in copy. The stream leaves out the rows of
// one in copy, and runs its DDL after emptying it. Rounds fill it, each from a snapshot of its own.
// It goes live when it is complete as of the very place where the stream stands. Since a cascade is
// not logged, a table whose parent is in copy is in copy too.
class TableCopier final : public Copier {
 public:
  // What outlasts an attempt.
  struct Memory {
    std::set<TableName> to_detach;
    std::map<TableName, int> failures;  // In rounds, without DDL that would explain them.
    Instant next_round;
    bool has_doubted_rules = false;
    bool sends_files = true;  // Until the target has refused a RowFile.
  };

  static Factory NewFactory();
  TableCopier(Context context, std::shared_ptr<Memory> memory);

  // table_copier.cc: a table's way into a copy and out of it.
  Status Prepare() override { return ledger_.CreateIfMissing(); }
  Status BeginSnapshot() override;
  Status Load() override;
  Status Start(const ChangeStream& stream, bool is_exact) override;
  bool is_active() const override { return is_active_; }
  std::optional<SegmentId> oldest_needed() const override { return oldest_needed_; }
  RowFate FateOf(const RowChange& change) const override;
  bool Excuses(const Status& error, const TableName& table) override;

  // table_copier_tables.cc: which tables are to be copied.
  Result<Progress> Seed(Progress stored) override;
  Result<std::string> Recopy(const std::vector<TablePattern>& patterns,
                             const ChangeStream& stream) override;

  // table_copier_rounds.cc
  Result<bool> Advance(const ChangeStream& stream) override;
  bool has_news() const override { return round_ && round_->has_ended(); }

  // table_copier_ddl.cc
  Status BeforeStatement(const Statement& statement) override;
  Status AfterStatement(const Statement& statement) override;
  Result<Omission> RunDdl(const Statement& statement, TransactionProgress& progress,
                          const DdlRun& run) override;
  std::vector<SqlStatement> TakeUnsaved() override { return std::exchange(unsaved_, {}); }

 private:
  using Phase = CopyRecord::Phase;

  // The tables of a round that is open.
  struct RoundPlan {
    std::set<TableName> tables;
    bool holds_stream = false;
    bool keeps_lock = false;
  };

  // table_copier.cc
  Status Reload();
  Status Tidy();
  Status Restart(const TableName& table);
  Status Detach(const std::set<TableName>& tables, const Bookmark& position);
  Status Review(const ChangeStream& stream);
  Status NoteMissedCascades();
  void Need(const Bookmark& position);
  Status End();
  Endpoint SourceEndpoint() const;
  Result<SourceReader> OpenSource();
  void Report(CopyStatus::Phase phase);
  Waiter& waiter() const { return context_.target.waiter(); }

  // table_copier_admission.cc
  Status Admit(const ChangeStream& stream);
  Status LeaveOutSpoiled(std::set<TableName>& tables, const Bookmark& position);
  std::set<TableName> WithLiveAncestors(std::set<TableName> tables) const;
  bool AreParentsLive(const TableName& table, const std::set<TableName>& admitted) const;
  Status MoveStages();
  Status MoveStage(CopyRecord& record);
  Result<NewColumnNames> GiveWayAndFindNames(const CopyRecord& record);
  Status ExplainCollision(const Status& error, const TableName& table);

  // table_copier_tables.cc
  Status ConvertFirstRelease();
  Result<SourceDefinitions> ReadDefinitions(SourceReader& source);
  Status Introduce(const SourceDefinitions& definitions, std::vector<SqlStatement> more);
  Status ReviewRules(const Bookmark& checkpoint);
  Status CheckChangedRules(AppliedRules& applied, const Bookmark& checkpoint);

  Status Postpone(AppliedRules applied);
  SqlStatement WritingRules(const AppliedRules& applied) const;
  Status LearnForeignKeys(const std::vector<SourceObject>& objects);
  Status PutInCopy(const std::vector<SourceObject>& tables, const std::vector<SourceObject>& all);
  Status PutInCopyIfFit(const std::vector<SourceObject>& tables,
                        const std::vector<SourceObject>& all);
  Status CheckCanRead(const std::vector<SourceObject>& tables);
  std::vector<SourceObject> TablesMatching(const std::vector<TablePattern>& patterns,
                                           const std::vector<SourceObject>& objects) const;

  // table_copier_rounds.cc
  Status TakeNextStep(const ChangeStream& stream);
  Status OpenRound();
  void NoteLock(const Status& outcome);
  RoundPlan PlanRound(const std::map<TableName, SourceObject>& listed) const;
  Status StartRound(const ChangeStream& stream);
  bool MayDeferIndexesOf(const CopyRecord& record) const;
  Status BuildIndexes();
  Status EndRound(const ChangeStream& stream);
  Status Judge(const CopyJob& job);
  Status CountFailure(const TableName& table, const Status& error);

  // table_copier_ddl.cc
  std::vector<TableName> TablesChangedBy(const Statement& statement) const;
  void Forget(const TableName& table);
  void Rename(const TableName& from, const TableName& to);
  Statement WithoutChecksOnCopies(Statement alter) const;
  Result<Omission> RunViewDdl(const Statement& statement, const DdlRun& run);
  Result<Omission> LeaveOut(const Statement& statement, const Status& why);
  Result<Omission> RunAlter(const Statement& statement, TransactionProgress& progress,
                            const DdlRun& run);
  Status EmptyForDdl(const Statement& statement, const std::string& why);

  const Context context_;
  const std::shared_ptr<Memory> memory_;
  const Rules& rules_;
  ImportLedger ledger_;
  CopyLedger copies_;
  Importer importer_;
  CopyTargets targets_;
  DeferredIndexes indexes_;

  ImportRecord::Phase import_ = ImportRecord::Phase::kDone;
  CopyRecords tables_;                   // Those in copy,
  CopyRecords done_;                     // and those that have left it, until all have.
  std::optional<AppliedRules> applied_;  // While some tables are postponed.
  std::set<TableName> left_out_views_;
  std::shared_ptr<const ForeignKeyGraph> graph_;
  std::set<TableName> neighbours_;  // Live tables with a foreign key to or from one in copy.
  std::optional<SegmentId> oldest_needed_;
  std::vector<SqlStatement> unsaved_;
  bool is_active_ = false;
  bool needs_review_ = false;

  // The stream must come to this place before the next step.
  std::optional<Place> goal_;
  std::optional<SourceDefinitions> definitions_;  // As of the goal.
  RoundPlan plan_;
  std::unique_ptr<CopyRound> round_;  // As of the goal.
  Status obstacle_;                   // Why the last round could not begin.
  unsigned missed_locks_ = 0;
  Instant round_start_;
  Instant next_report_;
  Duration last_round_time_ = Duration::max();
  int rounds_of_catching_up_ = 0;
};

}  // namespace binrelay
