// How statements are read, and which of them never reach the source.

#include "proxy/sql/guard.h"

#include "base/bytes.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

constexpr SqlDialect kMySql{.version = 80402};
constexpr SqlDialect kMariaDb{.version = 101106, .is_mariadb = true};

// Each token as a letter for its kind, and its text.
std::string Lex(Bytes sql, const SqlDialect& dialect = kMySql) {
  constexpr Bytes kKinds = "wqsnuvy!";
  std::vector<std::string> words;
  for (Tokens tokens(sql, dialect); tokens.Peek().kind != Token::Kind::kEnd;) {
    const Token& token = tokens.Next();
    words.push_back(kKinds[static_cast<std::size_t>(token.kind)] + (":" + token.text));
  }
  return Join(words, " ");
}

TEST(LexerTest, ReadsNamesStringsVariablesAndComments) {
  const std::vector<std::pair<Bytes, Bytes>> cases = {
      {"SET @A:=@@Global.X_1;", "w:SET u:a y::= v:global.x_1 y:;"},
      {"@'a b' @`C` @@session.`D`", "u:a b u:c v:session.d"},
      {"12 1e3 $$ a<>b<=c", "n:12 w:1e3 w:$$ w:a y:<> w:b y:<= w:c"},
      {R"('it''s' "\"\n" '\%\q' `a``\`)", "s:it's s:\"\n s:\\%q q:a`\\"},
      {"a# x\nb-- y\nc/* ' */d --", "w:a w:b w:c w:d"},
      {"1--2", "n:1 y:- y:- n:2"},
      {"'/*' /*+ hint */ '#'", "s:/* s:#"},
      {"/*! a */ /*!80402 b*/ /*!80403 c */ /*M! d */ e", "w:a w:b w:e"},
      {"/*!12*/ /*!50000 3*/", "n:12 n:3"},
      {"/* /* */ a /*!90000 /* */ b */ c", "w:a w:c"},
      {"a 'b", "w:a !:b"},
      {"a /* b", "w:a !:"}};
  for (const auto& [sql, expected] : cases) EXPECT_EQ(Lex(sql), expected);
  EXPECT_EQ(Lex("/*!50600 a*/ /*!80000 b*/ /*M!80000 c*/ /*M!101106 d*/ /*M!110000 e*/", kMariaDb),
            "w:a w:c w:d");
  EXPECT_EQ(Lex(R"('a\' b)", {.backslash_escapes = false}), R"(s:a\ w:b)");
}

TEST(LexerTest, APhraseIsTakenWholeAndOnlyFromBareWords) {
  Tokens tokens("show  Binary /**/ logs `status` ;;", kMySql);
  EXPECT_FALSE(tokens.Accept("SHOW BINARY LOG"));
  EXPECT_TRUE(tokens.Accept("SHOW BINARY LOGS"));
  EXPECT_EQ(tokens.TextSince(1), "Binary /**/ logs");
  EXPECT_FALSE(tokens.Accept("STATUS") || tokens.AtEnd());
  EXPECT_EQ(tokens.AcceptName(), "status");
  EXPECT_TRUE(tokens.AtEnd());
}

testing::AssertionResult IsRefused(Bytes sql, const SqlDialect& dialect) {
  return Fails(CheckForwardable(sql, dialect), Status::Code::kServer, "never forwards")
         << ": " << sql;
}

TEST(GuardTest, RefusesWhatAdministersTheSourceHoweverItIsWritten) {
  for (const Bytes sql : {"PURGE BINARY LOGS TO 'b.2'",
                          "reset master",
                          "RESET BINARY LOGS AND GTIDS",
                          "CHANGE MASTER TO MASTER_HOST='x'",
                          "stop replica",
                          "START SLAVE",
                          "START GROUP_REPLICATION",
                          "SHUTDOWN",
                          "RESTART",
                          "KILL 5",
                          "SET GLOBAL gtid_purged=''",
                          "SET PERSIST a=1",
                          "set persist_only a=1",
                          "SET @@GLOBAL.read_only=1",
                          "SET @@persist.`a`=1",
                          "SET @@global .read_only=1",
                          "SET @a=f(1,2), GLOBAL b=1",
                          "SET NAMES utf8, @@global.b=1",
                          "\n\t /* why */ # not\n -- now\n PURGE/**/BINARY LOGS",
                          "/*!PURGE*/ BINARY LOGS",
                          "/*!50000PURGE BINARY LOGS*/",
                          "/*!99999 SELECT */ PURGE BINARY LOGS",
                          "/*!99999 /* old */ SELECT */ PURGE BINARY LOGS",
                          "SET /*!50000 GLOBAL*/ a=1",
                          "SET @a='\\'', GLOBAL b=1",
                          "SET STATEMENT a=1 FOR PURGE BINARY LOGS",
                          "SET STATEMENT a=SUBSTR('1' FROM 1 FOR 1) FOR PURGE BINARY LOGS",
                          "PREPARE s FROM 'PURGE BINARY LOGS'",
                          "PREPARE s FROM 'PUR' 'GE BINARY LOGS'",
                          "PREPARE s FROM @text",
                          "EXECUTE IMMEDIATE '/**/RESET MASTER'",
                          "EXECUTE IMMEDIATE CONCAT('RESET', ' MASTER')",
                          "BEGIN NOT ATOMIC RESET MASTER; END",
                          "IF 1 THEN RESET MASTER; END IF"}) {
    EXPECT_TRUE(IsRefused(sql, kMySql));
    EXPECT_TRUE(IsRefused(sql, kMariaDb));
  }
  EXPECT_TRUE(IsRefused("/*M!80000 PURGE*/ BINARY LOGS", kMariaDb));
  EXPECT_TRUE(IsRefused("/*!80000 SELECT*/ PURGE BINARY LOGS", kMariaDb));
  EXPECT_TRUE(IsRefused("/*M! SELECT*/ PURGE BINARY LOGS", kMySql));
  EXPECT_TRUE(IsRefused("SET @a='\\', GLOBAL b='1'", {.backslash_escapes = false}));
  std::string endless = "SET @a=1";
  for (int i = 0; i < 5000; ++i) endless += "+1";
  EXPECT_FALSE(CheckForwardable(endless + ", GLOBAL b=1", kMySql).ok());
}

TEST(GuardTest, LetsOrdinaryStatementsThrough) {
  for (const Bytes sql :
       {"SELECT 'PURGE', `reset` FROM t", "/* PURGE */ SELECT 1", "/*!99999 PURGE */ SELECT 1",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT", "BEGIN", "FLUSH TABLES WITH READ LOCK",
        "ALTER TABLE t CHANGE a b INT", "SET @a=@@global.server_id, @global=1",
        "SET @a=CONCAT('x', @@global.port)", "SET @a=', GLOBAL b=1'", "SET SESSION a=1",
        "SET STATEMENT a=1 FOR SELECT 1", "PREPARE s FROM 'SELECT ?'",
        "EXECUTE IMMEDIATE 'SELECT ?' USING 1", "EXECUTE s"}) {
    EXPECT_EQ(CheckForwardable(sql, kMySql).ToString(), "OK") << sql;
  }
}

}  // namespace
}  // namespace binrelay::test
