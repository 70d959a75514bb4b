// The session settings in a Query event, and what their users do when some cannot be read. The
// events are put together as Query_log_event::write() does in each server's source.

#include <gmock/gmock.h>

#include "apply/dialect/statement_settings.h"
#include "apply/history/change_format.h"
#include "apply/replay/session_sql.h"
#include "apply/schema/interpret.h"
#include "apply/stream/schemas/schema_log.h"
#include "protocol/binlog/statement_event.h"
#include "protocol/binlog/statement_switches.h"
#include "tests/support/memory_file_system.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// In hex. The options, sql_mode and the catalog.
std::string UsualStart() {
  return "0000000000"
         "010000205400000000"
         "0603737464";
}
std::string Latin1Session() { return "04080008002d00"; }
std::string ZonePlus9() { return "05062b30393a3030"; }
// character_set_collations='utf8mb4=utf8mb4_uca1400_ai_ci,latin1=latin1_bin'
std::string TwoCollations() {
  return "8302"
         "08002f00"
         "2d000009";
}
std::string UnknownVariable() { return "c87f7f"; }
std::string CreateWithCharsets() {
  return "CREATE TABLE t (a TEXT CHARSET utf8mb4, b TEXT CHARSET latin1, c TEXT CHARSET utf8mb3)";
}

std::string QueryEventWith(const std::string& variables, const std::string& sql) {
  const std::string block = Hex(variables);
  std::string body;
  ByteWriter(body).U32(7).U32(0).U8(1).U16(0).U16(block.size()).Raw(block).Raw("d").U8(0).Raw(sql);
  return BuildEvent({.timestamp = 1000, .type = EventType::kQuery}, body, false);
}

StatementEvent Logged(Flavor flavor, const std::string& variables,
                      const std::string& sql = CreateWithCharsets()) {
  const std::string bytes = QueryEventWith(UsualStart() + variables, sql);
  return Must(ParseStatementEvent(Event(bytes, false), flavor == Flavor::kMariaDb));
}

Statement FromMariaDb(const std::string& variables, const std::string& sql = CreateWithCharsets()) {
  return Must(Statement::Parse(Logged(Flavor::kMariaDb, variables, sql), Flavor::kMariaDb));
}

schema::SchemaChange ChangeBy(const Statement& statement, unsigned version = 110402) {
  schema::Catalogue catalogue;
  const schema::ServerRules rules{{Flavor::kMariaDb, version}};
  catalogue.Apply(
      schema::Interpret(FromMariaDb(Latin1Session(), "CREATE DATABASE d"), catalogue, rules));
  return schema::Interpret(statement, catalogue, rules);
}

std::vector<std::string> ColumnCollations(const schema::SchemaChange& change) {
  std::vector<std::string> names;
  for (const auto& column : change.tables.at(0).after->columns) names.push_back(column.collation);
  return names;
}

std::string AsScript(const Statement& statement) {
  std::string script;
  MakeSqlFormat()->AppendDdl(statement, script);
  return script;
}

