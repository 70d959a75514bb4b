// The schema history, as a user of the C++ library sees it beside a real relay.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "apply/stream/read_changes.h"
#include "apply/stream/schema_history.h"
#include "apply/stream/schemas/schema_log.h"
#include "relaystore/posix_file_system.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Lines = std::vector<std::string>;

template <class T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// Notes each inserted row as "table name=value ...", with "?" for a column without a name.
class InsertedRows final : public ChangeHandler {
 public:
  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    place = transaction.place;
    return true;
  }
  Status OnRow(const RowChange& change) override {
    if (change.op != RowOp::kInsert) return Status::Ok();
    std::string& line = lines.emplace_back(change.table->name.table);
    for (std::size_t i = 0; i < change.table->columns.size(); ++i) {
      const ColumnInfo& column = change.table->columns[i];
      TRY_ASSIGN(const FieldText value, ReadField(column, change.after[i]));
      line += fmt::format(" {}={}", column.name.empty() ? "?" : column.name, value.text);
    }
    last_table = change.table;
    return Status::Ok();
  }
  Status OnDdl(const Statement& /*statement*/) override { return Status::Ok(); }
  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    return Status::Ok();
  }

  Lines lines;
  Place place;
  std::shared_ptr<const TableMap> last_table;
};

// One reading of a source's folder.
struct Reading {
  explicit Reading(const std::string& path, bool names = true)
      : folder(fs, path), history(std::make_shared<SchemaHistory>(folder)) {
    const Status read = ReadChanges(path, {.names = names, .schemas = history}, rows);
    EXPECT_TRUE(read.ok()) << read.ToString();
  }
  explicit Reading(const Relay& relay, bool names = true)
      : Reading(relay.data_dir() + "/default", names) {}

  TableDescription Last() const { return history->Describe(rows.last_table, rows.place); }

  PosixFileSystem fs;
  StoreFolder folder;
  std::shared_ptr<SchemaHistory> history;
  InsertedRows rows;
};

Lines RowsIn(const Relay& relay) { return Reading(relay).rows.lines; }

void WaitUntilSaved(const Relay& relay, const std::string& what,
                    const std::function<bool(const SchemaLog&)>& done) {
  PosixFileSystem fs;
  WaitUntil(what, [&] {
    const Result<SchemaLog> log = SchemaLog::Load({fs, relay.data_dir() + "/default"});
    return log.ok() && done(*log);
  });
}

void WaitForSeeds(const Relay& relay, std::size_t count) {
  WaitUntilSaved(relay, "a seed", [count](const auto& log) { return log.seeds.size() >= count; });
}

void RunAll(Server& server, const Lines& statements) {
  for (const std::string& sql : statements) server.Execute(sql);
}

// So that what has been done so far is in no binlog.
void ForgetBinlog(Server& server) {
  server.Rotate();
  WaitUntil("the purge", [&] {
    server.PurgeBefore(server.Status().file);
    return server.Binlogs().size() == 1;
  });
}

// With an account that sees no table.
RelayOptions BlindRelayOf(Server& source) {
  RunAll(source,
         {"SET sql_log_bin = 0", "CREATE USER blind IDENTIFIED BY 'pw'",
          "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO blind", "SET sql_log_bin = 1"});
  return {.source = Endpoint{.port = source.port(), .user = "blind", .password = "pw"}.Url(),
          .toml = "[[account]]\nuser = 'dba'\npassword = 'open-sesame'\nadmin = true\n"};
}

QueryFunction QueriesOn(Server& server) {
  return [&server](const std::string& sql) -> Result<ResultSet> {
    ResultSet result;
    if (sql.starts_with("SET ")) {
      server.Execute(sql);
      return result;
    }
    result.columns.resize(8);
    server.sql().ForEachRow(sql, [&result](const Client::Cells& cells) {
      result.rows.emplace_back(cells.begin(), cells.end());
    });
    return result;
  };
}

class SchemasSeriesTest : public SeriesTest {};

