#include "tests/sim/consumer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "protocol/binlog/control_events.h"
#include "protocol/wire/server_errors.h"

namespace binrelay::test {
namespace {

constexpr Duration kSilence = std::chrono::seconds(3);

constexpr std::array kNotableRefusals = {"is ambiguous: the relay's source has changed",
                                         "The GTID set is ambiguous",
                                         "There is a gap",
                                         "It was a failover",
                                         "Cannot replicate anonymous",
                                         "cannot start in AUTO_POSITION mode",
                                         "missing transactions"};

// Copies files, as a replica without GTIDs does. It resumes after any event.
class PositionConsumer final : public Consumer {
 public:
  PositionConsumer(const Setup& setup, const GeneratedFile& file, FilePos offset)
      : Consumer(setup),
        trail_{{file.name, file.bytes.substr(0, offset.value)}},
        position_{file.name, offset} {
    Start();
  }

  bool HasAllOf(const History& history) const override {
    return position_ == history.end() && IsWithin(history);
  }

 private:
  std::string Prepare(DumpRequest& request) override {
    request.from = position_;
    const History& history = setup().present_history();
    if (IsWithin(history) && position_.file == trail_.back().name &&
        !history.IsBetweenTransactions(*history.FileNamed(position_.file), position_.offset)) {
      setup().stage.trace.Note("resume inside a transaction", name());
    }
    return "";
  }

  void OnEvent(const Event& event) override {
    if (event.type() == EventType::kHeartbeat) {
      const Position stated{std::string(event.body()), {event.log_pos()}};
      if (stated != position_) Fail("a heartbeat names " + stated.ToString());
      return;
    }
    if (event.type() == EventType::kFormatDescription && event.log_pos() == 0) return;
    if (!event.has_flag(event_flag::kArtificial)) Keep(event);
    if (event.type() == EventType::kRotate) position_ = *ParseRotate(event);
  }

  void Keep(const Event& event) {
    if (position_.file != trail_.back().name) trail_.push_back({position_.file});
    const bool is_next = position_.offset.value == trail_.back().bytes.size();
    trail_.back().bytes += event.bytes();
    const auto is_within = [this](const History& history) { return IsWithin(history); };
    if (!is_next || std::ranges::none_of(setup().stage.histories, is_within)) {
      Fail("the event at " + position_.ToString() + " does not continue what it has read");
    }
    position_.offset += event.size();
  }

  bool IsWithin(const History& history) const override { return history.Holds(trail_); }

  bool IsWithin(const Audit::Holding& holding) const override {
    return std::ranges::any_of(holding.trail, [this](const FileCopy& stored) {
      return stored.name == trail_.back().name && stored.bytes.starts_with(trail_.back().bytes);
    });
  }

  bool MayBeRefused() const override {
    const auto& holdings = setup().node.audit().holdings();
    return holdings.size() != 1 || position_.file < holdings[0].trail[0].name ||
           !IsWithin(setup().present_history());
  }

  Trail trail_;
  Position position_;
};

// Applies whole transactions, and asks for those that it lacks.
class GtidConsumer final : public Consumer {
 public:
  using OnTransaction = std::function<void(const History&, std::size_t)>;

  GtidConsumer(const Setup& setup, const History& history, std::size_t count, std::size_t reach,
               OnTransaction on_transaction)
      : Consumer(setup), on_transaction_(std::move(on_transaction)) {
    Random& random = setup.stage.random;
    for (std::size_t i = 0; i < count; ++i) Apply(history, i);
    for (std::size_t i = count; i < reach && history[i].gtid; ++i) {
      const bool is_in_leading_domain = history[i].gtid->origin.domain == 0;
      if (setup.flavor == Flavor::kMySql ? random.OneIn(2) : is_in_leading_domain)
        Apply(history, i);
    }
    if (next_ < applied_.size()) setup.stage.trace.Note("consumer with holes", name());
    Start();
  }

