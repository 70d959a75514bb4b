#include "apply/sync/progress.h"

#include <fmt/core.h>

#include <vector>

#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kOf = " of ";
constexpr std::string_view kOfPreparedXa = " of prepared xa";

std::pair<std::string, std::uint64_t> Identify(const SourceTransaction& transaction) {
  if (!transaction.gtid) return {"file " + transaction.start.file, transaction.start.offset.value};
  std::string origin = transaction.gtid->ToString();
  origin.erase(origin.find_last_of(":-"));
  return {std::move(origin), transaction.gtid->number};
}

}  // namespace

Result<TransactionSet> TransactionSet::Parse(std::string_view text) {
  TransactionSet set;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.empty()) continue;
    const std::size_t of = line.find(kOf);
    for (const std::string_view digits : Split(line.substr(0, of), ',')) {
      const std::optional<std::uint64_t> number = ParseUnsigned(digits);
      if (!number || of == std::string_view::npos)
        return Status::Corrupt(
            "malformed list of transactions in binrelay.checkpoint, column ahead");
      set.numbers_[std::string(line.substr(of + kOf.size()))].insert(*number);
    }
  }
  return set;
}

std::string TransactionSet::ToString() const {
  std::string text;
  for (const auto& [series, numbers] : numbers_) {
    for (const std::uint64_t number : numbers) text.append(std::to_string(number)) += ',';
    text.pop_back();
    text.append(kOf).append(series) += '\n';
  }
  return text;
}

bool TransactionSet::Contains(const SourceTransaction& transaction) const {
  if (empty()) return false;
  const auto [series, number] = Identify(transaction);
  const auto found = numbers_.find(series);
  return found != numbers_.end() && found->second.contains(number);
}

void TransactionSet::Add(const SourceTransaction& transaction) {
  const auto [series, number] = Identify(transaction);
  numbers_[series].insert(number);
}

void TransactionSet::Add(const TransactionSet& other) {
  for (const auto& [series, numbers] : other.numbers_) {
    numbers_[series].insert(numbers.begin(), numbers.end());
  }
}

void TransactionSet::Remove(const SourceTransaction& transaction) {
  if (!Contains(transaction)) return;
  const auto [series, number] = Identify(transaction);
  numbers_[series].erase(number);
  if (numbers_[series].empty()) numbers_.erase(series);
}

std::string Progress::AheadText() const {
  std::string text = ahead.ToString();
  for (const auto& [key, session] : ddl_sessions.all) {
    text += fmt::format("{} of ddl {} {} {}\n", session.id, key.server_id, key.applier,
                        ToHex(session.path));
  }
  return prepared_xa == 0 ? text : fmt::format("{}{}{}\n", text, prepared_xa, kOfPreparedXa);
}

Status Progress::AddAheadText(std::string_view text) {
  for (const std::string_view line : Split(text, '\n')) {
    const std::vector<std::string_view> words = Split(line, ' ');
    if (line.ends_with(kOfPreparedXa)) {
      prepared_xa = ParseUnsigned(words[0]).value_or(0);
      continue;
    }
    if (words.size() != 6 || words[2] != "ddl") {
      TRY_ASSIGN(const TransactionSet transactions, TransactionSet::Parse(line));
      ahead.Add(transactions);
      continue;
    }
    const auto id = ParseUnsigned(words[0]);
    const auto server_id = ParseUnsigned(words[3]);
    const auto applier = ParseUnsigned(words[4]);
    std::optional<std::string> path = FromHex(words[5]);
    if (!id || !server_id || !applier || !path)
      return Status::Corrupt("malformed DDL session in binrelay.checkpoint, column ahead");
    ddl_sessions.all[{static_cast<std::uint32_t>(*server_id), *applier}] = {
        static_cast<std::uint32_t>(*id), *std::move(path)};
  }
  return Status::Ok();
}

TransactionProgress::TransactionProgress(SourceTransaction transaction, const Unfinished& stored,
                                         std::string_view label)
    : transaction_(std::move(transaction)), label_(label) {
  if (!stored.id.empty() && stored.id == Id()) done_ = stored.items;
}

std::string TransactionProgress::Id() const {
  const std::string id =
      transaction_.gtid ? transaction_.gtid->ToString() : transaction_.start.ToString();
  return label_.empty() ? id : id + " " + label_;
}

bool TransactionProgress::Covers(const Unfinished& unfinished) const {
  return !unfinished.id.empty() && (unfinished.id + " ").starts_with(Id() + " ");
}

}  // namespace binrelay
