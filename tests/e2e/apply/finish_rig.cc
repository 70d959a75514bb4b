#include "tests/e2e/apply/finish_rig.h"

#include <sstream>
#include <utility>

namespace binrelay::harness {
namespace {

void DropApplicationAccounts(Client& client) {
  for (const Client::Row& row :
       client.Query("SELECT user AS u, host AS h FROM mysql.user WHERE user LIKE 'app%'")) {
    const std::string& host = row.at("h");
    client.Execute(host.empty() ? "DROP ROLE `" + row.at("u") + "`"
                                : "DROP USER `" + row.at("u") + "`@`" + host + "`");
  }
}

}  // namespace

void FinishRig::UseServers(Series from, Series to) {
  TearDown();
  // A second TargetServer would wait for its turn at the one TiDB.
  PairTest::Use(from, TargetIsTidb() ? Series::kMySql84 : to);
  target().Execute("SET NAMES utf8mb4");
  has_servers_ = true;
}

void FinishRig::TearDown() {
  PairTest::TearDown();
  if (!std::exchange(has_servers_, false)) return;
  source().Execute("SET GLOBAL read_only = OFF");
  DropApplicationAccounts(source().sql());
  if (TargetIsSharedTidb()) return;
  if (!TargetIsTidb()) target().Execute("SET GLOBAL read_only = OFF");
  DropApplicationAccounts(target().sql());
}

Outcome FinishRig::Run(const Arguments& command, const std::string& source_url,
                       const std::string& target_url) {
  return RunBinrelay(Concat(
      command,
      {"--source", source_url.empty() ? source().root().Url() : source_url, "--target",
       target_url.empty() ? target().root().Url() : target_url, "--name", target().checkpoint()}));
}

Outcome FinishRig::Finish(const Arguments& flags) {
  source().Execute("SET GLOBAL read_only = ON");
  return Run(Concat({"cutover", "--finish"}, flags));
}

std::string Section(const std::string& output, const std::string& heading) {
  const std::size_t start = output.find(heading);
  if (start == std::string::npos) return "";
  std::istringstream lines(output.substr(output.find('\n', start) + 1));
  std::string section;
  for (std::string line; std::getline(lines, line) && line.starts_with("  ");)
    section += line.substr(2) + "\n";
  return section;
}

std::string Cells(Client& client, const std::string& select) {
  std::string text;
  client.ForEachRow(select, [&text](const Client::Cells& cells) {
    for (const auto& cell : cells) text.append(cell.value_or("NULL")) += ',';
    text.back() = ';';
  });
  return text;
}

}  // namespace binrelay::harness
