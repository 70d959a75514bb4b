#include "tests/sim/applier/world.h"

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "apply/sync/supervisor.h"
#include "relaystore/store.h"
#include "tests/sim/applier/audit.h"
#include "tests/sim/applier/client.h"
#include "tests/sim/applier/sql.h"
#include "tests/support/memory_file_system.h"

namespace binrelay::test {
namespace {

constexpr Duration kWatchInterval = std::chrono::milliseconds(100);
constexpr Duration kLongestRun = std::chrono::hours(1);

std::unique_ptr<Copier> NoCopier(const Copier::Context& /*context*/) {
  return std::make_unique<Copier>();
}

// The real store, into which the source's binlog comes in bursts.
class FedStore {
 public:
  FedStore(SimClock& clock, const SourceLog& log, std::uint64_t seed)
      : log_(log),
        random_(seed),
        longest_pause_(random_.OneIn(4) ? 100'000 : 3'000'000),
        disk_(random_.Next()),
        scheduler_(clock, random_.Next()),
        store_(*Store::Open(folder_, {.frame_bytes = 2048}, scheduler_, Log())),
        timer_(scheduler_.NewTimer([this] { Burst(); })) {
    view_.Set(store_->view());
    const auto on_view = [this] {
      view_.Set(store_->view());
      changed_.Notify();
    };
    store_->Observe(on_view, [] {});
    timer_->Set(clock.Now());
  }

  Feed NewFeed() {
    const auto variable = [](std::string_view name) { return name == "hostname" ? "source" : ""; };
    return {std::make_shared<StoreReader>(folder_, std::size_t{1} << 20),
            view_,
            changed_,
            holds_,
            [] { return std::optional<Position>(); },
            variable};
  }

 private:
  void Burst() {
    bool has_more = true;
    for (auto left = random_.Between(1, 100); has_more && left > 0; --left) has_more = AppendNext();
    store_->Publish();
    if (has_more) timer_->Set(scheduler_.Now() + Duration(random_.Below(longest_pause_)));
  }

  bool AppendNext() {
    const BinlogOptions& server = log_.options();
    Status outcome;
    if (const auto event = TakeEvent(rest_, server.checksummed)) {
      outcome = store_->tail().Append(*event);
    } else if (next_file_ < log_.files().size()) {
      const GeneratedFile& file = log_.files()[next_file_++];
      const Origin origin{server.flavor, UuidOfServer(server.server_id), server.server_id};
      outcome = store_->tail().BeginFile({.origin = origin}, file.name, file.head);
      rest_ = Bytes(file.bytes).substr(store_->tail().next_offset().value);
    } else {
      return false;
    }
    BINRELAY_ASSERT(outcome.ok());
    return true;
  }

  const SourceLog& log_;
  Random random_;
  std::uint64_t longest_pause_;  // In microseconds.
  MemoryFileSystem disk_;
  StoreFolder folder_{disk_, "source"};
  SimScheduler scheduler_;
  Published<StoreView> view_;
  Notifier changed_;
  Holds holds_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Timer> timer_;
  std::size_t next_file_ = 0;
  Bytes rest_;
};

class ApplierWorld {
 public:
  ApplierWorld(std::uint64_t seed, bool verbose)
      : random_(seed),
        trace_(clock_, verbose),
        log_(verbose ? Log::ToStderr(Log::Level::kDebug) : Log()),
        source_(trace_, random_.Next()),
        store_(clock_, source_.log(), random_.Next()),
        audit_(trace_, source_),
        database_(random_.Next(), [this](bool is_ddl) { OnTargetChange(is_ddl); }),
        server_(clock_, trace_, database_, random_.Next(), [this] { Kill(); }),
        watch_(clock_.timers().NewTimer([this] { Watch(); })),
        deadline_(clock_.Now() + kLongestRun) {}

  Outcome Run() {
    RunPrelude();
    watch_->Set(clock_.Now());
    const bool stays_ordered = random_.OneIn(3);
    while (phase_ != Phase::kDone && !trace_.failed()) {
      RunApplier(stays_ordered || random_.OneIn(4) ? TargetOptions::Mode::kOrdered
                                                   : TargetOptions::Mode::kCausal);
      clock_.RunFor(Duration(random_.Below(100'000)));
    }
    return trace_.outcome();
  }

 private:
  enum class Phase : std::uint8_t { kPrelude, kFaults, kCalm, kDone };

  void RunPrelude() {
    ModelSession& session = database_.Open({});
    for (const std::string& sql : source_.prelude()) {
      if (!ExecuteSql(database_, session, sql).ok()) trace_.Fail("the target refuses " + sql);
    }
    database_.Close(session);
    database_.Sync();
    phase_ = Phase::kFaults;
  }

  // One process, until it is killed. Each has its own mode and number of workers.
  void RunApplier(TargetOptions::Mode mode) {
    const bool is_ordered = mode == TargetOptions::Mode::kOrdered;
    was_always_ordered_ = was_always_ordered_ && is_ordered;
    trace_.Note(is_ordered ? "ordered applier" : "causal applier");
    const ApplierOptions options{"shop", {.mode = mode, .workers = random_.Between(2, 4)}};
    Migration migration;
    Waiter waiter(NewModelLoop(clock_, server_, random_.Next()));
    Supervisor supervisor(options, store_.NewFeed(), migration, NoCopier, waiter, log_);
    process_ = {&waiter, &supervisor};
    supervisor.Run();
    process_.reset();
  }

  void Kill() {
    if (process_) process_->waiter->Cancel();
  }

  // Workers commit in any order, but never across DDL.
  void OnTargetChange(bool is_ddl) {
    if (phase_ != Phase::kPrelude && (is_ddl || was_always_ordered_))
      audit_.CheckIsOnCourse(database_.committed(), database_.crashes());
  }

  // The last word is that of a new process, which knows only what the target has kept.
  void Watch() {
    watch_->Set(clock_.Now() + kWatchInterval);
    if (!process_ || process_->waiter->cancelled()) return;
    const auto status = process_->supervisor->status();
    if (status->state == ApplierStatus::State::kStopped)
      trace_.Fail("the applier has stopped: " + status->error.ToString());
    if (clock_.Now() > deadline_)
      trace_.Fail("the applier does not catch up: " + status->error.ToString());
    if (trace_.failed()) return Kill();
    const bool is_at_end = status->state == ApplierStatus::State::kApplying && status->applied &&
                           status->applied->position == source_.log().end();
    if (!is_at_end || (phase_ == Phase::kCalm && server_.has_orphans())) return;
    if (phase_ == Phase::kCalm) audit_.CheckIsFinal(database_.committed());
    phase_ = phase_ == Phase::kCalm ? Phase::kDone : Phase::kCalm;
    server_.EndFaults();
    Kill();
  }

  struct Process {
    Waiter* waiter;
    const Supervisor* supervisor;
  };

  Random random_;
  SimClock clock_;
  Trace trace_;
  Log log_;
  ModelSource source_;
  FedStore store_;
  TargetAudit audit_;
  ModelDatabase database_;
  ModelServer server_;
  std::unique_ptr<Timer> watch_;
  Instant deadline_;
  Phase phase_ = Phase::kPrelude;
  bool was_always_ordered_ = true;
  std::optional<Process> process_;
};

}  // namespace

Outcome SimulateApplier(std::uint64_t seed, bool verbose) {
  return ApplierWorld(seed, verbose).Run();
}

}  // namespace binrelay::test
