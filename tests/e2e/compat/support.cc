#include "tests/e2e/compat/support.h"

#include <fmt/core.h>

namespace binrelay::harness {
namespace {

Arguments EnablePlugin(Series series, const std::string& role) {
  Arguments options = {"--rpl-semi-sync-" + role + "-enabled=ON"};
  if (series == Series::kMariaDb) return options;
  return Concat(options, {"--plugin-dir=" + BaseDir(series) + "/lib/plugin",
                          "--plugin-load-add=semisync_" + role + ".so"});
}

}  // namespace

testing::AssertionResult FailsWith(const std::function<void()>& action, unsigned number,
                                   const std::string& text) {
  const SqlError error = ErrorOf(action);
  const std::string message = error.what();
  if (error.number() == number && message.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "wanted " << number << " '" << text << "', got " << message;
}

testing::AssertionResult FailsWith(Client& client, const std::string& sql, unsigned number,
                                   const std::string& text) {
  return FailsWith([&] { client.Execute(sql); }, number, text) << " from " << sql;
}

unsigned LoginError(const Endpoint& endpoint, const ClientOptions& options) {
  return ErrorOf([&] { Client(endpoint, options).Execute("SELECT 1"); }).number();
}

Endpoint CreateAccount(Server& server, const std::string& user, const std::string& rights,
                       const std::string& clause) {
  Client admin(server.root());
  admin.Execute("SET sql_log_bin = 0");
  admin.Execute(
      fmt::format("CREATE USER {} IDENTIFIED BY '{}' {}", user, kReplicationPassword, clause));
  admin.Execute(fmt::format("GRANT {} ON *.* TO {}", rights, user));
  return {.port = server.port(), .user = user};
}

RelayStatus WaitForError(Relay& relay, const std::string& text) {
  return relay.WaitForStatus("reports '" + text + "'", [&](const RelayStatus& status) {
    return status.error.find(text) != std::string::npos;
  });
}

std::string StatusValue(Server& server, const std::string& name) {
  return server.sql().Query("SHOW GLOBAL STATUS LIKE '" + name + "'").at(0).at("Value");
}

SemiSyncPlugin::SemiSyncPlugin(Series of) : series(of) {
  const bool is_new = series == Series::kMySql84 || series == Series::kMySql96;
  source_word = is_new ? "source" : "master";
  replica_word = is_new ? "replica" : "slave";
}

Arguments SemiSyncPlugin::SourceOptions() const {
  return Concat(
      EnablePlugin(series, source_word),
      {"--" + SourceVariable("timeout=3600000"), "--" + SourceVariable("wait_point=AFTER_SYNC")});
}

Arguments SemiSyncPlugin::ReplicaOptions() const { return EnablePlugin(series, replica_word); }

std::string SemiSyncPlugin::SourceVariable(const std::string& suffix) const {
  return "rpl_semi_sync_" + source_word + "_" + suffix;
}

}  // namespace binrelay::harness
