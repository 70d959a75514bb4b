#include "apply/history/undo/later_definition.h"

#include "apply/schema/interpret.h"
#include "apply/stream/schemas/tracker.h"
#include "apply/stream/stored_events.h"
#include "protocol/binlog/control_events.h"
#include "protocol/wire/server_version.h"

namespace binrelay {
namespace {

// The statement of the DDL transaction that `events` is at.
Result<Statement> ReadStatement(StoredEvents events) {
  const SegmentHeader& file = *events.cursor().segment().header;
  const Flavor flavor = file.epoch.origin.flavor;
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(file.format_description(), true)));
  while (true) {
    TRY_ASSIGN(const std::optional<Event> event, events.Next());
    if (!event) return Status::Corrupt("the schema history names DDL that is not stored");
    const EventType type = event->type();
    if (type != EventType::kQuery && type != EventType::kCompressedQuery) continue;
    TRY_ASSIGN(StatementEvent parsed, ParseStatementEvent(*event, flavor == Flavor::kMariaDb));
    parsed.server_version = VersionNumber(format.server_version);
    return Statement::Parse(std::move(parsed), flavor);
  }
}

}  // namespace

Result<schema::TablePointer> DefinitionAfter(schema::TablePointer table,
                                             const std::vector<LoggedDdl>& later,
                                             const std::shared_ptr<StoreReader>& reader,
                                             const std::shared_ptr<const StoreView>& view) {
  schema::Catalogue catalogue;
  catalogue.Put(table);
  for (const LoggedDdl& ddl : later) {
    TRY_ASSIGN(const Statement statement,
               ReadStatement(StoredEvents(Cursor(reader, view, ddl.place))));
    const schema::ServerRules rules{.version = {statement.flavor, statement.event.server_version}};
    const schema::SchemaChange change = schema::Interpret(statement, catalogue, rules);
    if (change.tables.empty() || change.tables.front().before != table) return nullptr;
    catalogue.Apply(change);
    table = catalogue.Find(table->name);
    if (!table || !table->has_definition()) return nullptr;
  }
  return table;
}

Result<schema::Catalogue> LatestCatalogue(const StoredHistory& history) {
  SchemaTracker tracker(history.folder);
  TRY(tracker.CatchUp(*history.reader, *history.view).status());
  return tracker.timeline().catalogue();
}

}  // namespace binrelay
