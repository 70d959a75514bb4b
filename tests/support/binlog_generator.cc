#include "tests/support/binlog_generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace binrelay::test {
namespace {

namespace chrono = std::chrono;

std::string FileName(std::size_t number) { return fmt::format("binlog.{:06}", number); }

std::uint32_t Timestamp(WallTime time) {
  return static_cast<std::uint32_t>(time.time_since_epoch() / chrono::seconds(1));
}

}  // namespace

BinlogOptions BinlogOptions::Draw(Random& random) {
  BinlogOptions options;
  options.flavor = random.OneIn(3) ? Flavor::kMariaDb : Flavor::kMySql;
  options.checksummed = !random.OneIn(4);
  options.several_origins = random.OneIn(2);
  if (options.flavor == Flavor::kMariaDb) {
    options.inner_log_pos = random.OneIn(2);
    return options;
  }
  options.gtids = !random.OneIn(4);
  options.commit_times = !random.OneIn(4);
  options.tags = options.commit_times && random.OneIn(2);
  return options;
}

Uuid UuidOfServer(std::uint32_t server_id) {
  return Uuid::FromRandom(Random(server_id).Noise(Uuid::kBytes));
}

std::vector<Event> GeneratedFile::Events(FilePos from) const {
  std::vector<Event> events;
  Bytes rest = Bytes(bytes).substr(from.value);
  while (const auto event = TakeEvent(rest, checksummed)) events.push_back(*event);
  return events;
}

BinlogGenerator::BinlogGenerator(std::uint64_t seed, BinlogOptions options)
    : random_(seed), options_(std::move(options)) {
  clock_ += chrono::seconds(random_.Below(1'000'000));  // So that two histories' files differ.
  for (const Gtid& gtid : options_.previous) Remember(gtid);
  BeginFile(true);
}

void BinlogGenerator::Add(Shape shape) {
  if (shape == Shape::kXaDecision && prepared_.empty()) Add(Shape::kXaPrepare);
  GeneratedTransaction transaction{.shape = shape, .time = DrawTime()};
  ShapeInput input{.flavor = options_.flavor,
                   .xid = transactions_.size() + 1,
                   .xa = {random_.Noise(6), random_.OneIn(2) ? "" : "branch"},
                   .large_bytes = options_.large_bytes};
  if (shape == Shape::kXaPrepare || shape == Shape::kCompressedXaPrepare) {
    transaction.prepares_xid = prepared_.emplace_back(input.xa).ToString();
  } else if (shape == Shape::kXaDecision) {
    std::swap(prepared_[random_.Below(prepared_.size())], prepared_.back());
    input.xa = prepared_.back();
    prepared_.pop_back();
    transaction.decides_xid = input.xa.ToString();
  }
  Drafts drafts = DraftShape(shape, input, random_);
  if (shape == Shape::kIncident && !is_mysql()) return WriteBetween(drafts.front());
  if (options_.gtids || !is_mysql()) transaction.gtid = DrawGtid();
  drafts.insert(drafts.begin(), DraftBegin(transaction, input.xa, drafts));
  Write(transaction, drafts, is_mysql() ? options_.server_id : transaction.gtid->origin.server_id);
  Record(std::move(transaction));
}

void BinlogGenerator::AddRandom(std::size_t count) {
  for (; count > 0; --count) {
    if (!is_mysql() && random_.OneIn(16)) WriteBetween(CheckpointDraft(files_.back().name));
    Add(random_.OneIn(2) ? Shape::kRows : static_cast<Shape>(random_.Below(kShapeCount)));
  }
}

void BinlogGenerator::Replicate(const GeneratedTransaction& transaction) {
  Drafts drafts;
  Bytes rest = transaction.bytes;
  while (const auto event = TakeEvent(rest, files_.back().checksummed)) {
    drafts.push_back({event->type(), std::string(event->body()), event->flags()});
  }
  GeneratedTransaction copy = transaction;
  clock_ = std::max(clock_, copy.time);
  Write(copy, drafts, Event(transaction.bytes, false).server_id());
  Record(std::move(copy));
}

void BinlogGenerator::Rotate() {
  WriteBetween(RotateDraft(FileName(files_.size() + 1)));
  BeginFile(false);
}

void BinlogGenerator::Restart() {
  WriteBetween({EventType::kStop});
  BeginFile(true);
}

void BinlogGenerator::Crash() {
  if (!is_mysql()) {
    GeneratedTransaction abandoned{.shape = Shape::kLarge, .gtid = DrawGtid(), .time = DrawTime()};
    Drafts drafts = DraftShape(
        abandoned.shape, {.flavor = options_.flavor, .large_bytes = options_.large_bytes}, random_);
    drafts.resize(random_.Below(drafts.size()));
    drafts.insert(drafts.begin(), DraftBegin(abandoned, {}, drafts));
    Write(abandoned, drafts, abandoned.gtid->origin.server_id);
  }
  BeginFile(true);
}