TEST(StatusVariablesTest, MariaDbsCollationsHideNothing) {
  const std::string variables = TwoCollations() + Latin1Session() + ZonePlus9() +
                                "0b01750168"
                                "80400100"
                                "810102030405060708"
                                "8202";
  const StatementEvent event = Logged(Flavor::kMariaDb, variables);
  EXPECT_EQ(event.charset_collations, (CharsetCollations{{8, 47}, {45, 2304}}));
  EXPECT_EQ(event.client_charset, 8);
  EXPECT_EQ(event.server_collation, 45);
  EXPECT_EQ(event.time_zone, "+09:00");
  EXPECT_EQ(event.time.time_since_epoch(), Duration(1'000'000'320));
  EXPECT_TRUE(event.is_tentative);
  EXPECT_FALSE(event.unknown_variable);

  const std::string bytes = QueryEventWith(UsualStart() + variables, "GRANT");
  EXPECT_EQ(Must(ParseStatementSwitches(Event(bytes, false), true)).invoker_host, "h");
  EXPECT_EQ(Must(ParseStatementSwitches(Event(bytes, false))).invoker_host, "h");
}

TEST(StatusVariablesTest, Code128IsOneByteInXtraDbCluster) {
  const std::string variables = Latin1Session() +
                                "0c016400"
                                "12ff00"
                                "1301"
                                "1500"
                                "8001";
  const StatementEvent event = Logged(Flavor::kMySql, variables);
  EXPECT_EQ(event.time.time_since_epoch(), Duration(1'000'000'000));
  EXPECT_EQ(event.utf8mb4_default_collation, 255);
  EXPECT_FALSE(event.unknown_variable);

  const std::string bytes = QueryEventWith(UsualStart() + variables, "CREATE");
  EXPECT_EQ(Must(ParseStatementSwitches(Event(bytes, false))).requires_primary_key, true);
}

TEST(StatusVariablesTest, AValueThatIsCutShortIsAnError) {
  for (const char* variable : {"83", "83022d000009", "05062b30", "0b0175", "8204", "800102"}) {
    const std::string bytes = QueryEventWith(UsualStart() + variable, "CREATE");
    EXPECT_TRUE(Fails(ParseStatementEvent(Event(bytes, false), true), Status::Code::kProtocol))
        << variable;
  }
}

TEST(StatusVariablesTest, AnUnknownVariableCastsDoubtOnlyOnWhatItCanHide) {
  using enum SessionDoubt;
  const auto doubt = [](Flavor flavor, const std::string& variables,
                        const std::string& sql = CreateWithCharsets()) {
    const StatementEvent event = Logged(flavor, variables, sql);
    EXPECT_EQ(event.unknown_variable, 200);
    return event.doubt;
  };
  const Flavor mariadb = Flavor::kMariaDb;
  EXPECT_EQ(doubt(mariadb, Latin1Session() + UnknownVariable()), kNone);
  EXPECT_EQ(doubt(mariadb, Latin1Session() + UnknownVariable() + "817f7f7f7f7f7f7f7f"), kNone);
  // Its value looks like a time zone, which would have come earlier.
  EXPECT_EQ(doubt(Flavor::kMySql, Latin1Session() + "12ff00c8" + ZonePlus9()), kNone);
  EXPECT_EQ(doubt(Flavor::kMySql, Latin1Session() + "12ff00" + UnknownVariable() + "1301"),
            kSwitches);
  EXPECT_EQ(doubt(mariadb, Latin1Session() + UnknownVariable() + ZonePlus9()), kValues);
  EXPECT_EQ(doubt(mariadb, Latin1Session() + UnknownVariable() + "8202"), kDefinitions);
  const std::string no_charsets = UnknownVariable() + Latin1Session();
  EXPECT_EQ(doubt(mariadb, no_charsets), kDefinitions);
  EXPECT_EQ(doubt(mariadb, no_charsets, "DROP TABLE `caf\xe9`"), kText);
  for (const char* sql :
       {"BEGIN", "DROP TABLE `t`", "/* why */ truncate t", "RENAME TABLE a TO b"}) {
    EXPECT_EQ(doubt(mariadb, no_charsets, sql), kNone) << sql;
  }
}

TEST(StatusVariablesTest, TheSessionsCollationsDecideWhatACharacterSetMeans) {
  EXPECT_THAT(ColumnCollations(ChangeBy(FromMariaDb(TwoCollations() + Latin1Session()))),
              testing::ElementsAre("utf8mb4_uca1400_ai_ci", "latin1_bin", "utf8mb3_general_ci"));
  // A server whose default for the variable is not empty, in a session that has emptied it.
  EXPECT_THAT(
      ColumnCollations(ChangeBy(FromMariaDb("8300" + Latin1Session()), 110802)),
      testing::ElementsAre("utf8mb4_general_ci", "latin1_swedish_ci", "utf8mb3_general_ci"));
}

TEST(StatusVariablesTest, EveryWriterOfDdlSetsTheCollationsAndTheZone) {
  const Statement statement = FromMariaDb(TwoCollations() + Latin1Session() + ZonePlus9());
  const std::string collations = "latin1=latin1_bin,utf8mb4=utf8mb4_uca1400_ai_ci";
  ServerFacts target;
  target.variables = {{"character_set_collations", ""}, {"time_zone", "UTC"}};
  EXPECT_EQ(SetStatement(Must(SettingsFor(statement, target, {}, {})), target),
            "SET SESSION character_set_collations = '" + collations + "', time_zone = '+09:00'");
  EXPECT_EQ(SessionAssignments(statement.event, {}, {Flavor::kMariaDb}, target),
            "@@session.character_set_collations='" + collations + "',@@session.time_zone='+09:00'");
  EXPECT_THAT(AsScript(statement),
              HasSubstr("time_zone = '+09:00' /*M!110200 , character_set_collations = '" +
                        collations + "' */;\nCREATE"));
}

TEST(StatusVariablesTest, AHiddenZoneStopsWritersAndNotTheSchemaHistory) {
  const Statement hidden = FromMariaDb(Latin1Session() + UnknownVariable() + ZonePlus9());
  EXPECT_TRUE(Fails(SettingsFor(hidden, {}, {}, {}), Status::Code::kInvalid, "variable 200"));
  EXPECT_THAT(AsScript(hidden), testing::ContainsRegex("variable 200.*\nSIGNAL .*;\nCREATE"));
  EXPECT_TRUE(ChangeBy(hidden).tables.at(0).after->is_known);

  const Statement harmless = FromMariaDb(Latin1Session() + ZonePlus9() + UnknownVariable());
  EXPECT_EQ(Must(SettingsFor(harmless, {}, {}, {})).at("time_zone"), "+09:00");
  EXPECT_THAT(AsScript(harmless), Not(HasSubstr("SIGNAL")));
}

TEST(StatusVariablesTest, HiddenCharacterSetsLeaveDefinitionsUnknown) {
  const std::string hidden = UnknownVariable() + Latin1Session();
  EXPECT_FALSE(ChangeBy(FromMariaDb(hidden)).tables.at(0).after->is_known);
  const schema::SchemaChange database =
      ChangeBy(FromMariaDb(hidden, "CREATE DATABASE e CHARSET utf8"));
  EXPECT_EQ(database.database->collation, "");
  EXPECT_TRUE(Fails(Statement::Parse(Logged(Flavor::kMariaDb, hidden, "DROP TABLE `caf\xc3\xa9`"),
                                     Flavor::kMariaDb),
                    Status::Code::kInvalid, "variable 200"));
}

TEST(StatusVariablesTest, TheSchemaHistoryKeepsCollationsAndDoubts) {
  SchemaLog log;
  for (const std::string& variables :
       {Latin1Session(), TwoCollations() + Latin1Session(), UnknownVariable() + Latin1Session()}) {
    log.events.push_back({.statement = Logged(Flavor::kMariaDb, variables)});
  }
  MemoryFileSystem disk(1);
  const StoreFolder folder{disk, "data/source"};
  Must(disk.MakeFolder(folder.path()));
  Must(log.Save(folder));
  const SchemaLog loaded = Must(SchemaLog::Load(folder));
  ASSERT_EQ(loaded.events.size(), 3U);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(loaded.events[i].statement.charset_collations,
              log.events[i].statement.charset_collations);
    EXPECT_EQ(loaded.events[i].statement.doubt, log.events[i].statement.doubt);
    EXPECT_EQ(loaded.events[i].statement.unknown_variable,
              log.events[i].statement.unknown_variable);
  }
}

}  // namespace
}  // namespace binrelay::test
