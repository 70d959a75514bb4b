#include "apply/stream/schemas/triggers.h"

#include "apply/schema/names.h"
#include "apply/schema/parse/reader.h"

namespace binrelay {
namespace {

void DropTrigger(const TableName& name, TriggerMap& triggers) {
  for (auto at = triggers.lower_bound({name.schema});
       at != triggers.end() && at->first.schema == name.schema;) {
    std::erase_if(at->second, [&name](const Trigger& each) { return each.name == name.table; });
    at = at->second.empty() ? triggers.erase(at) : std::next(at);
  }
}

}  // namespace

void PutTrigger(const TableName& table, Trigger trigger, TriggerMap& triggers) {
  DropTrigger({table.schema, trigger.name}, triggers);
  triggers[table].push_back(std::move(trigger));
}

void ApplyTriggerStatement(const Statement& statement, bool folds_names, TriggerMap& triggers) {
  schema::Syntax unused;
  schema::Reader in(statement, unused);
  const bool drops = in.Accept("DROP");
  in.SkipPast("TRIGGER");
  in.AcceptCondition();
  TableName name = in.Table(statement.event.database).name;
  if (folds_names) name.schema = schema::FoldCase(name.schema);
  if (drops) return DropTrigger(name, triggers);

  in.AcceptOneOf({"BEFORE", "AFTER"});
  const std::string event(in.AcceptOneOf({"INSERT", "UPDATE", "DELETE"}));
  in.SkipPast("ON");
  const TableName table = in.Table(name.schema).name;
  if (in.ok())
    PutTrigger(folds_names ? schema::FoldCase(table) : table, {name.table, event}, triggers);
}

}  // namespace binrelay
