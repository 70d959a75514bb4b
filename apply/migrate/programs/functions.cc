#include "apply/migrate/programs/functions.h"

#include "apply/migrate/programs/program_installer.h"
#include "apply/migrate/programs/program_router.h"
#include "apply/migrate/programs/source_programs.h"

namespace binrelay {
namespace {

Result<std::vector<WantedProgram>> FindLackedFunctions(SourceReader& source, Target& target,
                                                       const Rules& rules,
                                                       const std::string& applier, const Log& log) {
  TRY_ASSIGN(const SourcePrograms programs, SourcePrograms::Read(source, rules));
  for (const SourcePrograms::Hidden& hidden : programs.hidden()) {
    if (hidden.kind == Program::Kind::kFunction) log.Warning(hidden.Describe(applier));
  }
  TRY_ASSIGN(const std::vector<Program> listed, ListPrograms(target.control()));
  std::set<Program::Key> present;
  for (const Program& program : listed) present.insert(KeyOn(target, program));
  return programs.Prepare(target, applier, "", [&](const Program& program) {
    return program.kind == Program::Kind::kFunction &&
           !present.contains(KeyOn(target, UnderTargetName(program, rules)));
  });
}

Status InstallLackedFunctions(SourceReader& source, Target& target, const Rules& rules,
                              const std::string& applier, const Log& log) {
  TRY_ASSIGN(const std::vector<WantedProgram> lacked,
             FindLackedFunctions(source, target, rules, applier, log));
  if (lacked.empty()) return Status::Ok();
  TRY_ASSIGN(const ServerFacts facts, ServerFacts::Read(source.session()));
  TRY_ASSIGN(const auto writer,
             ProgramWriter::Open(target, applier + " functions", OriginName(facts)));
  Transcript warnings([&log](const std::string& line) { log.Warning(line); });
  ProgramInstaller installer(target, *writer, nullptr, warnings);
  TRY(installer.Open());
  std::set<Program::Key> done;
  for (const WantedProgram& function : lacked) {
    if (done.insert(KeyOn(target, function.program)).second) TRY(installer.Install(function, {}));
  }
  return writer->Close();
}

}  // namespace

Status InstallFunctions(SourceReader& source, Target& target, const Rules& rules,
                        const std::string& applier, const Log& log) {
  if (target.dialect().ddl_traits().is_tidb) return Status::Ok();
  Status outcome = InstallLackedFunctions(source, target, rules, applier, log);
  if (outcome.ok() || target.Classify(outcome) == ErrorClass::kRetryable) return outcome;
  log.Warning("cannot install the source's functions: " + outcome.ToString());
  return Status::Ok();
}

}  // namespace binrelay
