#include "apply/stream/schemas/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "apply/schema/names.h"
#include "apply/schema/syntax.h"
#include "apply/stream/schemas/definitions.h"
#include "base/text.h"

namespace binrelay {
namespace {

// The seeds' definitions, by the number of events after which each begins to hold.
std::map<std::size_t, std::vector<SchemaSeed>> ReachBack(
    const std::vector<SchemaSeed>& seeds, const std::vector<ParsedSchemaEvent>& events) {
  std::map<std::size_t, std::vector<SchemaSeed>> reached;
  LastChanges last;
  auto next = events.begin();
  for (const SchemaSeed& seed : seeds) {
    for (; next != events.end() && next->footprint.place < seed.place; ++next)
      last.Add(next->footprint);
    std::map<std::size_t, SchemaSeed> parts;
    for (const auto& database : seed.databases)
      parts[last.Of({database.first})].databases.insert(database);
    for (const auto& table : seed.tables) parts[last.Of(table->name)].tables.push_back(table);
    for (auto& [count, part] : parts) reached[count].push_back(std::move(part));
  }
  return reached;
}

// It keeps what was last known, such as its foreign keys.
schema::TablePointer UnknownTable(const TableName& name, const schema::TablePointer& last_known) {
  schema::Table table = last_known ? *last_known : schema::Table{name};
  table.is_known = false;
  return std::make_shared<const schema::Table>(std::move(table));
}

// For CREATE TABLE ... SELECT, a server logs what SHOW CREATE TABLE prints, with the same losses.
bool LooksShown(const Statement& statement) {
  const std::string& sql = statement.event.sql;
  return statement.kind == StatementKind::kCreateTable &&
         (Contains(sql, "` (\n  `") || Contains(sql, "\" (\n  \""));
}

schema::TablePointer OutcomeOf(const Statement& statement,
                               const schema::TablePointer& interpreted) {
  if (statement.event.error != 0) return UnknownTable(interpreted->name, interpreted);
  if (!LooksShown(statement)) return interpreted;
  schema::Table table = *interpreted;
  DoubtShownMembers(table);
  return std::make_shared<const schema::Table>(std::move(table));
}

}  // namespace

SchemaTimeline SchemaTimeline::Replay(const SchemaLog& log, Place until) {
  std::vector<ParsedSchemaEvent> events;
  events.reserve(log.events.size());
  for (const SchemaEvent& event : log.events)
    events.push_back(ParsedSchemaEvent::Of(event, log.rules));
  auto reached = ReachBack(log.seeds, events);

  SchemaTimeline timeline;
  timeline.rules_ = log.rules;
  auto seed = log.seeds.begin();
  for (std::size_t i = 0;; ++i) {
    const Place since = i == 0 ? log.begin() : log.events[i - 1].place;
    const Place next = i == events.size() ? until : std::min(until, log.events[i].place);
    if (const auto parts = reached.find(i); parts != reached.end()) {
      for (const SchemaSeed& part : parts->second) timeline.Fill(part, since);
    }
    for (; seed != log.seeds.end() && seed->place <= next; ++seed) timeline.Confirm(*seed);
    if (next == until) return timeline;
    timeline.Apply(std::move(events[i]), log);
  }
}

bool SchemaTimeline::Append(const SchemaEvent& event, const SchemaLog& log) {
  return Apply(ParsedSchemaEvent::Of(event, rules_), log);
}

TableName SchemaTimeline::KeyOf(const TableName& name) const {
  return rules_ && rules_->lower_case_table_names != 0 ? schema::FoldCase(name) : name;
}

bool SchemaTimeline::KnowsDatabase(const std::string& name) const {
  const std::string* const collation = catalogue_.CollationOf(name);
  return collation != nullptr && !collation->empty() && *collation != kUnknownCollation;
}

SchemaSeed SchemaTimeline::Snapshot(Place place) const {
  SchemaSeed seed{place, catalogue_.databases(), {}, triggers_, is_complete_, complete_databases_};
  for (const auto& [name, table] : catalogue_.tables()) seed.tables.push_back(table);
  return seed;
}

// What DDL has told is exact, so a seed only adds to it.
void SchemaTimeline::Fill(const SchemaSeed& part, Place since) {
  for (const auto& [name, collation] : part.databases) {
    if (!KnowsDatabase(name)) catalogue_.Apply({.database = {{name, collation}}});
  }
  for (const schema::TablePointer& table : part.tables) {
    if (table->has_definition() && !IsFullyKnown(catalogue_.Find(table->name))) Put(table, since);
  }
}

void SchemaTimeline::Confirm(const SchemaSeed& seed) {
  for (const auto& [name, collation] : seed.databases) {
    if (collation != kUnknownCollation) catalogue_.Apply({.database = {{name, collation}}});
  }
  for (const schema::TablePointer& table : seed.tables) ConfirmTable(table, seed.place);
  for (const auto& [table, triggers] : seed.triggers) {
    for (const Trigger& trigger : triggers) PutTrigger(table, trigger, triggers_);
  }
  is_complete_ = is_complete_ || seed.is_complete;
  complete_databases_.insert(seed.complete_databases.begin(), seed.complete_databases.end());
}

void SchemaTimeline::ConfirmTable(const schema::TablePointer& shown, Place place) {
  const schema::TablePointer known = catalogue_.Find(shown->name);
  if (!known)
    return Put(shown, place, "binrelay could not read or interpret the table's definition");
  if (known == shown || !IsFullyKnown(shown)) return;
  if (!IsFullyKnown(known)) return Put(shown, place);
  if (HaveSameColumns(*known, *shown)) {
    if (HaveSameKeys(*known, *shown)) return;
    schema::Table merged = *shown;
    merged.columns = known->columns;
    return Put(std::make_shared<const schema::Table>(std::move(merged)), place);
  }
  for (Version& version : std::views::reverse(versions_[shown->name])) {
    if (!IsFullyKnown(version.table) || !HaveSameColumns(*version.table, *known)) break;
    version.rivals.push_back(shown);
  }
  Put(shown, place);
}

bool SchemaTimeline::Apply(ParsedSchemaEvent event, const SchemaLog& log) {
  const Footprint& footprint = footprints_.emplace_back(std::move(event.footprint));
  const Place place = footprint.place;
  const std::string where = log.PositionOf(place).ToString();
  if (!event.statement) {
    ForgetTouched(footprint, fmt::format("the table may have changed at {}, where the binlog has "
                                         "something that binrelay cannot interpret: {}",
                                         where, footprint.excerpt));
    return false;
  }
  const Statement& statement = *event.statement;
  if (statement.kind == StatementKind::kTrigger) {
    ApplyTriggerStatement(statement, rules_ && rules_->lower_case_table_names != 0, triggers_);
    return true;
  }
  AddStandIns(statement, place, where);
  bool is_known = Interpret(statement, place, where);
  NoteDropped(statement);
  // The parser leaves these tables' fate open, or they may be others' names in another case.
  const bool is_in_doubt =
      statement.kind == StatementKind::kRows ||
      (statement.kind == StatementKind::kAlterTable && !statement.syntax->opaque.empty());
  for (const TableName& name : footprint.names) {
    const bool is_named = std::ranges::count(statement.objects, name, &NamedObject::name) > 0;
    if (name.table.empty() || (is_named && (!is_in_doubt || catalogue_.Find(name)))) continue;
    Forget(name, place,
           "binrelay cannot tell what the statement at " + where + " did to the table");
    is_known = false;
  }
  return is_known;
}

void SchemaTimeline::ForgetTouched(const Footprint& footprint, const std::string& why) {
  for (const auto& [name, versions] : versions_) {
    if (footprint.Touches(name) && catalogue_.Find(name)) Forget(name, footprint.place, why);
  }
  for (const auto& [name, collation] : std::map(catalogue_.databases())) {
    if (footprint.Touches({name})) catalogue_.Apply({.database = {{name}}});
  }
  is_complete_ = false;
  complete_databases_.clear();
  dropped_.clear();
}

// The interpreter takes what the catalogue lacks not to exist, but it may be older than the
// history.
void SchemaTimeline::AddStandIns(const Statement& statement, Place place,
                                 const std::string& where) {
  using enum StatementKind;
  const bool is_conditional = statement.syntax->is_conditional;
  // MariaDB logs CREATE TABLE IF NOT EXISTS only if it creates the table.
  const bool has_acted = statement.kind == kCreateTable && statement.flavor == Flavor::kMariaDb;
  for (const NamedObject& object : statement.objects) {
    const TableName& name = object.name;
    const bool is_new_database =
        statement.kind == kCreateDatabase && (!is_conditional || IsKnownAbsent(name));
    if (is_new_database) {
      complete_databases_.insert(name.schema);
    } else if (!KnowsDatabase(name.schema) && statement.kind != kDropTable) {
      catalogue_.Apply({.database = {{name.schema, std::string(kUnknownCollation)}}});
    }
    if (name.table.empty() || !is_conditional || statement.kind == kDropTable) continue;
    if (has_acted) {
      catalogue_.Apply({.tables = {{catalogue_.Find(name)}}});
    } else if (!catalogue_.Find(name) && !IsKnownAbsent(name)) {
      Forget(name, place,
             "the table may have existed before the statement at " + where +
                 ", which says IF [NOT] EXISTS");
    }
  }
}

bool SchemaTimeline::Interpret(const Statement& statement, Place place, const std::string& where) {
  const schema::SchemaChange change =
      schema::Interpret(statement, catalogue_, rules_.value_or(schema::ServerRules()));
  const bool has_failed = statement.event.error != 0;
  const std::string why =
      fmt::format("binrelay cannot work out the result of the statement at {}: {}", where,
                  has_failed          ? "the statement failed partway on the source"
                  : change.doubt.ok() ? "the table's earlier definition is not known"
                                      : change.doubt.message());
  for (const schema::TableChange& table : change.tables) {
    if (table.before && (!table.after || table.after->name != table.before->name)) {
      catalogue_.Apply({.tables = {{table.before}}});
      AddVersion(table.before->name,
                 {place, nullptr, "the table was dropped or renamed at " + where});
      auto triggers = triggers_.extract(table.before->name);
      if (triggers && table.after) triggers_[table.after->name] = std::move(triggers.mapped());
    }
    if (table.after) Put(OutcomeOf(statement, table.after), place, why);
  }
  catalogue_.Apply({.database = change.database});
  return std::ranges::all_of(statement.objects, [this](const NamedObject& object) {
    const schema::TablePointer table = catalogue_.Find(object.name);
    return !table || IsFullyKnown(table);
  });
}

void SchemaTimeline::NoteDropped(const Statement& statement) {
  using enum StatementKind;
  const StatementKind kind = statement.kind;
  for (const NamedObject& object : statement.objects) {
    const bool is_gone = (kind == kDropDatabase || kind == kDropTable || kind == kRenameTable) &&
                         !catalogue_.Find(object.name);
    if (is_gone) dropped_.insert(object.name);
    if (!is_gone) dropped_.erase(object.name);
  }
}

bool SchemaTimeline::IsKnownAbsent(const TableName& name) const {
  if (name.table.empty())
    return catalogue_.CollationOf(name.schema) == nullptr &&
           (is_complete_ || dropped_.contains(name));
  return is_complete_ || complete_databases_.contains(name.schema) || dropped_.contains(name);
}

void SchemaTimeline::Put(const schema::TablePointer& table, Place place, std::string why_unknown) {
  catalogue_.Put(table);
  AddVersion(table->name, {place, table, table->has_definition() ? "" : std::move(why_unknown)});
}

void SchemaTimeline::Forget(const TableName& name, Place place, std::string why) {
  Put(UnknownTable(name, catalogue_.Find(name)), place, std::move(why));
}

void SchemaTimeline::AddVersion(const TableName& name, Version version) {
  std::vector<Version>& versions = versions_[name];
  if (!versions.empty() && versions.back().from >= version.from) {
    version.from = versions.back().from;
    versions.pop_back();
  }
  versions.push_back(std::move(version));
}

}  // namespace binrelay