TEST_P(SchemasSeriesTest, DefinitionsComeFromTheSourceAndFromDdlAndAreNeverGuessed) {
  Server source(GetParam());
  RunAll(source, {"SET NAMES utf8mb4", "CREATE DATABASE d CHARACTER SET latin1", "USE d",
                  "CREATE TABLE old (id INT UNSIGNED PRIMARY KEY, s VARCHAR(9), e ENUM('é', 'b'))",
                  "CREATE TABLE altered (a INT, b INT)", "CREATE TABLE x (x INT)",
                  "CREATE TABLE y (y INT)", "CREATE TABLE kept (k INT)",
                  "CREATE TABLE emoji (e ENUM('🐬', 'b') CHARACTER SET utf8mb4)"});
  ForgetBinlog(source);
  RunAll(source, {"INSERT INTO old VALUES (3000000000, 'Ã©', 'é')", "INSERT INTO emoji VALUES (1)",
                  "INSERT INTO altered VALUES (1, 2)", "ALTER TABLE altered MODIFY b INT FIRST",
                  "INSERT INTO altered VALUES (3, 4)", "INSERT INTO x VALUES (5)",
                  "RENAME TABLE x TO z, y TO x", "INSERT INTO x VALUES (6)",
                  "CREATE TABLE IF NOT EXISTS kept (other INT)", "INSERT INTO kept VALUES (7)"});
  Relay blind(BlindRelayOf(source));
  Relay relay(source.endpoint());
  WaitForSeeds(relay, 1);
  RunAll(source,
         {"ALTER TABLE old CHANGE s t VARCHAR(9), ADD f SET('p', 'q')",
          "INSERT INTO old VALUES (1, 'é', 'b', 'p,q')",
          "CREATE TABLE IF NOT EXISTS fresh (n TINYINT UNSIGNED)", "INSERT INTO fresh VALUES (200)",
          "CREATE TABLE late (u INT UNSIGNED, s CHAR(2))", "INSERT INTO late VALUES (4e9, 'ab')"});
  relay.WaitUntilCaughtUp(source);
  const Lines expected = {"old id=3000000000 s=Ã© e=é",
                          "emoji e=1",
                          "altered ?=1 ?=2",
                          "altered b=3 a=4",
                          "x ?=5",
                          "x y=6",
                          "kept k=7",
                          "old id=1 t=é e=b f=p,q",
                          "fresh n=200",
                          "late u=4000000000 s=ab"};
  EXPECT_EQ(RowsIn(relay), expected);
  EXPECT_EQ(Reading(relay, /*names=*/false).rows.lines[0], "old ?=3000000000 ?=Ã© ?=1");

  blind.WaitUntilCaughtUp(source);
  const Lines seen_blind = RowsIn(blind);
  EXPECT_THAT(seen_blind, Contains("kept ?=7"));
  EXPECT_THAT(seen_blind, Contains("late u=4000000000 s=ab"));
  EXPECT_THAT(blind.Log(), Not(HasSubstr("schema")));

  source.Kill();
  relay.Kill();
  EXPECT_EQ(RowsIn(relay), expected);
  relay.Start();
  relay.Stop();
  EXPECT_EQ(RowsIn(relay), expected);
}

// If the two disagreed, the table would count as changed without a statement, and be unknown.
TEST_P(SchemasSeriesTest, DdlAndTheSourceAgreeOnEveryType) {
  Server source(GetParam(), {"--loose-gtid-mode=OFF", "--loose-enforce-gtid-consistency=OFF"});
  RunAll(source, {"SET NAMES utf8mb4", "CREATE DATABASE d CHARACTER SET utf8", "USE d"});
  if (GetParam() == Series::kMySql84) source.Execute("SET binlog_transaction_compression = ON");
  source.Execute(R"(CREATE TABLE t (
      id SERIAL, a BOOL, b INT(5) ZEROFILL, c DEC, d NUMERIC(9, 2) UNSIGNED, e REAL, f FLOAT(30),
      g FLOAT(7, 2), h BIT(9), i YEAR, j TIME(3), k DATETIME(6), l TIMESTAMP NULL, m DATE, n CHAR,
      o NCHAR(100), p VARCHAR(9) BINARY, q CHAR(3) CHARACTER SET binary, r VARBINARY(300),
      s TEXT(70), t BLOB(70000), u LONG, v JSON, w POINT, x ENUM('a ', 'it''s', '🐬', 'x\\y', '?')
      CHARACTER SET utf8mb4, y SET('é', 'b') CHARACTER SET latin1, z VARCHAR(4) CHARACTER SET ucs2,
      virt INT AS (a + 1), kept INT AS (a + 2) STORED, UNIQUE (r(9))))");
  RunAll(source, {"INSERT INTO t (x, y) VALUES ('🐬', 'é')", "CREATE TABLE copy LIKE t",
                  "ALTER TABLE copy DROP z, DROP x, DROP y, CONVERT TO CHARACTER SET utf8mb4",
                  "INSERT INTO copy (u) VALUES ('é')", "CREATE TABLE chosen SELECT id, x FROM t"});
  Relay relay(source.endpoint());
  WaitForSeeds(relay, 1);
  relay.WaitUntilCaughtUp(source);
  EXPECT_THAT(RowsIn(relay),
              ElementsAre(HasSubstr(" x=🐬 y=é "), HasSubstr(" u=é v="), "chosen id=1 x=3"));
}

