#include "apply/history/find.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "apply/history/found_transaction.h"
#include "apply/history/row_matcher.h"
#include "apply/history/statement_scope.h"

namespace binrelay {
namespace {

struct Line {
  std::string text;
  // With --where: the tables of its matching rows, or those whose rows it removes without naming
  // them. The second kind is part of a row's history only after a match in such a table.
  std::vector<TableName> tables;
  bool needs_earlier_match = false;
};

struct Findings {
  RowMatcher matcher;
  std::vector<Line> lines;
  std::set<std::string> warnings;
  Status error;  // What ended the run, after those lines.
};

// Searches one run, on a thread of its own.
class RunFinder final : public ChangeHandler, public ChangeScreen {
 public:
  RunFinder(const HistorySearch& search, const SchemaHistory& schemas, const FindOptions& options)
      : search_(search),
        filter_(search.filter()),
        options_(options),
        descriptions_(schemas),
        findings_{RowMatcher(filter_.where, Log())} {}

  Findings Search(const HistorySearch::Run& run) && {
    epoch_ = search_.FileOf(run).epoch().number;
    findings_.error = search_.Read(run, *this, *this);
    return std::move(findings_);
  }

  Result<bool> OnBegin(const SourceTransaction& transaction) override {
    found_ = {transaction, epoch_};
    original_sql_.clear();
    emptied_.clear();
    counted_table_ = nullptr;
    if (transaction.is_gap) {
      findings_.warnings.insert(
          fmt::format("changes may be missing: there is a gap before {} of epoch {}",
                      transaction.start.file, epoch_));
    }
    return !transaction.is_gap;
  }

  bool WantsRows(const TableName& table, RowOp op) override { return filter_.TakesRows(table, op); }
  void OnOriginalSql(Bytes sql) override { original_sql_ = sql; }

  Status OnChangesMissing(Status error) override {
    findings_.warnings.insert(error.In("at " + found_.source.ToString()).ToString());
    return Status::Ok();
  }

  Status OnRow(const RowChange& change) override {
    if (!filter_.where.empty()) {
      const auto& table = descriptions_.Describe(change.table, found_.source.place).named;
      TRY_ASSIGN(const bool matches, findings_.matcher.Matches(table, change.before, change.after));
      if (!matches) return Status::Ok();
    }
    if (counted_table_ != change.table) {
      counted_table_ = change.table;
      counts_ = &found_.tables[change.table->name];
    }
    ++(*counts_)[static_cast<std::size_t>(change.op)];
    if (!original_sql_.empty()) found_.AddSql(original_sql_);
    original_sql_.clear();
    return Status::Ok();
  }

  Status OnDdl(const Statement& statement) override {
    if (!filter_.TakesStatement(statement)) {
      const bool is_row_history =
          !filter_.where.empty() && filter_.row_ops.size() == kRowOpNames.size();
      if (!is_row_history || !RemovesRows(statement)) return Status::Ok();
      emptied_ = ScopeOf(statement);
    }
    found_.has_ddl = true;
    found_.AddSql(TextOf(statement));
    return Status::Ok();
  }

  Status OnRowsAsStatement(const Statement& statement) override {
    if (!filter_.TakesStatement(statement)) return Status::Ok();
    found_.has_rows_as_statement = true;
    found_.AddSql(TextOf(statement));
    return Status::Ok();
  }

  Status OnSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/) override {
    if (found_.tables.empty() && !found_.has_ddl && !found_.has_rows_as_statement) {
      return Status::Ok();
    }
    if (found_.RowCount() >= options_.min_rows) {
      AddLine();
    } else if (found_.has_rows_as_statement) {
      findings_.warnings.insert(
          "--min-rows leaves out changes that were logged as statements, because the binlog does "
          "not say how many rows they changed");
    }
    return Status::Ok();
  }

 private:
  void AddLine() {
    Line line{options_.json ? found_.ToJson() : found_.ToText()};
    line.needs_earlier_match = !emptied_.empty() && found_.tables.empty();
    if (line.needs_earlier_match) {
      line.tables = emptied_;
    } else if (!filter_.where.empty()) {
      for (const auto& [table, counts] : found_.tables) line.tables.push_back(table);
    }
    findings_.lines.push_back(std::move(line));
  }

  const HistorySearch& search_;
  const ChangeFilter& filter_;
  const FindOptions& options_;
  DescriptionCache descriptions_;
  Findings findings_;
  std::uint32_t epoch_ = 0;

  // Of the transaction being read.
  FoundTransaction found_;
  std::string original_sql_;  // Until one of its rows matches.
  std::vector<TableName> emptied_;
  std::shared_ptr<const TableMap> counted_table_;
  FoundTransaction::RowCounts* counts_ = nullptr;  // That table's.
};

// Takes the runs' findings in order.
class FindingsPrinter {
 public:
  FindingsPrinter(const ChangeFilter& filter, const Log& log,
                  const std::function<Status(std::string_view)>& print)
      : log_(log), print_(print), matcher_(filter.where, log) {}

  Status Print(const Findings& findings) {
    matcher_.Merge(findings.matcher);
    for (const std::string& warning : findings.warnings) {
      if (warnings_.insert(warning).second) log_.Warning(warning);
    }
    for (const Line& line : findings.lines) {
      if (!line.needs_earlier_match) {
        matched_.insert(line.tables.begin(), line.tables.end());
      } else if (ForgetMatchesIn(line.tables) == 0) {
        continue;
      }
      TRY(print_(line.text));
      ++lines_;
    }
    return findings.error;
  }

  Result<std::uint64_t> Finish() const {
    TRY(matcher_.CheckApplied());
    return lines_;
  }

 private:
  std::size_t ForgetMatchesIn(const std::vector<TableName>& scope) {
    return std::erase_if(matched_, [&scope](const TableName& table) {
      return std::ranges::count(scope, table) + std::ranges::count(scope, TableName{table.schema}) >
             0;
    });
  }

  const Log& log_;
  const std::function<Status(std::string_view)>& print_;
  RowMatcher matcher_;
  std::set<TableName> matched_;
  std::set<std::string> warnings_;
  std::uint64_t lines_ = 0;
};

}  // namespace

Result<std::uint64_t> FindTransactions(const HistorySearch& search, const SchemaHistory& schemas,
                                       const FindOptions& options, const Log& log,
                                       const std::function<Status(std::string_view)>& print) {
  // More runs than cores, so that none idles while the oldest is finished, or fetched.
  const std::size_t most_pending =
      std::size_t{2} * std::max(2U, std::thread::hardware_concurrency());
  FindingsPrinter printer(search.filter(), log, print);
  std::deque<std::future<Findings>> pending;
  const auto print_down_to = [&](std::size_t left) {
    for (; pending.size() > left; pending.pop_front()) {
      if (Status printed = printer.Print(pending.front().get()); !printed.ok()) {
        pending.clear();
        return printed;
      }
    }
    return Status::Ok();
  };
  const Status listed = search.ForEachRun([&](HistorySearch::Run run) {
    pending.push_back(std::async(std::launch::async, [&, run = std::move(run)] {
      return RunFinder(search, schemas, options).Search(run);
    }));
    return print_down_to(most_pending - 1);
  });
  TRY(print_down_to(0));
  TRY(listed);
  return printer.Finish();
}

}  // namespace binrelay
