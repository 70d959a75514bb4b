#pragma once

#include <map>
#include <set>
#include <vector>

#include "apply/migrate/programs/definers.h"
#include "apply/migrate/programs/program_translator.h"
#include "apply/migrate/programs/program_writer.h"

namespace binrelay {

// Gives a target other than TiDB the programs that are wanted. It changes only those that the
// ledger shows to be binrelay's own. What the target refuses is a fault in the transcript, and only
// an error that may pass is returned.
class ProgramInstaller {
 public:
  // All must outlive it. Without `definers`, programs are made for the time being, as binrelay's.
  ProgramInstaller(Target& target, ProgramWriter& writer, Definers* definers,
                   Transcript& transcript)
      : target_(target),
        writer_(writer),
        definers_(definers),
        transcript_(transcript),
        ledger_(target.control()) {}

  // Reads what the target has.
  Status Open();
  // Adds the programs of an earlier run that the source no longer has, and sorts all.
  void AddRecorded(const std::set<std::string>& appliers, std::vector<WantedProgram>& wanted) const;
  // `all` has the triggers that give this one its place.
  Status Install(const WantedProgram& wanted, const std::vector<WantedProgram>& all);
  // Drops the functions that were made for a snapshot of `applier`, and are not `wanted` any more.
  Status DropLeftovers(const std::string& applier, const std::vector<WantedProgram>& wanted);

 private:
  Status Reconcile(const WantedProgram& wanted, const std::vector<WantedProgram>& all);
  Status Update(const WantedProgram& wanted, const Program& present, const ProgramRecord& before);
  Status Replace(ProgramRecord& record, const std::string& quoted_body, const Program& present,
                 const ProgramRecord& before);
  void ReportDefects(const WantedProgram& wanted);
  Status Leave(const WantedProgram& wanted, const Program& present, bool was_ours);
  Status EnableIfPromoted(const Program& wanted, const Program& present);
  Status Make(ProgramRecord& record, const std::string& quoted_body, const Program* old,
              const std::string& precedes);
  Status Seal(ProgramRecord& record);
  ProgramRecord RecordOf(const WantedProgram& wanted) const;
  AccountName DefinerFor(const Program& program) const;
  Result<Program> ReadBack(Program program);
  std::string AdviceFor(const Status& error, const Program& program) const;

  Target& target_;
  ProgramWriter& writer_;
  Definers* definers_;
  Transcript& transcript_;
  ProgramLedger ledger_;
  AccountName own_;
  std::vector<Program> listed_;  // What the target had at the start, in order.
  std::map<Program::Key, Program> present_;
  std::map<Program::Key, ProgramRecord> records_;
};

// The key under which `target` lists it.
Program::Key KeyOn(const Target& target, const Program& program);

}  // namespace binrelay
