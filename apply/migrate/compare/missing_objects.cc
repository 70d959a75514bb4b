#include "apply/migrate/compare/missing_objects.h"

#include <set>

#include "apply/migrate/programs/program_installer.h"
#include "apply/migrate/programs/program_router.h"
#include "apply/migrate/programs/source_programs.h"
#include "apply/migrate/programs/view_installer.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Those of the `missing` views that call a stored function, or read a view that does. A server
// shows the name of such a function in quotes, and no built-in one's.
Result<std::set<TableName>> FindViewsOnFunctions(const SourceViews& views,
                                                 const std::vector<TableName>& missing) {
  std::map<TableName, std::string> texts;
  for (const TableName& name : missing) {
    const SourceView& view = views.at(name);
    const auto text = view.reader->DefinitionOf({SourceObject::Kind::kView, view.name});
    if (text.status().code() != Status::Code::kServer) TRY(text.status());
    if (text.ok()) texts[name] = *text;
  }
  std::set<TableName> found;
  for (std::vector<std::string> signs = {"`("}; !signs.empty();) {
    const std::string sign = std::move(signs.back());
    signs.pop_back();
    for (const auto& [name, text] : texts) {
      if (Contains(text, sign) && found.insert(name).second)
        signs.push_back(QuoteName(views.at(name).name));
    }
  }
  return found;
}

}  // namespace

Result<MissingObjects> FindMissingObjects(Sides& sides) {
  Target& target = sides.target();
  std::set<Program::Key> known;
  const bool is_tidb = target.dialect().ddl_traits().is_tidb;
  if (!is_tidb) {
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
        (is_tidb ? missing.impossible : missing.lacked)
            .push_back("the target lacks " + program.Describe());
    }
    for (const SourcePrograms::Hidden& hidden : programs.hidden())
      missing.unseen.push_back(hidden.Describe(source.name));
    TRY(AddSourceViews(source.reader, source.rules, views));
  }
  TRY_ASSIGN(const std::vector<TableName> names, FindMissingViews(target, views));
  TRY_ASSIGN(const std::set<TableName> impossible,
             is_tidb ? FindViewsOnFunctions(views, names) : std::set<TableName>());
  for (const TableName& name : names) {
    (impossible.contains(name) ? missing.impossible : missing.lacked)
        .push_back("the target lacks the view " + name.ToString());
  }
  return missing;
}

}  // namespace binrelay
