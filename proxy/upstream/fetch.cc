#include "proxy/upstream/fetch.h"

#include <fmt/core.h>

#include <algorithm>

#include "proxy/reasons.h"

namespace binrelay {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{512} << 10;
constexpr Duration kLongestPeerSilence = std::chrono::seconds(5);

Duration HeartbeatPeriod(const FollowOptions& options) {
  return std::min<Duration>(std::chrono::seconds(1), options.silence_timeout / 3);
}

GtidSet HeldGtids(const Store& store) {
  const auto view = store.view();
  return view->empty() ? GtidSet() : view->End().gtids;
}

}  // namespace

Fetch::Fetch(const FollowContext& context, LinkReporter& reporter, Member& member, const Plan& plan,
             Mode mode, bool doubtful)
    : context_(context),
      reporter_(reporter),
      member_(member),
      plan_(plan),
      mode_(mode),
      doubtful_(doubtful),
      stream_(mode == Mode::kSemiSync),
      intake_(plan, context.store.tail(), HeldGtids(context.store)),
      seen_end_(context.store.tail().empty() ? Place() : context.store.tail().end()) {}

Task<Status> Fetch::Run() {
  // Nothing can be served without a profile, and the source may be gone by the next start.
  if (context_.store.tail().empty()) {
    CO_TRY(co_await context_.profiles.SetDurably(member_.facts().profile));
  }
  DumpOptions options;
  options.from = plan_.from;
  options.epoch_token = plan_.upstream_token;
  // At a peer the relay is no replica, and the dump ends rather than waits.
  if (mode_ != Mode::kFromPeer) options.identity = context_.info.identity;
  options.report_as = context_.info.listen;
  options.heartbeat = HeartbeatPeriod(context_.options);
  options.semi_sync = mode_ == Mode::kSemiSync;
  // Under semi-sync, the request acknowledges all that is stored of its file.
  BINRELAY_ASSERT(!options.semi_sync || !plan_.overlap ||
                  context_.store.view()->EndPlace() <= context_.store.durable());
  CO_TRY_ASSIGN(connection_, co_await member_.StartDump(options));
  const Status outcome = co_await Receive();
  monitor_.reset();
  co_return intake_.Explain(outcome);
}

Task<Status> Fetch::Receive() {
  Scheduler& scheduler = context_.runtime.scheduler;
  Channel& channel = connection_->channel();
  Store& store = context_.store;
  Instant last_heard = scheduler.Now();
  while (true) {
    CO_TRY(interruption_);
    CO_TRY(store.failure());
    if (store.IsCongested()) {
      co_await channel.signal().Wait();
      last_heard = scheduler.Now();
      continue;
    }
    const std::uint64_t received = channel.received_bytes();
    const Result<bool> more = TakeBatch();
    context_.meters.received_bytes += channel.received_bytes() - received;
    if (IsDone()) co_return Status::Ok();
    AfterBatch();
    CO_TRY(more.status());
    if (*more || channel.received_bytes() != received) last_heard = scheduler.Now();
    const Instant deadline = last_heard + SilenceTimeout();
    if (scheduler.Now() >= deadline) {
      co_return Status(kSourceSilent, fmt::format("it has sent nothing for {:g} seconds",
                                                  Seconds(SilenceTimeout())));
    }
    co_await channel.signal().Wait(*more ? Instant::min() : deadline);
  }
}

bool Fetch::IsDone() const {
  if (mode_ != Mode::kFromPeer) return mode_ == Mode::kProveOnly && proven();
  const Tail& tail = context_.store.tail();
  return proven() && tail.live().name == plan_.until->file &&
         tail.end().offset >= plan_.until->offset;
}

Duration Fetch::SilenceTimeout() const {
  const Duration timeout = context_.options.silence_timeout;
  return mode_ == Mode::kFromPeer ? std::min(timeout, kLongestPeerSilence) : timeout;
}

