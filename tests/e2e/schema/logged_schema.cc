#include "tests/e2e/schema/logged_schema.h"

#include <fstream>
#include <iterator>

#include "apply/schema/respell.h"
#include "tests/unit/checks.h"

namespace binrelay::test {

LoggedSchema::LoggedSchema(harness::Server& server)
    : rules_(schema::ServerRules::Of([&server](std::string_view name) {
        return server.sql().Value("SELECT @@global." + std::string(name));
      })),
      path_(server.PathOf(server.Status().file)) {
  CatchUp();
}

// A server writes a statement to the file before it answers.
void LoggedSchema::CatchUp() {
  change_ = {};
  table_map_.reset();
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset_));
  const std::string added(std::istreambuf_iterator<char>(file), {});
  Bytes rest = added;
  while (const std::optional<Event> event = TakeEvent(rest, true)) {
    offset_ += event->size();
    Follow(*event);
  }
}

void LoggedSchema::Follow(const Event& event) {
  const bool is_mariadb = rules_.version.is_mariadb();
  if (event.type() == EventType::kTableMap) table_map_ = Must(ParseTableMap(event, is_mariadb));
  if (event.type() != EventType::kQuery) return;
  Statement statement =
      Must(Statement::Parse(Must(ParseStatementEvent(event, is_mariadb)), rules_.version.flavor));
  if (statement.objects.empty()) return;
  if (rules_.lower_case_table_names == 1) statement = Must(schema::FoldNames(statement));
  change_ = schema::Interpret(statement, catalogue_, rules_);
  catalogue_.Apply(change_);
}

}  // namespace binrelay::test