  bool HasAllOf(const History& history) const override {
    return next_ == history.size() && IsWithin(history);
  }

 private:
  std::string Prepare(DumpRequest& request) override {
    if (std::exchange(open_, std::nullopt)) {
      setup().stage.trace.Note("GTID consumer drops half a transaction", name());
    }
    if (setup().flavor == Flavor::kMariaDb) {
      return ", @slave_connect_state = " + QuoteString(gtids_.ToString());
    }
    request.gtids = gtids_;
    return "";
  }

  void OnEvent(const Event& event) override {
    const EventType type = event.type();
    if (type == EventType::kRotate && open_) Fail("a file ends inside a transaction");
    if (IsGtidEvent(type)) {
      if (open_) Fail("a transaction begins inside another");
      open_.emplace();
    }
    if (!open_ && (type == EventType::kQuery || type == EventType::kXid || IsRowsEvent(type))) {
      Fail("it is sent part of a transaction");
    }
    if (!open_ || IsHeartbeat(type)) return;
    open_->Add(event);
    CommitIfWhole();
  }

  void CommitIfWhole() {
    std::optional<std::size_t> sent;
    for (const History& history : setup().stage.histories) {
      const auto found = std::ranges::find(history.fingerprints(), *open_);
      if (found == history.fingerprints().end()) continue;
      sent = static_cast<std::size_t>(found - history.fingerprints().begin());
      if (*sent != next_ || !IsWithin(history)) continue;
      open_.reset();
      Apply(history, *sent);
      if (on_transaction_) on_transaction_(history, *sent);
      return;
    }
    if (!sent) return;
    if (CannotBePlaced()) return Leave();
    Fail(*sent == next_ ? "it is sent a transaction of another history"
                        : fmt::format("it is sent transaction {}, not {}", *sent, next_));
  }

  // Without any GTID it looks like a new consumer of the newest history. And nothing tells a relay
  // of anonymous transactions before its first file.
  bool CannotBePlaced() const {
    const Audit& audit = setup().node.audit();
    if (gtids_.empty() && audit.has_gap()) return true;
    const Audit::Holding& oldest = audit.holdings().front();
    for (std::size_t i = next_; i < oldest.first; ++i) {
      if (!(*oldest.history)[i].gtid) return true;
    }
    return false;
  }

  void Apply(const History& history, std::size_t index) {
    applied_.resize(std::max(applied_.size(), index + 1));
    applied_[index] = history.fingerprints()[index];
    if (history[index].gtid) gtids_.Add(*history[index].gtid);
    while (next_ < applied_.size() && applied_[next_]) ++next_;
  }

  bool IsWithin(const History& history) const override {
    const auto agree = [](auto mine, Fingerprint theirs) { return !mine || *mine == theirs; };
    return applied_.size() <= history.size() &&
           std::equal(applied_.begin(), applied_.end(), history.fingerprints().begin(), agree);
  }

  bool IsWithin(const Audit::Holding& holding) const override {
    return applied_.size() <= holding.count && IsWithin(*holding.history);
  }

  bool MayBeRefused() const override {
    const Audit& audit = setup().node.audit();
    return !setup().gtids_were_always_on() || audit.has_gap() || audit.holdings().empty() ||
           next_ < audit.holdings()[0].first;
  }

