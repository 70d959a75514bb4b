#include "apply/migrate/compare/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/compare/compared_table.h"
#include "apply/migrate/compare/keyless_diff.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kDigestsInMemory = 200'000;
constexpr std::size_t kRowsInRecheck = 500;
// How long a checkpoint may stand still before the applier counts as not running.
constexpr Duration kApplierPatience = std::chrono::seconds(30);

// It holds nothing that could differ.
bool IsVirtual(const TargetColumn& column) {
  return column.generated == TargetColumn::Generated::kVirtual;
}

// Half of what every server takes, and the mysql client that runs a fix.
std::size_t LongestCondition(Sides& sides) {
  std::uint64_t packet = std::uint64_t{16} << 20;
  const auto heed = [&packet](const ServerFacts& facts) {
    packet = std::min(packet, ParseUnsigned(facts.Get("max_allowed_packet")).value_or(packet));
  };
  heed(sides.target().facts());
  for (const Sides::Source& source : sides.sources()) heed(source.facts);
  return packet / 2;
}

// Finds the suspects chunk by chunk, and then looks at those again.
class TableDiff {
 public:
  TableDiff(Sides& sides, const TableName& name, DiffSummary& summary, const DiffOutput& output)
      : sides_(sides), name_(name), summary_(summary), output_(output) {}

  // `on_chunk` is called after each.
  Status Run(const std::vector<Sides::Shard>& shards, const std::function<void()>& on_chunk) {
    TRY_ASSIGN(const bool is_comparable, Prepare(shards));
    if (!is_comparable) return Status::Ok();
    for (std::string from = "TRUE"; !from.empty();) {
      TRY_ASSIGN(const std::optional<std::string> end, target_->EndOfChunk(from));
      const std::string key = end ? QuoteName(columns_[key_.front()]) : "";
      TRY(CompareChunk(end ? fmt::format("{} AND {} <= {}", from, key, *end) : from));
      from = end ? fmt::format("{} > {}", key, *end) : "";
      on_chunk();
    }
    TRY(Recheck());
    return output_.fix == nullptr ? Status::Ok() : output_.fix->EndTable();
  }

 private:
  void Tell(const std::string& difference) {
    ++summary_.differences;
    output_.report(name_.ToString() + ": " + difference);
  }

  bool GiveUp(const std::string& difference) {
    Tell(difference);
    if (output_.fix != nullptr) output_.fix->LeaveOut(name_, difference);
    return false;
  }

  // Compares the columns that all shards have.
  Result<bool> Prepare(const std::vector<Sides::Shard>& shards) {
    ServerSession& session = sides_.target().control();
    const Result<TargetTable> target = TargetTable::Describe(session, name_);
    if (IsMissing(target.status())) return GiveUp("the target lacks the table");
    TRY(target.status());
    std::vector<TargetTable>& tables = tables_;
    for (const Sides::Shard& shard : shards) {
      TRY_ASSIGN(tables.emplace_back(),
                 TargetTable::Describe(shard.source->reader.session(), shard.table.name));
    }
    const auto all_have = [&tables](const std::string& name) {
      return std::ranges::all_of(
          tables, [&](const TargetTable& table) { return table.Find(name).has_value(); });
    };
    for (const TargetColumn& column : tables.front().columns) {
      if (!all_have(column.name) || IsVirtual(column)) continue;
      const std::optional<std::size_t> there = target->Find(column.name);
      if (!there) return GiveUp("the target lacks the column " + column.name);
      if (!IsVirtual(target->columns[*there])) columns_.push_back(column.name);
    }
    tables.push_back(*target);
    ChooseKey(tables);
    target_.emplace(session, name_, ColumnsOf(*target, tables), key_);
    for (std::size_t i = 0; i < shards.size(); ++i) {
      readers_.push_back(&shards[i].source->reader);
      sources_.emplace_back(shards[i].source->reader.session(), tables[i].name,
                            ColumnsOf(tables[i], tables), key_);
    }
    return true;
  }

  std::vector<ComparedColumn> ColumnsOf(const TargetTable& table,
                                        const std::vector<TargetTable>& all) const {
    std::vector<ComparedColumn> columns;
    for (const std::string& name : columns_) {
      std::vector<const TargetColumn*> peers;
      peers.reserve(all.size());
      for (const TargetTable& peer : all) peers.push_back(&peer.columns[*peer.Find(name)]);
      columns.emplace_back(table.columns[*table.Find(name)], peers);
    }
    return columns;
  }