Result<bool> Fetch::TakeBatch() {
  for (std::size_t bytes = 0; bytes < kBatchBytes;) {
    TRY_ASSIGN(const std::optional<Bytes> payload, connection_->channel().TryRead());
    if (!payload) return false;
    TRY(OnPacket(*payload));
    if (IsDone()) break;
    bytes += payload->size();
  }
  return true;
}

Status Fetch::OnPacket(Bytes payload) {
  TRY_ASSIGN(const DumpStream::Item item, stream_.OnPacket(payload));
  TRY(intake_.OnItem(item, stream_.position()));
  saw_heartbeat_ = item.kind == DumpStream::Item::Kind::kHeartbeat;
  // A commit inside the overlap may be waiting too, before the proof is complete.
  if (item.wants_ack && item.kind == DumpStream::Item::Kind::kEvent &&
      (proven() || plan_.overlap)) {
    const Place end{context_.store.tail().live().id, stream_.position().offset};
    waiting_.push_back({end, stream_.position(), context_.runtime.scheduler.Now()});
  }
  return Status::Ok();
}

void Fetch::AfterBatch() {
  if (!proven()) return;
  Store& store = context_.store;
  if (mode_ == Mode::kFromPeer) return store.Publish();
  const Place before = std::exchange(seen_end_, store.tail().end());
  const bool is_idle = std::exchange(saw_heartbeat_, false);
  made_progress_ = made_progress_ || is_idle || seen_end_ != before;
  if (!monitor_) {
    const auto interrupt = [this](Status why) {
      interruption_ = std::move(why);
      connection_->channel().signal().Notify();
    };
    monitor_.emplace(context_, reporter_, member_.endpoint(), member_.facts(), plan_.upstream_token,
                     interrupt);
  } else if (seen_end_.segment != before.segment) {
    monitor_->LookSoon();  // A change of gtid_mode or binlog_checksum starts a new file.
  }
  store.Publish();
  if (!waiting_.empty()) store.RequestSync();
  Acknowledge();
  monitor_->OnProgress();

  if (reporter_.link().state != Link::State::kFollowing) {
    if (doubtful_ && !made_progress_) return;
    reporter_.Following(member_.endpoint().address, store.view()->End().position);
  }
  ReportLag(is_idle, seen_end_ != before);
}

void Fetch::ReportLag(bool is_idle, bool has_grown) {
  Scheduler& scheduler = context_.runtime.scheduler;
  const std::optional<WallTime> commit = context_.store.tail().last_commit();
  const WallTime now = scheduler.WallNow();
  if (is_idle) {
    reporter_.SetLag(Duration(0), now);
    // For an account that may not ask, this is the only sign of where the source is.
    if (member_.facts().position) return;
    Coordinates end = context_.store.view()->End();
    reporter_.SetSourceStatus({scheduler.Now() - HeartbeatPeriod(context_.options),
                               std::move(end.position), std::move(end.gtids)});
  } else if (has_grown && commit) {
    reporter_.SetLag(std::max(Duration(0), now - *commit), now);
  } else if (!reporter_.link().lag &&
             member_.facts().position == context_.store.view()->End().position) {
    reporter_.SetLag(Duration(0), now);
  }
}

void Fetch::OnCommit() {
  if (connection_ == nullptr) return;
  Acknowledge();
  connection_->channel().signal().Notify();
}

// One acknowledgement covers all commits before it.
void Fetch::Acknowledge() {
  if (!proven()) return;
  const Place durable = context_.store.durable();
  std::optional<Position> safe;
  for (; !waiting_.empty() && waiting_.front().place <= durable; waiting_.pop_front()) {
    safe = std::move(waiting_.front().position);
    context_.meters.acknowledgements.Add(context_.runtime.scheduler.Now() -
                                         waiting_.front().arrived);
  }
  if (safe) connection_->Send(EncodeSemiSyncAck(*safe));
}

}  // namespace binrelay
