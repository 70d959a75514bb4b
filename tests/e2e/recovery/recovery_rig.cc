#include "tests/e2e/recovery/recovery_rig.h"

#include <gtest/gtest.h>

#include <csignal>

#include "tests/harness/paths.h"
#include "tests/harness/programs.h"

namespace binrelay::harness {
namespace {

void StopBeingReplica(Replica& server) {
  server.StopReplication();
  server.Execute(HasNewWording(server.series()) ? "RESET REPLICA ALL" : "RESET SLAVE ALL");
}

void DropUserData(Server& server) {
  server.Execute("SET foreign_key_checks = 0");
  for (const Client::Row& row : server.sql().Query(
           "SELECT CONCAT('DROP DATABASE `', REPLACE(schema_name, '`', '``'), '`') AS s FROM "
           "information_schema.schemata WHERE schema_name NOT IN "
           "('mysql', 'sys', 'information_schema', 'performance_schema') UNION "
           "SELECT CONCAT('DROP USER ', user) FROM mysql.user WHERE user LIKE 'app%'")) {
    server.Execute(row.at("s"));
  }
  server.Execute("SET foreign_key_checks = 1");
}

}  // namespace

std::string MakeBackup(const Server& source, const Arguments& databases) {
  Arguments options = {"--single-transaction", "--routines", "--events", "--databases"};
  if (source.series() == Series::kMariaDb) options = Concat({"--gtid", "--master-data"}, options);
  return CheckedOutput(RunMysqldump(source.series(), source.root(), Concat(options, databases)));
}

void RestoreBackup(const std::string& backup, Replica& spare) {
  const Series series = spare.series();
  StopBeingReplica(spare);
  DropUserData(spare);
  const bool is_new = HasNewWording(series) && series != Series::kMySql80;
  spare.Execute(is_new ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER");
  if (series == Series::kMariaDb) spare.Execute("SET GLOBAL gtid_slave_pos = ''");
  CheckedOutput(RunMysql(series, spare.root(), backup));
}

void MakeStandby(Replica& standby, const Server& primary) {
  standby.Execute("SET GLOBAL read_only = ON");
  standby.FollowByGtid(primary.endpoint());
}

void FailOver(Server& primary, Replica& standby) {
  standby.WaitUntilCaughtUp(primary);
  primary.Kill();
  StopBeingReplica(standby);
  standby.Execute("SET GLOBAL read_only = OFF");
}

std::string GtidOf(Server& server, const std::string& statement) {
  const std::string before = server.Status().gtid_set;
  server.Execute(statement);
  return server.sql().Value(server.series() == Series::kMariaDb
                                ? "SELECT @@last_gtid"
                                : "SELECT GTID_SUBTRACT(@@GLOBAL.gtid_executed, '" + before + "')");
}

ReplayListener::ReplayListener(const Arguments& arguments) {
  WriteFile(dir_ / "password", kReplicationPassword);
  daemon_.Start({Concat({RelayProgram(), "replay", "--listen", port_.address(), "--user",
                         kReplicationUser, "--password-file", dir_ / "password"},
                        arguments)},
                [this] { return Log().find("listening for replicas") != std::string::npos; });
}

ReplayListener::~ReplayListener() { EXPECT_EQ(daemon_.End(SIGTERM), 0) << Log(); }

void ReplayListener::Feed(Replica& replica) const {
  Client client(endpoint());
  const Client::Row end = client.Query("SHOW MASTER STATUS").at(0);
  const std::string gtids = client.Value(client.IsMariaDb() ? "SELECT @@GLOBAL.gtid_binlog_pos"
                                                            : "SELECT @@GLOBAL.gtid_executed");
  replica.FollowByGtid(endpoint());
  replica.WaitUntilApplied(
      {end.at("File"), std::stoull(end.at("Position")), CanonicalGtidSet(gtids)});
}

}  // namespace binrelay::harness
