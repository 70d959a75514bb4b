// Which tables are to be copied: all at first, those that changed rules bring in, and those that an
// operator names.

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/copy/rule_review.h"
#include "apply/migrate/copy/table_copier.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

std::string FirstFew(std::vector<std::string> items, std::string_view separator) {
  constexpr std::size_t kMost = 5;
  const std::size_t more = items.size() - std::min(items.size(), kMost);
  items.resize(items.size() - more);
  if (more > 0) items.push_back(fmt::format("and {} more", more));
  return Join(items, separator);
}

Status RulesChanged(const std::map<TableName, std::string>& findings, std::string_view way_out) {
  std::vector<std::string> texts;
  texts.reserve(findings.size());
  for (const auto& [table, text] : findings) texts.push_back(text);
  return {
      kRulesChanged,
      fmt::format("the rules have changed: {}. Run binrelay apply recopy to copy these tables. {}",
                  FirstFew(std::move(texts), "; "), way_out)};
}

}  // namespace

Result<Progress> TableCopier::Seed(Progress stored) {
  using enum ImportRecord::Phase;
  if (import_ != kDone) context_.reporter.Connected(context_.target.dialect().Name());
  if (import_ == kDefining || import_ == kMoving) TRY(ConvertFirstRelease());
  TRY(Tidy());
  if (import_ != kDefining) return stored;

  // A new copy needs nothing old, and on a full disk the store could not go on while that is held.
  context_.hold.MoveTo(SegmentId());
  context_.hold.MoveTo(OldestNeededWhileAhead(*context_.feed.view.Get()));
  TRY_ASSIGN(SourceReader source, OpenSource());
  const Result<SourceDefinitions> definitions = ReadDefinitions(source);
  TRY(definitions.status().In("the snapshot"));
  const Progress progress{definitions->position};
  context_.checkpoint.NextBatch();
  TRY(Introduce(*definitions, {context_.checkpoint.Save(0, progress), ledger_.Writing({kCopying})})
          .In("the snapshot"));
  import_ = kCopying;
  return progress;
}

// That release could only undo a copy that was cut short, and kept no count of its rows.
Status TableCopier::ConvertFirstRelease() {
  TRY_ASSIGN(const std::vector<FirstReleaseCopy> copies, ledger_.ReadFirstReleaseCopies());
  TRY_ASSIGN(const std::set<std::string> owners, ledger_.ReadOwners());
  const bool was_moving = import_ == ImportRecord::Phase::kMoving;
  std::vector<CopyRecord> records;
  for (const auto& [table, stage, columns] : copies) {
    CopyRecord record{table, rules_.Destination(table),
                      rules_.MayShare(table) ? stage : TableName()};
    record.columns = columns;
    record.is_being_defined = !was_moving;
    record.owns_all_rows = owners.size() == 1;
    record.phase = was_moving        ? (record.is_staged() ? Phase::kMoving : Phase::kDone)
                   : columns.empty() ? Phase::kEmpty
                                     : Phase::kStale;
    records.push_back(std::move(record));
  }
  if (records.empty() && !was_moving) return Status::Ok();
  if (was_moving) import_ = ImportRecord::Phase::kCopying;
  TRY(copies_.Write(records, 0,
                    {ledger_.RemovingFirstReleaseCopies(), ledger_.Writing({import_})}));
  return Reload();
}

Result<SourceDefinitions> TableCopier::ReadDefinitions(SourceReader& source) {
  Report(CopyStatus::Phase::kDefining);
  Rules configured = rules_;
  configured.is_postponed = nullptr;
  const auto wants = [&](const TableName& name) {
    // A new table's database may be there or not.
    return configured.Includes(name) &&
           (!applied_ || name.table.empty() || !applied_->Includes(name));
  };
  context_.schema.lock().Unlock();
  Result<SourceDefinitions> definitions = SourceDefinitions::Read(
      source, {context_.feed, waiter(), context_.schema.server(), wants, context_.log});
  TRY(context_.schema.lock().LockShared());
  return definitions;
}

// The checkpoint is at the definitions' place, or `more` puts it there.
Status TableCopier::Introduce(const SourceDefinitions& definitions,
                              std::vector<SqlStatement> more) {
  Report(CopyStatus::Phase::kDefining);
  context_.schema.Postpone(nullptr);
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(const std::vector<CopyRecord> records, targets_.Define(definitions, source));
  if (std::exchange(applied_, std::nullopt)) {
    TRY_ASSIGN(const std::vector<SourceObject> objects, source.ListObjects());
    TRY(LearnForeignKeys(objects));
  }
  more.push_back(WritingRules({rules_}));
  more.push_back(context_.checkpoint.Save(Unfinished()));
  TRY(copies_.Write(records, 0, more));
  TRY_ASSIGN(left_out_views_, ledger_.ReadLeftOutViews());
  memory_->next_round = {};
  needs_review_ = true;
  return Reload();
}

