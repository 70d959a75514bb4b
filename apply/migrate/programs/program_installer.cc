#include "apply/migrate/programs/program_installer.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "apply/schema/sql_text.h"

namespace binrelay {
namespace {

constexpr std::uint16_t kUnparsable = 1064, kNeedsPrivilege = 1227, kUnknownTimeZone = 1298,
                        kRoutineExists = 1304, kUnsafeRoutine = 1418, kNeedsSuperForBinlog = 1419,
                        kNoSuchEvent = 1539;

}  // namespace

Program::Key KeyOn(const Target& target, const Program& program) {
  Program::Key key = program.key();
  if (target.dialect().ddl_traits().folds_names) key.second = schema::FoldCase(key.second);
  return key;
}

Status ProgramInstaller::Open() {
  TRY_ASSIGN(own_, ReadCurrentAccount(target_.control()));
  TRY_ASSIGN(listed_, ListPrograms(target_.control()));
  for (const Program& program : listed_) present_[KeyOn(target_, program)] = program;
  TRY_ASSIGN(const auto records, ledger_.Read());
  for (const auto& [key, record] : records) records_[KeyOn(target_, record.program)] = record;
  return Status::Ok();
}

// One that was made and is gone has been dropped on purpose.
void ProgramInstaller::AddRecorded(const std::set<std::string>& appliers,
                                   std::vector<WantedProgram>& wanted) const {
  std::set<Program::Key> keys;
  for (const WantedProgram& each : wanted) keys.insert(KeyOn(target_, each.program));
  for (const auto& [key, record] : records_) {
    if (!record.is_final || keys.contains(key) || !appliers.contains(record.applier)) continue;
    if (present_.contains(key) || record.made_digest.empty())
      wanted.push_back({record.program, record.applier});
  }
  std::ranges::sort(wanted, {}, [](const WantedProgram& each) {
    const Program& program = each.program;
    return std::tie(program.kind, program.name.schema, program.table, program.order,
                    program.name.table);
  });
}

Status ProgramInstaller::Install(const WantedProgram& wanted,
                                 const std::vector<WantedProgram>& all) {
  const Status outcome = Reconcile(wanted, all);
  if (outcome.ok() || target_.Classify(outcome) == ErrorClass::kRetryable) return outcome;
  transcript_.Fault(fmt::format("cannot install {}: {}{}", wanted.program.Describe(),
                                outcome.ToString(), AdviceFor(outcome, wanted.program)));
  return Status::Ok();
}

Status ProgramInstaller::DropLeftovers(const std::string& applier,
                                       const std::vector<WantedProgram>& wanted) {
  std::set<Program::Key> keys;
  for (const WantedProgram& each : wanted) keys.insert(KeyOn(target_, each.program));
  for (const auto& [key, record] : records_) {
    if (record.is_final || record.applier != applier || keys.contains(key)) continue;
    if (present_.contains(key)) {
      TRY_ASSIGN(const Program present, ReadBack(present_.at(key)));
      if (present.Digest() != record.made_digest) continue;
      const Status dropped = writer_.Drop(present);
      if (dropped.code() != Status::Code::kServer) TRY(dropped);
      transcript_.Say(fmt::format(
          "the source no longer has {}, so it is {}", present.Describe(),
          dropped.ok() ? "dropped" : "obsolete, but could not be dropped: " + dropped.ToString()));
      if (!dropped.ok()) continue;
    }
    TRY(ledger_.Forget(record.program));
  }
  return Status::Ok();
}

Status ProgramInstaller::Reconcile(const WantedProgram& wanted,
                                   const std::vector<WantedProgram>& all) {
  const Program& program = wanted.program;
  const Program::Key key = KeyOn(target_, program);
  if (present_.contains(key)) {
    if (definers_ == nullptr) return Status::Ok();
    TRY_ASSIGN(const Program present, ReadBack(present_.at(key)));
    const auto record = records_.find(key);
    if (record == records_.end()) return Leave(wanted, present, false);
    const std::string& made = record->second.made_digest;
    const bool is_unchanged = made.empty() || present.body.empty() || made == present.Digest();
    return is_unchanged ? Update(wanted, present, record->second) : Leave(wanted, present, true);
  }
  if (!wanted.refusal.empty()) return Status::Diverged(wanted.refusal);
  const auto next = std::ranges::find_if(all, [&](const WantedProgram& other) {
    return other.program.FiresWith(program) && other.program.order > program.order &&
           present_.contains(KeyOn(target_, other.program));
  });
  ProgramRecord record = RecordOf(wanted);
  const Status made =
      Make(record, wanted.quoted_body, nullptr, next == all.end() ? "" : next->program.name.table);
  if (made.server_errno() == kRoutineExists && definers_ == nullptr) return Status::Ok();
  // A user may now make it by hand.
  if (made.code() == Status::Code::kServer) TRY(ledger_.Forget(program));
  TRY(made);
  ReportDefects(wanted);
  if (program.state == Program::State::kDisabledOnReplica)
    transcript_.Say(program.Describe() +
                    " is disabled, as on a replica. ALTER EVENT can enable it");
  return Status::Ok();
}

// For one of binrelay's own. Setting up the way back disables the source's events, so once a
// program is final the source's state and definer no longer count.
Status ProgramInstaller::Update(const WantedProgram& wanted, const Program& present,
                                const ProgramRecord& before) {
  if (!wanted.refusal.empty() && !before.is_final) return Status::Diverged(wanted.refusal);
  ProgramRecord record = RecordOf(wanted);
  const bool is_same = !wanted.refusal.empty() || record.source_digest == before.source_digest ||
                       record.source_digest == before.program.Digest();
  if (is_same) {
    record = before;
    record.is_final = true;
    if (!before.is_final) record.program.definer = wanted.program.definer;
  }
  record.program.state = present.state;
  const std::optional<AccountName> definer = definers_->Find(record.program.definer);
  const bool keeps_definer =
      definer ? present.definer == *definer : definers_->MayExist(present.definer);
  if (!is_same || !keeps_definer || before.made_digest.empty()) {
    TRY(Replace(record, is_same ? "" : wanted.quoted_body, present, before));
  } else {
    if (!definer && present.definer != record.program.definer)
      definers_->CountStandIn(record.program.definer);
    if (!before.is_final) TRY(ledger_.Write(record));
  }
  ReportDefects(wanted);
  return EnableIfPromoted(wanted.program, present);
}

Status ProgramInstaller::Replace(ProgramRecord& record, const std::string& quoted_body,
                                 const Program& present, const ProgramRecord& before) {
  const auto next = std::ranges::find_if(listed_, [&present](const Program& other) {
    return other.FiresWith(present) && other.order > present.order;
  });
  Status made = Make(record, quoted_body, &present, next == listed_.end() ? "" : next->name.table);
  if (made.code() == Status::Code::kServer && ReadBack(present).ok()) TRY(ledger_.Write(before));
  // A package is dropped with its body.
  if (made.ok() && present.kind == Program::Kind::kPackage)
    present_.erase(KeyOn(target_, {Program::Kind::kPackageBody, present.name}));
  return made;
}

void ProgramInstaller::ReportDefects(const WantedProgram& wanted) {
  for (const std::string& defect : wanted.defects)
    transcript_.Fault(
        fmt::format("{} will not work as before: {}", wanted.program.Describe(), defect));
}

// For one that a user has made or changed.
Status ProgramInstaller::Leave(const WantedProgram& wanted, const Program& present, bool was_ours) {
  const bool is_alike = wanted.is_unchanged_copy || present.body == wanted.program.body ||
                        present.body == wanted.quoted_body;
  transcript_.Say(
      fmt::format("{} is left as it is: {}{}", present.Describe(),
                  was_ours ? "it was changed on the target" : "binrelay did not create it",
                  is_alike ? "" : ", and its text differs from the source's"));
  return EnableIfPromoted(wanted.program, present);
}

// That state says that the event is to run when its server becomes the primary.
Status ProgramInstaller::EnableIfPromoted(const Program& wanted, const Program& present) {
  if (present.state != Program::State::kDisabledOnReplica ||
      wanted.state != Program::State::kEnabled) {
    return Status::Ok();
  }
  TRY(writer_.Run(present.name.schema, {{"sql_mode", present.sql_mode}},
                  fmt::format("ALTER DEFINER = {} EVENT {} ENABLE", present.definer.Sql(),
                              QuoteName(present.name))));
  transcript_.Say("enabled " + present.Describe());
  return Status::Ok();
}

// The record comes first, so that a second run knows whose program it finds.
Status ProgramInstaller::Make(ProgramRecord& record, const std::string& quoted_body,
                              const Program* old, const std::string& precedes) {
  Program& program = record.program;
  record.made_digest.clear();
  record.made_definer = DefinerFor(program);
  TRY(ledger_.Write(record));
  Program made = program;
  made.definer = record.made_definer;
  const Status outcome =
      old ? writer_.Replace(*old, made, precedes) : writer_.Create(made, precedes);
  if (outcome.server_errno() == kUnparsable && !quoted_body.empty() &&
      quoted_body != program.body) {
    program.body = quoted_body;
    return Make(record, "", old, precedes);
  }
  if (outcome.server_errno() == kNeedsPrivilege && made.definer != own_) {
    definers_->Deny(program.definer, outcome);
    return Make(record, quoted_body, old, precedes);
  }
  TRY(outcome);
  if (definers_ != nullptr) {
    if (!definers_->Find(program.definer)) definers_->CountStandIn(program.definer);
    transcript_.Say((old ? "replaced " : "installed ") + program.Describe());
  }
  return Seal(record);
}

Status ProgramInstaller::Seal(ProgramRecord& record) {
  const Result<Program> shown = ReadBack(record.program);
  if (shown.status().server_errno() == kNoSuchEvent) {
    transcript_.Say("the target has dropped " + record.program.Describe() +
                    ", since its schedule has ended");
    return ledger_.Forget(record.program);
  }
  TRY(shown.status());
  record.made_digest = shown->Digest();
  return ledger_.Write(record);
}

ProgramRecord ProgramInstaller::RecordOf(const WantedProgram& wanted) const {
  return {.program = wanted.program,
          .applier = wanted.applier,
          .source_digest = wanted.program.Digest(),
          .is_final = definers_ != nullptr};
}

AccountName ProgramInstaller::DefinerFor(const Program& program) const {
  return definers_ == nullptr ? own_ : definers_->Find(program.definer).value_or(own_);
}

Result<Program> ProgramInstaller::ReadBack(Program program) {
  program.body.clear();
  const DdlTraits& traits = target_.dialect().ddl_traits();
  if (traits.folds_names) program.table = schema::FoldCase(program.table);
  TRY(ReadProgram(target_.control(), traits.version, program));
  return program;
}

std::string ProgramInstaller::AdviceFor(const Status& error, const Program& program) const {
  const std::uint16_t number = error.server_errno();
  if (number == kUnsafeRoutine || number == kNeedsSuperForBinlog)
    return ". Run on the target: SET GLOBAL log_bin_trust_function_creators = ON";
  if (number == kUnknownTimeZone) return ". Load the target's time zone tables";
  if (!IsAccessDenied(error)) return "";
  const char* const rights = program.is_routine() ? "CREATE ROUTINE, ALTER ROUTINE, EXECUTE"
                             : program.kind == Program::Kind::kEvent ? "EVENT"
                                                                     : "TRIGGER, LOCK TABLES";
  return fmt::format(". Run on the target: GRANT {} ON {}.* TO {}", rights,
                     QuoteName(program.name.schema), own_.Sql());
}

}  // namespace binrelay
