#include "apply/migrate/compare/keyless_diff.h"

#include <algorithm>
#include <utility>

namespace binrelay {
namespace {

constexpr std::size_t kSuspectsInMemory = 1'000'000;

}  // namespace

Result<std::uint64_t> KeylessDiff::Run(std::uint64_t rows) {
  RowTally tally(rows);
  const auto add = [&tally](const ComparedTable& table, RowTally::Side side) {
    return table.ForEachFingerprint(
        "TRUE", [&](const RowFingerprint& row) { return tally.Add(row, side); });
  };
  for (const ComparedTable& source : context_.sources) TRY(add(source, RowTally::Side::kSource));
  TRY(add(context_.target, RowTally::Side::kTarget));

  Suspects suspects;
  const auto suspect = [&](const RowFingerprint& row) {
    suspects.push_back({row});
    return suspects.size() < kSuspectsInMemory ? Status::Ok() : Settle(std::exchange(suspects, {}));
  };
  TRY(tally.ForEachUnequal(suspect));
  TRY(Settle(std::move(suspects)));
  return unsettled_;
}

Status KeylessDiff::Settle(Suspects suspects) {
  std::ranges::sort(suspects, {}, &Suspect::row);
  TRY_ASSIGN(Suspects differing, Recheck(std::move(suspects)));
  std::ranges::sort(differing, {}, &Suspect::row);
  for (const ComparedTable& source : context_.sources) TRY(Report(source, differing));
  TRY(Report(context_.target, differing));
  // The others have left both sides since they were counted.
  unsettled_ += std::erase_if(differing, [](const Suspect& each) { return !each.is_reported; });

  if (!context_.fix) return Status::Ok();
  const std::vector<std::uint64_t> common = CommonOf(differing);
  for (std::span rest(common); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), rows_in_statement());
    TRY(context_.fix(rest.first(count)));
    rest = rest.subspan(count);
  }
  return Status::Ok();
}

// A row differs if the source had as many copies before and after the target caught up, twice.
Result<KeylessDiff::Suspects> KeylessDiff::Recheck(Suspects suspects) {
  Suspects differing;
  for (int round = 0; round < kRechecks && !suspects.empty(); ++round) {
    for (const ComparedTable& source : context_.sources)
      TRY(Count(source, suspects, &Suspect::before));
    TRY(context_.let_applier_catch_up());
    TRY(Count(context_.target, suspects, &Suspect::found));
    for (const ComparedTable& source : context_.sources)
      TRY(Count(source, suspects, &Suspect::after));
    for (const Suspect& each : std::exchange(suspects, {})) {
      if (each.found == each.before || each.found == each.after) continue;
      const bool is_steady = each.before == each.after;
      if (is_steady && each.was_steady) {
        differing.push_back(each);
      } else {
        suspects.push_back({.row = each.row, .was_steady = each.was_steady || is_steady});
      }
    }
  }
  unsettled_ += suspects.size();
  return differing;
}

Status KeylessDiff::Count(const ComparedTable& table, Suspects& suspects,
                          std::uint64_t Suspect::* copies) const {
  return table.ForEachFingerprint(ConditionFor(table, suspects), [&](const RowFingerprint& row) {
    if (Suspect* const suspect = Find(suspects, row)) ++(suspect->*copies);
    return Status::Ok();
  });
}

// The values are read only now, since they may not all fit in memory.
Status KeylessDiff::Report(const ComparedTable& table, Suspects& differing) const {
  if (std::ranges::all_of(differing, &Suspect::is_reported)) return Status::Ok();
  return table.ForEachRow(ConditionFor(table, differing),
                          [&](const RowFingerprint& row, const Row& values) {
                            Suspect* const suspect = Find(differing, row);
                            if (suspect != nullptr && !std::exchange(suspect->is_reported, true))
                              context_.report(values, suspect->before, suspect->found);
                          });
}

KeylessDiff::Suspect* KeylessDiff::Find(Suspects& suspects, const RowFingerprint& row) {
  const auto found = std::ranges::lower_bound(suspects, row, {}, &Suspect::row);
  return found != suspects.end() && found->row == row ? &*found : nullptr;
}

std::vector<std::uint64_t> KeylessDiff::CommonOf(const Suspects& suspects) {
  std::vector<std::uint64_t> common;
  for (const Suspect& each : suspects) {
    if (common.empty() || common.back() != each.row.common) common.push_back(each.row.common);
  }
  return common;
}

// With too many to list, the server sends all rows.
std::string KeylessDiff::ConditionFor(const ComparedTable& table, const Suspects& suspects) const {
  const std::vector<std::uint64_t> common = CommonOf(suspects);
  return common.size() <= rows_in_statement() ? table.MatchCommon(common) : "TRUE";
}

std::size_t KeylessDiff::rows_in_statement() const {
  return std::max<std::size_t>(context_.statement_bytes / ComparedTable::kBytesOfCommon, 1);
}

}  // namespace binrelay
