#include "apply/sync/ddl/ddl.h"

#include "apply/schema/respell.h"

namespace binrelay {

Result<Ddl> Ddl::Restated(std::string sql) const {
  TRY_ASSIGN(Statement own, statement.WithUtf8Text(std::move(sql)));
  own.event.error = 0;
  schema::SchemaChange own_change = schema::Interpret(own, {}, {source});
  return Ddl{std::move(own), std::move(own_change), source};
}

Result<Ddl> Ddl::Routed(const Rules& rules) const {
  Ddl routed = *this;
  TRY_ASSIGN(routed.statement, schema::MapNames(statement, [&rules](const TableName& name) {
               return rules.Destination(name);
             }));
  for (schema::TableChange& table : routed.change.tables) {
    for (schema::TablePointer* side : {&table.before, &table.after}) {
      if (*side == nullptr) continue;
      const schema::TablePointer own = std::exchange(
          *side, std::make_shared<const schema::Table>(RouteTable(**side, rules, source)));
      // The text would name a constraint after the source's table.
      const bool has_constraints = !own->foreign_keys.empty() || !own->checks.empty();
      routed.is_rearranged =
          routed.is_rearranged || (has_constraints && own->name.table != (*side)->name.table);
    }
  }
  if (auto& database = routed.change.database)
    database->name = rules.Destination({database->name}).schema;
  return routed;
}

schema::Table RouteTable(const schema::Table& table, const Rules& rules,
                         schema::ServerVersion source) {
  schema::Table routed = schema::Renamed(table, rules.Destination(table.name), source);
  for (std::size_t i = 0; i < table.foreign_keys.size(); ++i) {
    routed.foreign_keys[i].parent = rules.Destination(table.foreign_keys[i].parent);
  }
  return routed;
}

}  // namespace binrelay
