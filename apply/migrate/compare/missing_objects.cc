#include "apply/migrate/compare/missing_objects.h"

#include <set>

#include "apply/migrate/programs/program_installer.h"
#include "apply/migrate/programs/program_router.h"
#include "apply/migrate/programs/source_programs.h"
#include "apply/migrate/programs/view_installer.h"

namespace binrelay {

Result<MissingObjects> FindMissingObjects(Sides& sides) {
  Target& target = sides.target();
  std::set<Program::Key> known;
  if (!target.dialect().ddl_traits().is_tidb) {
    TRY_ASSIGN(const std::vector<Program> present, ListPrograms(target.control()));
    for (const Program& program : present) known.insert(KeyOn(target, program));
  }
  MissingObjects missing;
  SourceViews views;
  for (Sides::Source& source : sides.sources()) {
    TRY_ASSIGN(const SourcePrograms programs, SourcePrograms::Read(source.reader, source.rules));
    for (const Program& own : programs.included()) {
      const Program program = UnderTargetName(own, source.rules);
      if (known.insert(KeyOn(target, program)).second)
        missing.lacked.push_back("the target lacks " + program.Describe());
    }
    for (const SourcePrograms::Hidden& hidden : programs.hidden())
      missing.unseen.push_back(hidden.Describe(source.name));
    TRY(AddSourceViews(source.reader, source.rules, views));
  }
  TRY_ASSIGN(const std::vector<TableName> names, FindMissingViews(target, views));
  for (const TableName& name : names)
    missing.lacked.push_back("the target lacks the view " + name.ToString());
  return missing;
}

}  // namespace binrelay
