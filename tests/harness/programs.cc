#include "tests/harness/programs.h"

#include <filesystem>
#include <set>

#include "tests/harness/mysql/server.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

// The password goes in the environment, because on the command line it draws a warning.
Command ClientCommand(const std::string& program, const Endpoint& server,
                      const Arguments& arguments) {
  return {.arguments = Concat({program, "--no-defaults", "--protocol=TCP", "--host=" + server.host,
                               "--port=" + std::to_string(server.port), "--user=" + server.user},
                              arguments),
          // --no-defaults does not keep MySQL's programs from reading the user's saved logins.
          .environment = {"MYSQL_PWD=" + server.password, "MYSQL_TEST_LOGIN_FILE=/nonexistent"}};
}

Arguments SysbenchArguments(const Server& primary) {
  return {"sysbench",
          "oltp_write_only",
          "--db-driver=mysql",
          "--mysql-host=127.0.0.1",
          "--mysql-port=" + std::to_string(primary.port()),
          "--mysql-user=root",
          "--tables=2",
          "--table-size=2000"};
}

}  // namespace

Outcome RunMysql(Series series, const Endpoint& server, const std::string& script,
                 const Arguments& options) {
  Command command = ClientCommand(
      ClientProgram(series), server,
      Concat({"--comments", "--default-character-set=utf8mb4", "--skip-column-names"}, options));
  command.input = script;
  return RunCommand(command);
}

Outcome RunMysqlbinlog(Series series, const Arguments& arguments) {
  return RunCommand({Concat({BinlogProgram(series), "--no-defaults"}, arguments)});
}

Outcome RunRemoteMysqlbinlog(Series series, const Endpoint& server, const Arguments& arguments) {
  Arguments options = {"--read-from-remote-server"};
  if (HasNewWording(series)) options.emplace_back("--get-server-public-key");
  return RunCommand(ClientCommand(BinlogProgram(series), server, Concat(options, arguments)));
}

Outcome RunMysqldump(Series series, const Endpoint& server, const Arguments& arguments) {
  const std::string program = series == Series::kMariaDb
                                  ? CachePath("mariadb-dump/bin/mariadb-dump")
                                  : BaseDir(series) + "/bin/mysqldump";
  return RunCommand(ClientCommand(program, server, arguments));
}

Command ZongjiCommand(const Endpoint& server) {
  return {{"node", SourcePath("tests/e2e/zongji/print_inserts.js"), server.Url()}};
}

void PrepareSysbench(Server& primary) {
  primary.Execute("CREATE DATABASE sbtest");
  CheckedOutput(RunCommand({Concat(SysbenchArguments(primary), {"prepare"})}));
}

Command SysbenchCommand(const Server& primary, int transactions) {
  return {Concat(SysbenchArguments(primary),
                 {"--threads=4", "--time=0", "--events=" + std::to_string(transactions), "run"})};
}

void RunSysbench(Server& primary, int transactions) {
  PrepareSysbench(primary);
  CheckedOutput(RunCommand(SysbenchCommand(primary, transactions)));
}

void RunShop(const Server& primary, int transactions) {
  const std::string script = CheckedOutput(RunCommand(
      {{"python3", SourcePath("bench/workloads/shop.py"), std::to_string(transactions)}}));
  CheckedOutput(RunMysql(primary.series(), primary.root(), script));
}

int RunCases(const Server& primary, const Arguments& options,
             const std::set<std::string>& left_out) {
  std::set<std::string> scripts;
  for (const auto& entry : std::filesystem::directory_iterator(SourcePath("tests/cases"))) {
    if (entry.path().extension() == ".sql" && !left_out.contains(entry.path().stem())) {
      scripts.insert(entry.path());
    }
  }
  for (const std::string& script : scripts) {
    Outcome outcome = RunMysql(primary.series(), primary.root(), ReadFile(script), options);
    outcome.err.insert(0, script + ": ");
    CheckedOutput(std::move(outcome));
  }
  return static_cast<int>(scripts.size());
}

}  // namespace binrelay::harness