void BinlogGenerator::BeginFile(bool after_start) {
  GeneratedFile& file = files_.emplace_back(GeneratedFile{.name = FileName(files_.size() + 1),
                                                          .checksummed = options_.checksummed,
                                                          .bytes = std::string(kBinlogMagic)});
  const std::uint32_t now = Timestamp(clock_);
  file.bytes +=
      Render(FormatDescriptionDraft(options_.flavor, after_start ? now : 0, file.checksummed),
             {now, options_.server_id, file.bytes.size(), true});
  WriteBetween(is_mysql() ? PreviousGtidsDraft(executed_) : GtidListDraft(latest_));
  file.head = file.bytes.substr(kBinlogMagic.size());
  if (!is_mysql()) WriteBetween(CheckpointDraft(file.name));
}

Gtid BinlogGenerator::DrawGtid() {
  constexpr std::array kTags = {"", "blue", "a_tag_of_the_greatest_length_032"};
  const bool is_foreign = options_.several_origins && random_.OneIn(4);
  const std::uint32_t server_id = options_.server_id + (is_foreign ? 1000 : 0);
  const std::uint32_t domain = options_.several_origins && random_.OneIn(3) ? 7 : 0;
  Gtid gtid{is_mysql() ? GtidOrigin::MySql(UuidOfServer(server_id),
                                           options_.tags ? random_.Pick(kTags) : "")
                       : GtidOrigin::MariaDb(domain, server_id)};
  for (const auto& [origin, numbers] : executed_) {
    const bool shares_numbers = is_mysql() ? origin == gtid.origin : origin.domain == domain;
    if (shares_numbers) gtid.number = std::max(gtid.number, *numbers.rbegin());
  }
  gtid.number += is_foreign && random_.OneIn(4) ? 3U : 1U;  // A filtering replica leaves holes.
  return gtid;
}

void BinlogGenerator::Record(GeneratedTransaction transaction) {
  if (transaction.gtid) Remember(*transaction.gtid);
  transactions_.push_back(std::move(transaction));
}

void BinlogGenerator::Remember(const Gtid& gtid) {
  executed_[gtid.origin].insert(gtid.number);
  std::erase_if(latest_, [&](const Gtid& other) { return other.origin == gtid.origin; });
  latest_.push_back(gtid);
}

WallTime BinlogGenerator::DrawTime() {
  clock_ += Duration(random_.Below(random_.OneIn(8) ? 3'000'000 : 2'000));
  const WallTime time = random_.OneIn(16) ? clock_ - chrono::seconds(5) : clock_;
  return is_mysql() && options_.commit_times ? time : chrono::floor<chrono::seconds>(time);
}

Draft BinlogGenerator::DraftBegin(const GeneratedTransaction& transaction, const XaName& xa,
                                  const Drafts& rest) {
  if (!is_mysql()) {
    const std::uint8_t has_commit_id = random_.OneIn(4) ? 0x02 : 0;
    return MariaDbGtidDraft(*transaction.gtid, MariaDbFlags(transaction.shape) | has_commit_id, xa);
  }
  MySqlBegin begin{.gtid = transaction.gtid, .sequence = transactions_.size() + 1};
  if (options_.commit_times) begin.commit_time = transaction.time;
  const std::size_t overhead = kEventHeaderBytes + (files_.back().checksummed ? kChecksumBytes : 0);
  std::size_t others = overhead;
  for (const Draft& draft : rest) others += overhead + draft.body.size();
  // The length counts the event that holds it, whose own size depends on the length.
  while (true) {
    Draft draft = MySqlGtidDraft(begin);
    if (begin.transaction_bytes == others + draft.body.size()) return draft;
    begin.transaction_bytes = others + draft.body.size();
  }
}

void BinlogGenerator::Write(GeneratedTransaction& transaction, const Drafts& drafts,
                            std::uint32_t server_id) {
  GeneratedFile& file = files_.back();
  transaction.file = files_.size() - 1;
  transaction.start = file.end();
  for (const Draft& draft : drafts) {
    const bool has_log_pos =
        options_.inner_log_pos || &draft == &drafts.front() || &draft == &drafts.back();
    file.bytes += Render(draft, {Timestamp(transaction.time), server_id,
                                 has_log_pos ? file.bytes.size() : 0, file.checksummed});
  }
  transaction.bytes = file.bytes.substr(transaction.start.value);
}

void BinlogGenerator::WriteBetween(const Draft& draft) {
  GeneratedFile& file = files_.back();
  file.bytes +=
      Render(draft, {Timestamp(clock_), options_.server_id, file.bytes.size(), file.checksummed});
}

}  // namespace binrelay::test