  // That of the target, which comes last, if every side can look rows up by it.
  void ChooseKey(const std::vector<TargetTable>& all) {
    const std::vector<ComparedColumn> columns = ColumnsOf(all.back(), all);
    for (const TargetColumn* part : all.back().Key()) {
      const auto found = std::ranges::find_if(columns, [part](const ComparedColumn& column) {
        return column.definition().name == part->name && column.has_common_digest();
      });
      if (found == columns.end()) return key_.clear();
      key_.push_back(static_cast<std::size_t>(found - columns.begin()));
    }
  }

  struct Checksums {
    ComparedTable::Checksum wanted, found;

    bool agree() const { return wanted == found; }
  };

  Result<Checksums> ReadChecksums(const std::string& condition, bool of_values) const {
    const auto add = of_values ? &ComparedTable::AddChecksumOfValues : &ComparedTable::AddChecksum;
    Checksums sums;
    for (const ComparedTable& source : sources_) TRY((source.*add)(condition, sums.wanted));
    TRY((*target_.*add)(condition, sums.found));
    return sums;
  }

  // Values leave the servers only once their own checksums have disagreed.
  Status CompareChunk(const std::string& condition) {
    TRY_ASSIGN(Checksums sums, ReadChecksums(condition, prints_differently_));
    if (!sums.agree() && !prints_differently_ && target_->may_print_differently() &&
        sums.wanted.rows == sums.found.rows) {
      TRY_ASSIGN(sums, ReadChecksums(condition, true));
      prints_differently_ = sums.agree();
    }
    summary_.rows += sums.wanted.rows;
    if (sums.agree()) return Status::Ok();
    if (key_.empty()) return CompareWithoutKey(sums.wanted.rows + sums.found.rows);
    const std::uint64_t parts = std::max(sums.wanted.rows, sums.found.rows) / kDigestsInMemory + 1;
    for (std::uint64_t part = 0; part < parts; ++part) TRY(FindSuspects(condition, {part, parts}));
    return Status::Ok();
  }

  // Such a table is one chunk.
  Status CompareWithoutKey(std::uint64_t rows) {
    const auto report = [this](const Row& values, std::uint64_t wanted, std::uint64_t found) {
      Tell(DescribeCopies(values, wanted, found));
    };
    KeylessDiff::Context context{sources_, *target_, LongestCondition(sides_),
                                 [this] { return LetApplierCatchUp(); }, report};
    bool may_repeat = false;
    if (output_.fix != nullptr) {
      context.fix = [&](std::span<const std::uint64_t> common) {
        return Fix([common](const ComparedTable& table) { return table.MatchCommon(common); },
                   std::exchange(may_repeat, true));
      };
    }
    TRY_ASSIGN(const std::uint64_t unsettled, KeylessDiff(std::move(context)).Run(rows));
    summary_.unsettled += unsettled;
    return Status::Ok();
  }

  Status FindSuspects(const std::string& chunk, ComparedTable::Part part) {
    ComparedTable::Digests wanted, found;
    for (const ComparedTable& source : sources_) TRY(source.AddDigests(chunk, part, wanted));
    TRY(target_->AddDigests(chunk, part, found));
    for (const auto& [identity, digests] : found) wanted.try_emplace(identity);
    for (const auto& [identity, digests] : wanted) {
      if (found[identity] != digests) suspects_.push_back(identity);
      if (suspects_.size() == kRowsInRecheck) TRY(Recheck());
    }
    return Status::Ok();
  }

  // A row differs if the source had it the same before and after the target caught up, twice.
  Status Recheck() {
    std::set<ComparedTable::Identity> steady;
    std::vector<ComparedTable::Identity> differing;
    for (int round = 0; round < kRechecks && !suspects_.empty(); ++round) {
      ComparedTable::Rows before, found, after;
      for (const ComparedTable& source : sources_) TRY(source.AddRows(suspects_, before));
      TRY(LetApplierCatchUp());
      TRY(target_->AddRows(suspects_, found));
      for (const ComparedTable& source : sources_) TRY(source.AddRows(suspects_, after));
      std::erase_if(suspects_, [&](const ComparedTable::Identity& row) {
        if (found[row] == before[row] || found[row] == after[row]) return true;
        if (before[row] != after[row] || steady.insert(row).second) return false;
        Tell(Describe(row, before[row], found[row]));
        differing.push_back(row);
        return true;
      });
    }
    summary_.unsettled += std::exchange(suspects_, {}).size();
    if (output_.fix == nullptr || differing.empty()) return Status::Ok();
    return Fix([&](const ComparedTable& table) { return table.MatchExactly(differing); }, false);
  }