// Without stored rules there is nothing to go by, as at a first start or after a load.
Status TableCopier::ReviewRules(const Bookmark& checkpoint) {
  TRY_ASSIGN(const std::optional<std::string> stored, ledger_.ReadRules());
  const std::uint64_t generation = context_.checkpoint.generation();
  if (stored == AppliedRules{rules_}.Encode(generation)) return Status::Ok();
  std::optional<AppliedRules> applied = AppliedRules::Decode(stored.value_or(""), generation);
  if (applied && !(applied->Covers(rules_) && applied->HasRoutesOf(rules_))) {
    applied->rules = applied->rules.ForSource(context_.schema.server().lower_case_table_names);
    TRY(CheckChangedRules(*applied, checkpoint));
    applied->rules.routes = rules_.routes;
    if (!context_.options.target.takes_snapshot) applied->rules = rules_;
    if (!applied->Covers(rules_)) return Postpone(*std::move(applied));
  }
  return context_.target.control().Execute(WritingRules({rules_}).sql);
}

// Doubts stop the applier once, so that to resume is to accept them. A recopy accepts none, and
// ends those about its own tables.
Status TableCopier::CheckChangedRules(AppliedRules& applied, const Bookmark& checkpoint) {
  TRY_ASSIGN(SourceReader source, OpenSource());
  TRY_ASSIGN(const std::vector<SourceObject> objects, source.ListObjects());
  const std::vector<TablePattern> patterns = context_.requested_recopy();
  std::vector<SourceObject> requested = TablesMatching(patterns, objects);
  for (const SourceObject& table : requested) {
    TRY_ASSIGN(const ObjectKind kind,
               KindOf(context_.target.control(), rules_.Destination(table.name)));
    if (kind == ObjectKind::kNone) applied.exceptions[table.name] = false;
  }
  TRY_ASSIGN(RuleReview review, RuleReview::Make(context_, applied, source, checkpoint));
  if (!review.faults.empty())
    return RulesChanged(review.faults,
                        "Starting with --snapshot also copies newly included tables");
  std::erase_if(requested, [&review](const SourceObject& table) {
    return review.doubts.erase(table.name) == 0;
  });
  if (!review.doubts.empty() &&
      (!std::exchange(memory_->has_doubted_rules, true) || !patterns.empty()))
    return RulesChanged(review.doubts, "To leave them as they are, run binrelay apply resume");
  TRY(PutInCopyIfFit(requested, objects));
  for (const TableName& table : review.filled_by_hand) applied.exceptions[table] = true;
  return Status::Ok();
}

// The stream treats the new tables as excluded, until it comes to a place for which their
// definitions are known.
Status TableCopier::Postpone(AppliedRules applied) {
  if (context_.options.target.delay) {
    return {kRulesChanged,
            "the rules include new tables, which cannot be copied while the applier has a delay. "
            "Restart without the delay setting until they are copied"};
  }
  if (definitions_) goal_.reset();
  definitions_.reset();
  applied_ = std::move(applied);
  context_.schema.Postpone([this](const TableName& name) { return !applied_->Includes(name); });
  is_active_ = needs_review_ = true;
  // A record without a table tells `cutover` that a copy is to come.
  TRY(copies_.Write({CopyRecord{.phase = Phase::kDone}}, 0, {WritingRules(*applied_)}));
  Report(CopyStatus::Phase::kWaiting);
  return Status::Ok();
}

SqlStatement TableCopier::WritingRules(const AppliedRules& applied) const {
  return ledger_.WritingRules(applied.Encode(context_.checkpoint.generation()));
}

// The model lacks the tables from before the applier's start that no DDL has named.
Status TableCopier::LearnForeignKeys(const std::vector<SourceObject>& objects) {
  TRY_ASSIGN(const std::vector<ForeignKey> keys, ReadForeignKeys(context_.target.control()));
  std::set<TableName> related, names;
  for (const ForeignKey& key : keys) {
    related.insert({key.child, key.parent});
    if (!rules_.rearrange()) names.insert(key.child_as_named);
  }
  for (const SourceObject& object : objects) {
    if (related.contains(Lowered(rules_.Destination(object.name)))) names.insert(object.name);
  }
  for (const TableName& name : names) TRY(context_.schema.Adopt(name));
  return Status::Ok();
}

std::vector<SourceObject> TableCopier::TablesMatching(
    const std::vector<TablePattern>& patterns, const std::vector<SourceObject>& objects) const {
  Rules named{.include = patterns};
  named = named.ForSource(context_.schema.server().lower_case_table_names);
  Rules configured = rules_;
  configured.is_postponed = nullptr;
  std::vector<SourceObject> tables;
  for (const SourceObject& object : objects) {
    const auto matches = [&object](const TablePattern& each) { return each.Matches(object.name); };
    if (object.kind == SourceObject::Kind::kTable && configured.Includes(object.name) &&
        !rules_.IsGhostOfShard(object.name) && std::ranges::any_of(named.include, matches))
      tables.push_back(object);
  }
  return tables;
}

