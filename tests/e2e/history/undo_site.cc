#include "tests/e2e/history/undo_site.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "tests/harness/programs.h"

namespace binrelay::test {

using harness::Arguments;
using harness::Outcome;

UndoSite::UndoSite(harness::Series series)
    : source_(series, {"--default-time-zone=+05:30"}),
      relay_({.source = source_.endpoint().Url(),
              .toml = "[[account]]\nuser = 'dba'\npassword = 'open-sesame'\nadmin = true\n"}) {}

void UndoSite::Begin(const std::string& database) {
  database_ = database;
  session_.emplace(source_.root());
  Run({"SET NAMES utf8mb4", "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
       "CREATE DATABASE " + QuoteName(database), "USE " + QuoteName(database)});
}

void UndoSite::Run(const std::vector<std::string>& statements) {
  for (const std::string& sql : statements) session_->Execute(sql);
}

std::string UndoSite::Now() {
  const harness::BinlogStatus end = source_.Status();
  return fmt::format("{}:{}", end.file, end.position);
}

Arguments UndoSite::RangeOf(const std::vector<std::string>& statements) {
  const std::string since = Now();
  Run(statements);
  return {"--since", since, "--until", Now()};
}

harness::Contents UndoSite::Contents() const {
  return harness::ReadContents(source_.endpoint(),
                               [this](const std::string& name) { return name == database_; });
}

std::string UndoSite::Rows(const std::string& select) {
  std::vector<std::string> rows;
  session_->ForEachRow(select, [&rows](const harness::Client::Cells& cells) {
    std::vector<std::string> texts;
    for (const auto& cell : cells) texts.emplace_back(cell.value_or("NULL"));
    rows.push_back(Join(texts, ","));
  });
  return Join(rows, ";");
}

Outcome UndoSite::Binrelay(const std::string& command, const Arguments& flags) {
  relay_.WaitUntilCaughtUp(source_);
  return relay_.Run(command, flags);
}

Outcome UndoSite::Undo(UndoWay way, const Arguments& flags) {
  if (way == UndoWay::kTarget) {
    return Binrelay("undo", harness::Concat(flags, {"--target", source_.root().Url()}));
  }
  Outcome printed = Binrelay("undo", flags);
  if (printed.status != 0) return printed;
  Outcome ran = harness::RunMysql(source_.series(), source_.root(), printed.out);
  ran.err.insert(0, printed.err);
  return ran;
}

}  // namespace binrelay::test