  OnTransaction on_transaction_;
  std::vector<std::optional<Fingerprint>> applied_;  // By index.
  std::size_t next_ = 0;
  GtidSet gtids_;
  std::optional<Fingerprint> open_;
};

}  // namespace

std::unique_ptr<Consumer> Consumer::ByGtids(
    const Setup& setup, const History& history, std::size_t count, std::size_t reach,
    std::function<void(const History&, std::size_t)> on_transaction) {
  return std::make_unique<GtidConsumer>(setup, history, count, reach, std::move(on_transaction));
}

std::unique_ptr<Consumer> Consumer::ByPosition(const Setup& setup, const GeneratedFile& file,
                                               FilePos offset) {
  return std::make_unique<PositionConsumer>(setup, file, offset);
}

Consumer::Consumer(const Setup& setup)
    : setup_(setup),
      name_(fmt::format("consumer {} of {}", setup.server_id, setup.node.options().name)),
      pause_(setup.stage.scheduler) {}

bool Consumer::IsOrphan() const {
  return !IsWithin(setup_.present_history()) &&
         std::ranges::none_of(setup_.node.audit().holdings(),
                              [this](const Audit::Holding& holding) { return IsWithin(holding); });
}

void Consumer::Start() {
  task_ = Run();
  task_.Start();
}

Task<Status> Consumer::Run() {
  Stage& stage = setup_.stage;
  while (!is_leaving_) {
    const Duration pause = std::chrono::milliseconds(stage.random.OneIn(3) ? 400 : 10);
    co_await pause_.Wait(stage.clock.Now() + pause);
    if (IsOrphan()) break;
    const Status error = co_await Read();
    if (error.code() == Status::Code::kProtocol) Fail(error.ToString());
    if (error.server_errno() != er::kFatalReadingBinlog) continue;
    if (Contains(error.message(), "same server_uuid")) continue;  // Its own late request.
    OnRefusal(error);
    break;
  }
  co_return Status::Ok();
}

Task<Status> Consumer::Read() {
  const Runtime runtime{setup_.stage.scheduler, setup_.network};
  const Endpoint relay{setup_.node.options().listen, std::string(kUser), std::string(kPassword)};
  const SessionOptions defaults;
  CO_TRY_ASSIGN(const auto connection, co_await Connection::Open(runtime, relay, defaults));
  DumpRequest request{.server_id = setup_.server_id};
  if (setup_.flavor == Flavor::kMariaDb) request.flags = dump_flag::kAnnotateRows;
  const std::string own_settings = Prepare(request);
  const std::string settings = fmt::format(
      "SET @master_binlog_checksum = 'NONE', @master_heartbeat_period = 1000000000, "
      "@mariadb_slave_capability = 4, @slave_uuid = '{}'{}",
      UuidOfServer(setup_.server_id).ToString(), own_settings);
  CO_TRY(co_await connection->Query(settings));
  const std::string start = request.gtids ? request.gtids->ToString() : request.from.ToString();
  setup_.stage.trace.Note("consumer asks", fmt::format("{}: {}{}", name_, start, own_settings));
  connection->Send(EncodeDumpRequest(request));
  checksummed_ = false;
  while (!is_leaving_) {
    const Instant deadline = runtime.scheduler.Now() + kSilence;
    CO_TRY_ASSIGN(const Bytes payload, co_await connection->channel().Read(deadline));
    CO_TRY(OnPacket(payload));
  }
  co_return Status::Ok();
}

Status Consumer::OnPacket(Bytes payload) {
  TRY_ASSIGN(const std::optional<EventPacket> packet, ParseDumpPacket(payload, false));
  if (!packet) return Status::Protocol("a blocking dump ends with EOF");
  TRY_ASSIGN(const Event event, Event::Parse(packet->event, checksummed_));
  if (event.type() == EventType::kFormatDescription) {
    TRY_ASSIGN(const FormatDescription format, ParseFormatDescription(event));
    checksummed_ = format.checksummed;
  }
  if (!event.ChecksumMatches()) return Status::Protocol("an event fails its checksum");
  OnEvent(event);
  return Status::Ok();
}

void Consumer::OnRefusal(const Status& error) {
  const auto notable = std::ranges::find_if(
      kNotableRefusals, [&](std::string_view piece) { return Contains(error.message(), piece); });
  setup_.stage.trace.Note(notable == kNotableRefusals.end() ? "refusal" : *notable,
                          name_ + ": " + error.ToString());
  if (!setup_.node.has_diverged() && !MayBeRefused() && !IsOrphan()) {
    Fail("it is refused without cause: " + error.ToString());
  }
}

}  // namespace binrelay::test