Result<std::string> TableCopier::Recopy(const std::vector<TablePattern>& patterns,
                                        const ChangeStream& stream) {
  TRY(context_.settle());
  Result<SourceReader> source = OpenSource();
  if (!source.ok()) return Status(kDecisionRefused, source.status().ToString());
  TRY_ASSIGN(const std::vector<SourceObject> objects, source->ListObjects());
  for (const TablePattern& pattern : patterns) {
    if (!TablesMatching({pattern}, objects).empty()) continue;
    return Status(kDecisionRefused,
                  pattern.parts.ToString() +
                      " matches no table that is included and visible to the source's account");
  }
  AppliedRules applied = applied_.value_or(AppliedRules{rules_});
  std::vector<SourceObject> present;
  std::vector<std::string> names;
  for (const SourceObject& table : TablesMatching(patterns, objects)) {
    names.push_back(table.name.ToString());
    if (!applied.Includes(table.name)) continue;
    TRY_ASSIGN(const ObjectKind kind,
               KindOf(context_.target.control(), rules_.Destination(table.name)));
    kind == ObjectKind::kNone ? void(applied.exceptions[table.name] = false)
                              : present.push_back(table);
  }
  const Status begun = PutInCopyIfFit(present, objects);
  if (begun.Is(kCannotRecopy) || begun.Is(kSourceLockDenied))
    return Status(kDecisionRefused, begun.ToString());
  TRY(begun);
  for (const auto& [name, is_there] : applied.exceptions) {
    if (is_there || !tables_.contains(name)) continue;
    TRY(Restart(name));
    TRY(copies_.Remove(name));
    tables_.erase(name);
  }
  if (!applied.exceptions.empty()) TRY(Postpone(std::move(applied)));
  TRY(Review(stream));
  Report(CopyStatus::Phase::kWaiting);
  return "copying again: " + FirstFew(std::move(names), ", ");
}

// No DDL is known to come, so the target's tables must have their columns now.
Status TableCopier::PutInCopyIfFit(const std::vector<SourceObject>& tables,
                                   const std::vector<SourceObject>& all) {
  for (const SourceObject& table : tables) TRY(targets_.CheckHasColumns(table.name));
  return PutInCopy(tables, all);
}

// All that can refuse comes before the first row is removed.
Status TableCopier::PutInCopy(const std::vector<SourceObject>& tables,
                              const std::vector<SourceObject>& all) {
  if (tables.empty()) return Status::Ok();
  TRY(LearnForeignKeys(all));
  std::set<TableName> names;
  for (const SourceObject& table : tables) {
    TRY(context_.schema.Adopt(table.name));
    names.insert(table.name);
  }
  std::set<TableName> affected =
      ForeignKeyGraph(context_.schema.catalogue(), rules_).CascadeDescendants(names);
  affected.insert(names.begin(), names.end());
  for (const TableName& name : affected) {
    if (!tables_.contains(name)) TRY(targets_.CheckIsMirror(name));
  }
  TRY(CheckCanRead(tables));

  std::vector<CopyRecord> records;
  for (const SourceObject& table : tables) {
    const bool is_in_copy = tables_.contains(table.name);
    if (is_in_copy) TRY(Restart(table.name));
    records.push_back(is_in_copy ? tables_.at(table.name)
                                 : CopyRecord{.table = table.name,
                                              .destination = rules_.Destination(table.name),
                                              .phase = Phase::kStale,
                                              .owns_all_rows = true,
                                              .estimated_rows = table.rows});
    records.back().may_recreate = true;
  }
  TRY(copies_.Write(records));
  is_active_ = needs_review_ = true;
  for (CopyRecord& record : records) {
    if (record.phase == Phase::kStale) TRY(targets_.Empty(record));
    done_.erase(record.table);
    tables_[record.table] = record;
  }
  return Status::Ok();
}

// It tries what a round will do. A lock that is only busy will come.
Status TableCopier::CheckCanRead(const std::vector<SourceObject>& tables) {
  TRY_ASSIGN(SourceReader source, OpenSource());
  std::vector<TableName> names;
  LockPurpose purpose = LockPurpose::kFewTables;
  Status outcome = source.ReadEnd().status();
  for (const SourceObject& table : tables) {
    if (table.engine.empty()) continue;  // The source has renamed or dropped it since.
    if (!IsTransactionalEngine(table.engine)) purpose = LockPurpose::kWholeRead;
    names.push_back(table.name);
    if (outcome.ok())
      outcome = source.session().Execute("SELECT * FROM " + QuoteName(table.name) + " LIMIT 0");
  }
  if (outcome.ok() && !names.empty()) outcome = LockSource(source.session(), names, purpose);
  if (outcome.Is(kSourceLockBusy) || IsMissing(outcome)) return Status::Ok();
  if (outcome.code() != Status::Code::kServer) return outcome;
  return {kCannotRecopy, "binrelay's account on the source cannot read the tables to be copied: " +
                             outcome.ToString()};
}

}  // namespace binrelay