  // `match` gives the condition for the rows in one side's table.
  Status Fix(const std::function<std::string(const ComparedTable&)>& match, bool may_repeat) {
    std::vector<FixScript::Replacement> replacements;
    replacements.reserve(sources_.size());
    for (std::size_t i = 0; i < sources_.size(); ++i)
      replacements.push_back({readers_[i], &tables_[i], match(sources_[i])});
    return output_.fix->Replace(tables_.back(), match(*target_), replacements, may_repeat);
  }

  // With no applier, or none that can be seen, there is nothing to wait for again.
  Status LetApplierCatchUp() {
    if (!summary_.applier_error.ok()) return Status::Ok();
    const Status outcome = [this] {
      TRY(sides_.CheckHasCheckpoints());
      TRY_ASSIGN(const Sides::Ends ends, sides_.ReadEnds());
      return sides_.AwaitApplied(ends, kApplierPatience);
    }();
    if (outcome.code() == Status::Code::kIo) return outcome;
    summary_.applier_error = outcome;
    return Status::Ok();
  }

  std::string Describe(const ComparedTable::Identity& identity, const std::multiset<Row>& wanted,
                       const std::multiset<Row>& found) const {
    const Row& row = wanted.empty() ? *found.begin() : *wanted.begin();
    if (wanted.size() != 1 || found.size() != 1)
      return DescribeCopies(row, wanted.size(), found.size());
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (const Cell& other = (*found.begin())[i]; other != row[i]) {
        cells.push_back(fmt::format("{} is {} on the source and {} on the target", columns_[i],
                                    ShownValue(row[i]), ShownValue(other)));
      }
    }
    return target_->Describe(identity) + ": " + Join(cells, "; ");
  }

  std::string DescribeCopies(const Row& row, std::uint64_t wanted, std::uint64_t found) const {
    std::vector<std::string> cells;
    cells.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i)
      cells.push_back(columns_[i] + "=" + ShownValue(row[i]));
    return fmt::format("{} on the source and {} on the target: {}", wanted, found,
                       Join(cells, ", "));
  }

  Sides& sides_;
  const TableName& name_;
  DiffSummary& summary_;
  const DiffOutput& output_;
  std::vector<TargetTable> tables_;  // The shards, and then the target's.
  std::vector<SourceReader*> readers_;
  std::vector<std::string> columns_;
  std::vector<std::size_t> key_;  // Positions in `columns_`.
  std::vector<ComparedTable> sources_;
  std::optional<ComparedTable> target_;
  std::vector<ComparedTable::Identity> suspects_;
  bool prints_differently_ = false;  // Whether a chunk was equal only by its values.
};

std::uint64_t EstimatedRowsOf(const std::vector<Sides::Shard>& shards) {
  std::uint64_t rows = 0;
  for (const Sides::Shard& shard : shards) rows += shard.table.rows;
  return rows;
}

}  // namespace

Result<DiffSummary> Diff(Sides& sides, const DiffOutput& output) {
  // The session waits while checksums are sorted, and for whoever reads the output.
  TRY(sides.target().control().Execute(
      "SET SESSION wait_timeout = 86400, net_write_timeout = 3600"));
  DiffSummary summary;
  std::uint64_t ahead = 0;  // In the tables that are yet to be begun.
  for (const auto& [name, shards] : sides.tables()) ahead += EstimatedRowsOf(shards);
  for (const auto& [name, shards] : sides.tables()) {
    ++summary.tables;
    ahead -= EstimatedRowsOf(shards);
    const std::uint64_t expected = summary.rows + EstimatedRowsOf(shards);
    const auto show = [&] {
      output.progress(summary.rows, std::max(summary.rows, expected) + ahead);
    };
    show();
    TRY(TableDiff(sides, name, summary, output).Run(shards, show).In("table " + name.ToString()));
  }
  return summary;
}

}  // namespace binrelay
