#include "apply/migrate/compare/cutover/install.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/compare/cutover/counters.h"
#include "apply/migrate/programs/program_installer.h"
#include "apply/migrate/programs/program_router.h"
#include "apply/migrate/programs/source_programs.h"
#include "apply/migrate/programs/view_installer.h"

namespace binrelay {
namespace {

// By now the source is read-only, as the cutover has asked.
std::string DescribeHidden(const SourcePrograms::Hidden& hidden, const Sides::Source& source) {
  const std::string text = hidden.Describe(source.name);
  if (source.facts.Get("super_read_only") != "ON") return text;
  return text + ". Switch super_read_only off there for the GRANT, and then on again";
}

bool IsAnyProgram(const Program& /*program*/) { return true; }

// The programs of all sources, with one for each name on the target.
class ProgramCollection {
 public:
  explicit ProgramCollection(Sides& sides) : sides_(sides) {}

  Status Add(Sides::Source& source, const std::string& zone, Transcript& transcript) {
    TRY_ASSIGN(const SourcePrograms programs, SourcePrograms::Read(source.reader, source.rules));
    seen_whole_.insert(source.name);
    for (const SourcePrograms::Hidden& hidden : programs.hidden()) {
      transcript.Fault(DescribeHidden(hidden, source));
      seen_whole_.erase(source.name);
    }
    TRY_ASSIGN(std::vector<WantedProgram> prepared,
               programs.Prepare(sides_.target(), source.name, zone, IsAnyProgram));
    for (WantedProgram& wanted : prepared)
      copies_[KeyOn(sides_.target(), wanted.program)].push_back(std::move(wanted));
    return Status::Ok();
  }

  // The sources that have hidden nothing.
  const std::set<std::string>& seen_whole() const { return seen_whole_; }

  std::vector<WantedProgram> Take() {
    std::vector<WantedProgram> all;
    for (auto& [key, copies] : copies_) {
      std::string refusal = WhyNotShared(copies);
      all.push_back(std::move(copies.front()));
      if (!refusal.empty()) all.back().refusal = std::move(refusal);
    }
    return all;
  }

 private:
  std::string WhyNotShared(const std::vector<WantedProgram>& copies) const {
    const Program& first = copies.front().program;
    for (const WantedProgram& copy : copies) {
      if (!copy.refusal.empty()) return copy.refusal;
      if (copy.program.Digest() != first.Digest())
        return "its definition differs between the shards";
    }
    if (first.is_routine()) return "";
    if (sides_.sources().front().rules.sources > sides_.sources().size())
      return "the appliers of other sources may still be running. Run cutover --finish without "
             "--name";
    const auto table = sides_.tables().find({first.name.schema, first.table});
    if (table != sides_.tables().end() && table->second.size() != copies.size())
      return fmt::format("it exists on only {} of its table's {} shards", copies.size(),
                         table->second.size());
    return "";
  }

  Sides& sides_;
  std::map<Program::Key, std::vector<WantedProgram>> copies_;
  std::set<std::string> seen_whole_;
};

Status ListWhatTiDbCannotTake(Sides& sides, const Transcript& transcript) {
  for (Sides::Source& source : sides.sources()) {
    TRY_ASSIGN(const SourcePrograms programs, SourcePrograms::Read(source.reader, source.rules));
    for (const Program& program : programs.included())
      transcript.Say("TiDB cannot take " + program.Describe());
    for (const SourcePrograms::Hidden& hidden : programs.hidden())
      transcript.Say(DescribeHidden(hidden, source));
  }
  return Status::Ok();
}

void CompareSchedulers(Sides& sides, const std::vector<WantedProgram>& all,
                       const Transcript& transcript) {
  bool has_enabled = false;
  for (const WantedProgram& wanted : all) {
    const Program& program = wanted.program;
    if (program.kind != Program::Kind::kEvent) continue;
    has_enabled = has_enabled || program.state == Program::State::kEnabled;
  }
  if (!has_enabled) return;
  if (sides.target().facts().Get("event_scheduler") != "ON") {
    transcript.Say(
        "the target's event scheduler is off, so no events run. Run there: SET GLOBAL "
        "event_scheduler = ON");
  } else if (sides.sources().front().facts.Get("event_scheduler") != "ON") {
    transcript.Say(
        "the target's event scheduler is on, so enabled events run there, although the source's is "
        "off");
  }
}

Status InstallAllPrograms(Sides& sides, const SystemZones& zones, ProgramInstaller& installer,
                          Transcript& transcript) {
  ProgramCollection collection(sides);
  std::set<std::string> appliers;
  for (Sides::Source& source : sides.sources()) {
    appliers.insert(source.name);
    const auto zone = zones.find(source.name);
    TRY(collection.Add(source, zone == zones.end() ? "" : zone->second, transcript));
  }
  std::vector<WantedProgram> all = collection.Take();
  TRY(installer.Open());
  installer.AddRecorded(appliers, all);
  for (const std::string& name : collection.seen_whole()) TRY(installer.DropLeftovers(name, all));
  for (const WantedProgram& wanted : all) TRY(installer.Install(wanted, all));
  CompareSchedulers(sides, all, transcript);
  return Status::Ok();
}

}  // namespace

Status InstallProgramsAndViews(Sides& sides, const SystemZones& zones, Transcript& transcript) {
  Target& target = sides.target();
  TRY_ASSIGN(Definers definers, Definers::Read(target));
  TRY_ASSIGN(const auto writer,
             ProgramWriter::Open(target, std::string(kCutoverMarks), sides.OriginNames()));
  ProgramInstaller installer(target, *writer, &definers, transcript);
  TRY(target.dialect().ddl_traits().is_tidb
          ? ListWhatTiDbCannotTake(sides, transcript)
          : InstallAllPrograms(sides, zones, installer, transcript));
  SourceViews views;
  for (Sides::Source& source : sides.sources())
    TRY(AddSourceViews(source.reader, source.rules, views));
  TRY(ViewInstaller(target, *writer, definers, transcript).Install(views));
  definers.Report(transcript);
  return writer->Close();
}

}  // namespace binrelay
