#include "tests/e2e/apply/rig.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/harness/mysql/contents.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

constexpr const char* kTidbVariable = "BINRELAY_TEST_TIDB";

Endpoint ParseUrl(const std::string& url) {
  const std::string scheme = "mysql://";
  const std::size_t at = url.rfind('@');
  const std::size_t colon = url.rfind(':');
  if (!url.starts_with(scheme) || at == std::string::npos || colon < at) {
    throw std::runtime_error(
        fmt::format("{} must be mysql://user[:password]@host:port", kTidbVariable));
  }
  const std::string account = url.substr(scheme.size(), at - scheme.size());
  const std::string user = account.substr(0, account.find(':'));
  return {.port = std::stoi(url.substr(colon + 1)),
          .user = user,
          .password = user == account ? "" : account.substr(user.size() + 1),
          .host = url.substr(at + 1, colon - at - 1)};
}

std::set<std::string> DatabasesOf(Client& client) {
  std::set<std::string> names;
  client.ForEachRow("SHOW DATABASES",
                    [&](const Client::Cells& cells) { names.emplace(cells[0].value()); });
  return names;
}

bool IsSystemDatabase(const std::string& name) {
  return name == "mysql" || name == "sys" || name.ends_with("_schema");
}

void DropDatabases(Client& client, const DatabaseFilter& doomed) {
  client.Execute("SET foreign_key_checks = 0");
  for (const std::string& name : DatabasesOf(client)) {
    if (!doomed(name)) continue;
    std::string quoted;
    for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
    client.Execute("DROP DATABASE `" + quoted + "`");
  }
  client.Execute("SET foreign_key_checks = 1");
}

RelayOptions RelayOptionsOf(Server& source, TargetServer& target, const MigrationOptions& options) {
  const std::string target_url =
      options.target_url.empty() ? target.root().Url("ssl-mode=DISABLED") : options.target_url;
  Arguments flags = {"--target", target_url,          "--apply-mode", options.mode,
                     "--name",   target.checkpoint(), "--log-level",  "debug"};
  return {.source = options.source_url.empty() ? source.endpoint().Url() : options.source_url,
          .flags = Concat(std::move(flags), options.flags),
          .source_toml = options.source_toml};
}

}  // namespace

bool TargetIsTidb() {
  const char* url = std::getenv(kTidbVariable);
  return url != nullptr && *url != '\0';
}

bool TargetIsSharedTidb() {
  return TargetIsTidb() && std::getenv("BINRELAY_TEST_TIDB_IS_THROWAWAY") == nullptr;
}

TargetServer::TargetServer(Series series, const Arguments& options)
    : checkpoint_(fmt::format("test-{}", getpid())) {
  if (TargetIsTidb()) {
    turn_ = Descriptor(open(CachePath("tidb.lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600),
                       "open");
    if (flock(turn_.get(), LOCK_EX) != 0) ThrowErrno("flock");
    root_ = ParseUrl(std::getenv(kTidbVariable));
    tidb_.emplace(root_);
  } else {
    root_ = server_.emplace(series, options).root();
  }
  foreign_ = DatabasesOf(sql());
}

TargetServer::~TargetServer() {
  if (!tidb_) return;
  const SqlError error = ErrorOf([this] { Clear(); });
  EXPECT_EQ(error.number(), 0U) << error.what();
}

bool TargetServer::Owns(const std::string& database) const {
  if (foreign_.contains(database) || database == "binrelay") return false;
  return !TargetIsSharedTidb() || database.starts_with("c_") || database.starts_with("brt");
}

void TargetServer::Clear() {
  Client client(root_);
  if (foreign_.contains("binrelay")) {
    client.Execute("DELETE FROM binrelay.checkpoint WHERE name = '" + checkpoint_ + "'");
  } else {
    client.Execute("DROP DATABASE IF EXISTS binrelay");
  }
  DropDatabases(client, [this](const std::string& name) { return Owns(name); });
}

void Servers::Reset() {
  target.Clear();
  ResetSource(source);
}

void ResetSource(Server& source) {
  source.sql() = Client(source.root());
  DropDatabases(source.sql(), [](const std::string& name) { return !IsSystemDatabase(name); });
  const bool old_wording = !HasNewWording(source.series()) || source.series() == Series::kMySql80;
  RunAll(source.sql(), {old_wording ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS",
                        "CREATE DATABASE brt", "USE brt"});
}

void RunAll(Client& client, const std::vector<std::string>& statements) {
  for (const std::string& statement : statements) client.Execute(statement);
}

std::string SelectNumbers(int digits) {
  std::string digit = "SELECT 0 AS n";
  for (int n = 1; n < 10; ++n) digit += fmt::format(" UNION ALL SELECT {}", n);
  if (digits == 1) return digit;
  return fmt::format("SELECT 10 * a.n + b.n AS n FROM ({}) a, ({}) b", SelectNumbers(digits - 1),
                     digit);
}

Migration::Migration(Server& source, TargetServer& target, const MigrationOptions& options)
    : Relay(RelayOptionsOf(source, target, options)), source_(&source), target_(target) {}

bool Migration::HasAppliedAll(const RelayStatus& status) {
  return status.applier.state == "applying" && status.applier.applied == status.stored &&
         status.applier.copy_phase.empty() && status.stored == source_->Status();
}

RelayStatus::Applier Migration::WaitUntilApplied() {
  const auto done = [this](const RelayStatus& status) {
    if (status.applier.state == "stopped") throw std::runtime_error("the applier has stopped");
    return HasAppliedAll(status);
  };
  return WaitForStatus("has applied everything", done).applier;
}

RelayStatus::Applier Migration::WaitUntilSettled() {
  const auto done = [this](const RelayStatus& status) {
    return status.applier.state == "stopped" || HasAppliedAll(status);
  };
  return WaitForStatus("has applied everything or has stopped", done).applier;
}

std::string Migration::WaitUntilStopped() {
  const auto done = [this](const RelayStatus& status) {
    if (HasAppliedAll(status)) throw std::runtime_error("the applier has not stopped");
    return status.applier.state == "stopped";
  };
  return WaitForStatus("has a stopped applier", done).applier.error;
}

testing::AssertionResult Migration::Converges() {
  WaitUntilApplied();
  return SameContents(
      ReadContents(source_->root()),
      ReadContents(target_.root(), [this](const std::string& name) { return target_.Owns(name); }));
}

void Migration::Decide(const Arguments& decision) {
  const auto last_outcomes = [this] {
    const std::string log = Log();
    return std::pair(log.rfind("applying to "), log.rfind("stopped: "));
  };
  const auto before = last_outcomes();
  CheckedOutput(RunBinrelay(Concat(Concat({"apply"}, decision), {"--data-dir", data_dir()})));
  WaitUntil("the applier acts on the decision", [&] { return last_outcomes() != before; });
}

testing::AssertionResult Migration::NeverFellBack() const {
  const std::string log = Log();
  const std::size_t start = log.find("retrying the batch in smaller steps");
  if (start == std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << log.substr(start, log.find('\n', start) - start);
}

void ApplyTest::SetUp() {
  REQUIRE_SERIES(DefaultSeries());
  world().Reset();
}

}  // namespace binrelay::harness
