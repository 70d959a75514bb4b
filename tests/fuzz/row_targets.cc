// Targets for what the applier reads: table maps, rows, JSON and statements.

#include "apply/dialect/plan/as_written.h"
#include "apply/dialect/values/json_literal.h"
#include "apply/dialect/values/literals.h"
#include "protocol/rows/json.h"
#include "protocol/rows/rows_event.h"
#include "tests/fuzz/targets.h"
#include "tests/support/event_drafts.h"
#include "tests/support/row_samples.h"

namespace binrelay::test {
namespace {

constexpr auto kCompressedWriteRows = static_cast<EventType>(169);
constexpr std::array kRowTypes = {EventType::kWriteRows,  kCompressedWriteRows,
                                  EventType::kUpdateRows, EventType::kPartialUpdateRows,
                                  EventType::kDeleteRows, EventType::kUpdateRowsV1};

std::string EventOf(EventType type, Bytes body) { return Render({type, std::string(body)}, {}); }

Result<TableMap> MapOf(Bytes body, bool is_mariadb) {
  return ParseTableMap(*Event::Parse(EventOf(EventType::kTableMap, body), false), is_mariadb);
}

void FuzzTableMap(Bytes input) {
  const bool is_mariadb = TakeChoice(input) % 2 != 0;
  const Result<TableMap> table = MapOf(input, is_mariadb);
  if (!table.ok()) return;
  for (const ColumnInfo& column : table->columns) {
    Require(column.length_bytes <= 4 && (column.length_bytes > 0 || column.size > 0));
  }
}

Inputs TableMapSeeds() { return {'\0' + SampleTableMap(true), '\1' + SampleTableMap(false)}; }

void WriteLiterals(const TableMap& table, const RowImage& image) {
  const TargetColumn target;
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].state == Field::State::kAbsent) continue;
    const BoundColumn column{i, &table.columns[i], &target, "`c`", i % 2 == 0, "utf8mb4"};
    std::string sql;
    if (AppendLiteral(column, image[i], sql).ok()) RequireOneExpression(sql);
  }
}

void FuzzRows(Bytes input) {
  const EventType type = kRowTypes[TakeChoice(input) % kRowTypes.size()];
  const std::vector<Bytes> pieces = Pieces(input, 2);
  const Result<TableMap> table = MapOf(pieces[0], false);
  const std::string event = EventOf(type, pieces[1]);
  RowsReader reader;
  if (!table.ok() || !reader.Open(*Event::Parse(event, false), *table).ok()) return;
  for (Result<bool> more = reader.Next(); more.ok() && *more; more = reader.Next()) {
    WriteLiterals(*table, reader.before());
    WriteLiterals(*table, reader.after());
  }
}

Inputs RowSeeds() {
  constexpr std::size_t kBeforeRows = 12;
  const Draft compressed = CompressedDraft(kCompressedWriteRows, SampleInsert(), kBeforeRows);
  return {'\0' + Glue({SampleTableMap(true), SampleInsert()}),
          '\1' + Glue({SampleTableMap(false), compressed.body})};
}

void FuzzJson(Bytes input) {
  const std::uint8_t choice = TakeChoice(input);
  const ValueTraits traits{.has_json_type = (choice & 2) == 0, .has_json_table = (choice & 4) == 0};
  std::string sql;
  const Status outcome = choice % 2 == 0 ? AppendJsonDocument(input, traits, sql)
                                         : AppendJsonEdits("`c`", input, traits, sql);
  if (outcome.ok()) RequireOneExpression(sql);
}

Inputs JsonSeeds() {
  std::string edits;
  ByteWriter(edits).U8(0).LenencBytes("$.a").LenencBytes(SampleJson()).U8(2).LenencBytes("$[1]");
  std::string decimal;
  ByteWriter(decimal).U8(15).U8(246).VarBytes("\x04\x02\x8c\x22");
  return {'\0' + SampleJson(), '\1' + edits, '\0' + decimal};
}

void FuzzStatement(Bytes input) {
  const bool is_mariadb = TakeChoice(input) % 2 != 0;
  const std::string bytes = EventOf(EventType::kQuery, input);
  const Result<StatementEvent> event = ParseStatementEvent(*Event::Parse(bytes, false), is_mariadb);
  if (!event.ok()) return;
  const auto statement = Statement::Parse(*event, is_mariadb ? Flavor::kMariaDb : Flavor::kMySql);
  if (!statement.ok()) return;
  for (const NamedObject& object : statement->objects) {
    Require(object.begin <= object.end && object.end <= event->sql.size());
  }
  const Result<DdlPlan> plan = PlanAsWritten(*statement, {});
  Require(plan.ok() && (plan->notes.empty() || plan->steps.at(0).sql != event->sql));
  statement->Excerpt();
}

Inputs StatementSeeds() {
  Inputs seeds;
  for (const char* sql :
       {"CREATE TABLE a.`b` (c INT) ENGINE = MyISAM ROW_FORMAT = FIXED START TRANSACTION",
        "ALTER TABLE t CHANGE a b INT, RENAME TO u", "RENAME TABLE a TO b, c TO a",
        "CREATE /*!50013 DEFINER = a@b */ VIEW v AS SELECT 'x'", "ALTER DATABASE CHARSET gbk",
        "SET STATEMENT a = 1 FOR DELETE FROM t WHERE 1"}) {
    seeds.push_back('\1' + QueryDraft(sql).body);
  }
  return seeds;
}

}  // namespace

void RequireOneExpression(const std::string& sql) {
  for (Tokens tokens(sql, {}, SIZE_MAX); tokens.Peek().kind != Token::Kind::kEnd; tokens.Next()) {
    Require(tokens.Peek().kind != Token::Kind::kUnreadable && !tokens.Sees(";"));
  }
}

std::vector<FuzzTarget> RowTargets() {
  return {{"table_map", FuzzTableMap, TableMapSeeds},
          {"rows", FuzzRows, RowSeeds},
          {"json", FuzzJson, JsonSeeds},
          {"statement", FuzzStatement, StatementSeeds}};
}

}  // namespace binrelay::test