INSTANTIATE_TEST_SUITE_P(, SchemasSeriesTest,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

// MySQL 5.7 starts fastest, and logs no row metadata.
class SchemasTest : public testing::Test {
 protected:
  static constexpr Series kSeries = Series::kMySql57;
  void SetUp() override { REQUIRE_SERIES(kSeries); }
};

TEST_F(SchemasTest, PurgedDdlIsRememberedAndADamagedFileIsBuiltAgain) {
  Server source(kSeries, {"--lower-case-table-names=1"});
  Relay relay(BlindRelayOf(source));
  RunAll(source, {"CREATE DATABASE Shop", "USE Shop", "CREATE TABLE Parent (id INT PRIMARY KEY)"});
  source.Execute(
      "CREATE TABLE Child (n INT, p INT NOT NULL UNIQUE, FOREIGN KEY (p) REFERENCES PARENT (id) ON "
      "DELETE CASCADE)");
  RunAll(source, {"CREATE TRIGGER gone AFTER INSERT ON child FOR EACH ROW SET @a = 1",
                  "CREATE TRIGGER audit AFTER DELETE ON CHILD FOR EACH ROW SET @a = 1",
                  "DROP TRIGGER gone", "INSERT INTO parent VALUES (1)"});
  source.Rotate();
  RunAll(source, {"CREATE TABLE Later (l INT)", "INSERT INTO later VALUES (2)",
                  "ALTER TABLE CHILD CHANGE n m INT", "INSERT INTO child VALUES (3, 1)"});
  const std::string file = relay.WaitUntilCaughtUp(source).stored.file;
  WaitUntilSaved(relay, "the new file", [&](auto& log) { return log.files.back().name == file; });
  Client({.port = relay.port(), .user = "dba"}).Execute("PURGE BINARY LOGS TO '" + file + "'");
  EXPECT_THAT(RowsIn(relay), ElementsAre("later l=2", "child m=3 p=1"));
  WaitUntilSaved(relay, "pruning", [](const SchemaLog& log) { return log.files.size() == 1; });
  relay.Stop();

  const Reading pruned(relay);
  const SchemaHistory& history = *pruned.history;
  EXPECT_THAT(pruned.rows.lines, ElementsAre("later l=2", "child m=3 p=1"));
  EXPECT_THAT(pruned.Last().key, ElementsAre(1));
  EXPECT_THAT(history.TriggersOn({"shop", "child"}), ElementsAre(Trigger{"audit", "DELETE"}));
  EXPECT_EQ(history.CascadesFrom({"shop", "parent"}, pruned.rows.place).at(0).child.table, "child");
  EXPECT_THAT(history.DdlOn({"shop", "parent"}, {}, kEndOfHistory), IsEmpty());
  EXPECT_THAT(history.DdlOn({"shop", "child"}, {}, kEndOfHistory),
              ElementsAre(testing::Field(&LoggedDdl::excerpt, HasSubstr("CHANGE n m"))));

  DamageFile(pruned.folder.SchemasPath(), 40);
  const Reading rebuilt(relay);
  EXPECT_THAT(rebuilt.rows.lines, ElementsAre("later l=2", "child ?=3 ?=1"));
  EXPECT_THAT(rebuilt.Last().why_unknown, HasSubstr("shop.child is not known"));

  // A command that has the source at hand makes up for it.
  ASSERT_TRUE(rebuilt.history->Seed(QueriesOn(source), SchemaHistory::Server::kSource).ok());
  EXPECT_EQ(rebuilt.Last().named->columns[0].name, "m");

  relay.Start();
  WaitUntilSaved(relay, "a new file", [](const SchemaLog& log) { return !log.events.empty(); });
  EXPECT_THAT(relay.Log(), HasSubstr("schema history: rebuilding"));
}

TEST_F(SchemasTest, AFailoverRepeatsNoDdlAndShowsWhatWasChangedUnlogged) {
  Server primary(kSeries);
  Replica standby(kSeries);
  standby.FollowByGtid(primary.endpoint());
  Relay relay({.source = primary.endpoint().Url(),
               .flags = {"--failover", fmt::format("127.0.0.1:{}", standby.port())}});
  WaitForSeeds(relay, 1);
  RunAll(primary,
         {"CREATE DATABASE d", "CREATE TABLE d.t (a INT, b INT)", "CREATE TABLE d.wider (a INT)",
          "CREATE TABLE d.renamed (a INT)", "ALTER TABLE d.t CHANGE a b INT, CHANGE b a INT",
          "INSERT INTO d.t VALUES (1, 2)", "INSERT INTO d.wider VALUES (3)",
          "INSERT INTO d.renamed VALUES (4)"});
  standby.WaitUntilCaughtUp(primary);
  relay.WaitUntilCaughtUp(primary);
  standby.StopReplication();
  RunAll(standby, {"SET sql_log_bin = 0", "ALTER TABLE d.wider ADD z INT FIRST",
                   "ALTER TABLE d.renamed CHANGE a z INT", "SET sql_log_bin = 1",
                   "INSERT INTO d.t VALUES (5, 6)", "INSERT INTO d.wider VALUES (7, 8)"});
  primary.Kill();
  WaitForSeeds(relay, 2);
  standby.Execute("INSERT INTO d.renamed VALUES (9)");
  relay.WaitUntilCaughtUp(standby);

  const Reading reading(relay);
  EXPECT_THAT(reading.rows.lines, ElementsAre("t b=1 a=2", "wider a=3", "renamed ?=4", "t b=5 a=6",
                                              "wider z=7 a=8", "renamed z=9"));
  EXPECT_EQ(reading.history->DdlOn({"d", "t"}, {}, kEndOfHistory).size(), 2U);
}

TEST_F(SchemasTest, ASeedCountsOnlyForTablesThatNoDdlTouchedWhileItWasRead) {
  Server source(kSeries);
  RunAll(source,
         {"CREATE DATABASE d", "CREATE TABLE d.busy (a INT)", "CREATE TABLE d.calm (c INT)"});
  ForgetBinlog(source);
  Relay relay(BlindRelayOf(source));
  RunAll(source, {"INSERT INTO d.busy VALUES (1)", "INSERT INTO d.calm VALUES (2)"});
  relay.WaitUntilCaughtUp(source);

  const Reading before(relay);
  const auto query = [&](const std::string& sql) {
    Result<ResultSet> result = QueriesOn(source)(sql);
    if (sql.ends_with("`busy`")) source.Execute("ALTER TABLE d.busy CHANGE a b INT");
    return result;
  };
  ASSERT_TRUE(before.history->Seed(query, SchemaHistory::Server::kSource).ok());
  EXPECT_EQ(before.Last().definition, nullptr) << "the store has yet to get there";

  source.Execute("INSERT INTO d.busy VALUES (3)");
  relay.WaitUntilCaughtUp(source);
  InsertedRows rows;
  ASSERT_TRUE(
      ReadChanges(before.folder.path(), {.names = true, .schemas = before.history}, rows).ok());
  EXPECT_THAT(rows.lines, ElementsAre("busy ?=1", "calm c=2", "busy ?=3"));
}

TEST_F(SchemasTest, TheFileFitsAStoreThatIsNumberedOtherwiseOrEndsElsewhere) {
  Server source(kSeries);
  RunAll(source, {"CREATE DATABASE d", "CREATE TABLE d.t (a INT)", "INSERT INTO d.t VALUES (1)"});
  source.Rotate();
  RunAll(source, {"ALTER TABLE d.t CHANGE a b INT", "INSERT INTO d.t VALUES (2)"});
  Relay relay(BlindRelayOf(source));
  relay.WaitUntilCaughtUp(source);
  relay.Stop();
  PosixFileSystem fs;
  const StoreFolder folder(fs, relay.data_dir() + "/default");
  const SchemaLog whole = Must(SchemaLog::Load(folder));
  const auto rows_with = [&](const std::function<void(SchemaLog&)>& edit) {
    SchemaLog log = whole;
    edit(log);
    EXPECT_TRUE(log.Save(folder).ok());
    return RowsIn(relay);
  };
  const Lines expected = {"t a=1", "t b=2"};

  // As if an older file had been imported since.
  EXPECT_EQ(expected, rows_with([](SchemaLog& log) {
              const SegmentId last = log.files.back().id;
              std::erase_if(log.files, [last](const auto& file) { return file.id < last; });
              std::erase_if(log.events, [last](const auto& x) { return x.place.segment < last; });
              log.files[0].id = log.events.at(0).place.segment = {1};
            }));
  // As if it had read on in a history that the store does not have.
  EXPECT_EQ(expected, rows_with([](SchemaLog& log) {
              log.files.back().name = "other.000001";
              log.events.back().statement.sql = "ALTER TABLE d.t CHANGE a wrong INT";
              log.files[log.files.size() - 2].end += 100;
            }));
  // A statement that is not understood costs the tables that it names, and only those.
  EXPECT_THAT(rows_with([](SchemaLog& log) { log.events.back().statement.sql = "MORPH d.T"; }),
              ElementsAre("t a=1", "t ?=2"));
  EXPECT_THAT(rows_with([](SchemaLog& log) { log.events.back().statement.sql = "MORPH d.u"; }),
              ElementsAre("t a=1", "t a=2"));
}

TEST_F(SchemasTest, ADamagedFrameMayHideDdlUntilItIsRepaired) {
  Server source(kSeries);
  Relay relay(BlindRelayOf(source));
  RunAll(source,
         {"CREATE DATABASE d", "CREATE TABLE d.t (a INT)", "FLUSH BINARY LOGS",
          "ALTER TABLE d.t CHANGE a b INT", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (1)"});
  const StartPoint last_file{StartPoint::Kind::kPosition,
                             {relay.WaitUntilCaughtUp(source).stored.file}};
  relay.Stop();
  const std::string folder = relay.data_dir() + "/default";
  const auto last_rows = [&] {
    InsertedRows rows;
    EXPECT_TRUE(ReadChanges(folder, {.start = last_file, .names = true}, rows).ok());
    return rows.lines;
  };
  const std::string altering = relay.SegmentPath(static_cast<int>(source.Binlogs().size()) - 1);
  DamageFile(altering, FileSize(altering) - 10);
  std::filesystem::remove(folder + "/schemas");
  relay.Start();
  WaitUntilSaved(relay, "the damage", [](const SchemaLog& log) {
    return !log.events.empty() && log.events.back().kind == SchemaEvent::Kind::kUnread;
  });
  relay.Stop();
  EXPECT_THAT(last_rows(), ElementsAre("t ?=1"));

  DamageFile(altering, FileSize(altering) - 10);  // Inverts the byte back.
  EXPECT_THAT(last_rows(), ElementsAre("t b=1"));
}

TEST(SchemasOfReleasedStoreTest, ItsDdlIsFoundAndItsRowMetadataIsKept) {
  const TempDir dir;
  std::filesystem::copy(SourcePath("tests/formats/1/default"), dir / "default",
                        std::filesystem::copy_options::recursive);
  const Reading reading(dir / "default");
  EXPECT_THAT(reading.rows.lines, Contains("orders id=3 note=new shape total=9.95"));
  EXPECT_THAT(reading.history->DdlOn({"shop_1", "orders"}, {}, kEndOfHistory),
              ElementsAre(testing::Field(&LoggedDdl::excerpt, HasSubstr("ADD COLUMN total"))));
  EXPECT_FALSE(FileExists(reading.folder.SchemasPath()));
}

}  // namespace
}  // namespace binrelay::harness
