// The cast of a run, and its storms. The rest of World is in upheavals.cc.

#include "tests/sim/world.h"

#include <algorithm>
#include <array>

namespace binrelay::test {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kMostConsumers = 3;

template <class T, class... More>
T OneOf(Random& random, T first, More... more) {
  return random.Pick(std::array{first, static_cast<T>(more)...});
}

}  // namespace

Outcome World::Run(std::uint64_t seed, bool verbose) {
  World world(seed, verbose);
  world.Play();
  return world.stage_.trace.outcome();
}

World::World(std::uint64_t seed, bool verbose)
    : stage_(seed, verbose),
      random_(stage_.random),
      consumer_host_(stage_.network, "consumers"),
      source_starter_(stage_.clock.timers().NewTimer([this] { primary_->Start(); })) {
  AddSources();
  AddRelays();
  ChooseSteps();
}

void World::AddSources() {
  Source::Settings settings{.binlog = BinlogOptions::Draw(random_)};
  settings.binlog.large_bytes = 2000;
  settings.may_ask_status = !random_.OneIn(4);
  settings.semi_sync = random_.OneIn(2);
  const auto on_acknowledged = [this](const History& history, std::size_t index) {
    nodes_.front().OnAcknowledged(history, index);
  };
  for (const char* name : {"db1", "db2", "db3"}) {
    sources_.emplace_back(stage_, name, settings, on_acknowledged);
    settings.read_only = true;
    ++settings.binlog.server_id;
  }
  primary_ = &sources_.front();
  stage_.network.Route("primary", primary_->host());
  stage_.trace.Note(primary_->is_mysql() ? "MySQL" : "MariaDB");
  gtids_were_always_on_ = settings.binlog.gtids;
  switches_gtid_mode_ = primary_->is_mysql() && (!settings.binlog.gtids || random_.OneIn(4));
  for (auto files = random_.Below(3); files > 0; --files) {
    Commit();
    primary_->Rotate();
  }
}

void World::AddRelays() {
  RelayOptions options = DrawRelayOptions("relay", {"primary"});
  has_failover_list_ = random_.OneIn(2);
  if (has_failover_list_) options.follow.failover = {{"db2"}, {"db3"}};
  options.follow.semi_sync = primary_->settings().semi_sync;
  if (primary_->settings().may_ask_status && random_.OneIn(6)) {
    options.follow.start.kind = StartPoint::Kind::kLatest;
  }
  nodes_.emplace_back(stage_, options);
  if (random_.OneIn(4)) nodes_.emplace_back(stage_, DrawRelayOptions("chained", options.listen));
}

// Limits are tiny, so that frames fill, the cache misses and the follower waits for the disk.
RelayOptions World::DrawRelayOptions(const std::string& name, const Address& source) {
  RelayOptions options{.name = name,
                       .source = {source, std::string(kUser), std::string(kPassword)},
                       .listen = {name}};
  if (!primary_->settings().semi_sync && random_.OneIn(16)) {
    options.source.compression = Compression::kZstd;
  }
  options.follow.silence_timeout = std::chrono::seconds(3);
  options.store.frame_bytes = OneOf<std::size_t>(random_, 300, 1500, 4000, 20'000);
  options.store.max_backlog_bytes =
      options.store.frame_bytes * OneOf<std::size_t>(random_, 1, 4, 64);
  options.store.sync_interval = milliseconds(OneOf(random_, 1, 100, 100));
  options.store.retry_interval = milliseconds(OneOf(random_, 20, 1000));
  options.cache_bytes = OneOf<std::size_t>(random_, 1, 8000, 1 << 20);
  // The saved identity is random, and must not reach the trace.
  options.server_id = 50 + static_cast<std::uint32_t>(nodes_.size());
  options.server_uuid = UuidOfServer(*options.server_id);
  return options;
}

// Each run leaves some kinds of fault out, since those would otherwise hide the rest.
void World::ChooseSteps() {
  const auto always = [this](std::size_t weight, const Step& step) {
    steps_.insert(steps_.end(), weight, step);
  };
  const auto perhaps = [&](std::size_t weight, const Step& step) {
    if (!random_.OneIn(3)) always(weight, step);
  };
  always(12, [this] { Commit(); });
  always(3, [this] { AddConsumer(); });
  perhaps(2, [this] { primary_->Rotate(); });
  perhaps(1, [this] { primary_->ToggleChecksums(); });
  perhaps(2, [this] { RestartSource(); });
  perhaps(5, [this] { stage_.network.CutOne(); });
  perhaps(1, [this] { stage_.network.StallOne(); });
  perhaps(2, [this] { AnyNode().Crash(); });
  perhaps(2, [this] { AnyNode().CrashAmidWrites(); });
  perhaps(1, [this] { AnyNode().ShutDown(); });
  perhaps(1, [this] { AnyNode().BreakDisk(); });
  perhaps(1, [this] { AnyNode().FillDisk(); });
  always(2, [this] { AnyNode().Calm(); });
  cut_one_in_ = OneOf<std::uint64_t>(random_, 0, 3, 8);
}

void World::Play() {
  for (auto episodes = random_.Between(1, 2); episodes > 0; --episodes) {
    Storm(random_.Below(10));
    History backup = present();
    Storm(random_.Below(10));
    Upheave(std::move(backup));
    Storm(random_.Below(10));
    for (Node& node : nodes_) Settle(node);
    is_upheaved_ = writes_are_held_ = false;
  }
  Finish();
}

void World::Finish() {
  Commit();
  for (Node& node : nodes_) Settle(node);
  for (const auto& consumer : consumers_) {
    if (!RunUntil([&] { return consumer->has_ended() || consumer->HasAllOf(present()); })) {
      stage_.trace.Fail(consumer->name() + " neither catches up nor is refused");
    }
    if (!consumer->has_ended()) stage_.trace.Note("consumer has everything", consumer->name());
  }
  if (stage_.trace.failed()) return;
  for (Node& node : nodes_) node.Verify();
  for (const Node& node : nodes_) {
    for (const Audit::Holding& holding : node.audit().holdings()) {
      if (holding.epoch.start == Epoch::Start::kFirst) continue;
      const bool is_gap = holding.epoch.start == Epoch::Start::kGap;
      stage_.trace.Note(node.options().name + (is_gap ? " has a gap" : " has failed over"));
    }
  }
}

// True also once a check has failed, which ends the run.
bool World::RunUntil(const std::function<bool()>& done, Duration limit) {
  const auto watch = [&] {
    for (Node& node : nodes_) {
      if (!stage_.trace.failed()) node.Watch();
    }
    const Link* link = nodes_.front().link();
    if (!is_upheaved_ && link != nullptr && link->error.code() == Status::Code::kDiverged) {
      stage_.trace.Fail("the relay stops without cause: " + link->error.ToString());
    }
    return stage_.trace.failed() || done();
  };
  return stage_.clock.RunUntil(watch, limit);
}

void World::RunFor(Duration duration) {
  RunUntil([] { return false; }, duration);
}

void World::Storm(std::uint64_t steps) {
  stage_.network.set_cut_one_in(cut_one_in_);
  for (; steps > 0 && !stage_.trace.failed(); --steps) {
    random_.Pick(steps_)();
    RunFor(Duration(random_.Below(OneOf<std::uint64_t>(random_, 500, 5'000, 50'000, 300'000))));
  }
}

void World::Calm() {
  stage_.network.Calm();
  for (Node& node : nodes_) node.Calm();
}

void World::Commit() {
  if (!writes_are_held_) primary_->Commit(random_.Between(1, 4));
}

void World::RestartSource() {
  if (random_.OneIn(2)) {
    primary_->ShutDown();
  } else {
    primary_->Crash();
  }
  source_starter_->Set(stage_.clock.Now() + milliseconds(random_.Below(100)));
}

// It starts anywhere in what the relay holds; by GTID also before or a little beyond that.
void World::AddConsumer() {
  consumers_.remove_if([](const auto& consumer) { return consumer->has_ended(); });
  const Node& node = AnyNode();
  if (consumers_.size() == kMostConsumers || node.audit().holdings().empty()) return;
  const Audit::Holding& holding = random_.Pick(node.audit().holdings());
  const History& history = *holding.history;
  const Consumer::Setup setup = SetupFor(node, ++last_consumer_id_);
  if (random_.OneIn(2)) {
    // GTIDs from before a gap's end may be those of the older history too.
    const std::size_t least = node.audit().has_gap() ? holding.first : 0;
    // While its upstream may be on another history, what lies ahead of a chained relay is open.
    const std::size_t most =
        is_upheaved_ && &node != &nodes_.front() ? holding.count : history.size();
    const std::size_t count = random_.Between(least, std::min(most, holding.count + 2));
    const std::size_t reach = random_.OneIn(3) ? std::min(most, count + 6) : 0;
    if (count > holding.count) stage_.trace.Note("consumer ahead of the relay");
    consumers_.push_back(Consumer::ByGtids(setup, history, count, reach));
    return;
  }
  const FileCopy& stored = random_.Pick(holding.trail);
  const GeneratedFile& file = history.files()[*history.FileNamed(stored.name)];
  const std::uint64_t reach = random_.Between(kFirstEventPos.value + 1, stored.bytes.size());
  FilePos offset = kFirstEventPos;
  for (const Event& event : file.Events()) {
    if (offset.value < reach) offset += event.size();
  }
  consumers_.push_back(Consumer::ByPosition(setup, file, offset));
}

Consumer::Setup World::SetupFor(const Node& node, std::uint32_t server_id) {
  return {stage_,
          consumer_host_,
          node,
          primary_->settings().binlog.flavor,
          server_id,
          [this]() -> const History& { return present(); },
          [this] { return gtids_were_always_on_; }};
}

void World::DismissOrphans() {
  consumers_.remove_if([](const auto& consumer) { return consumer->IsOrphan(); });
}

}  // namespace binrelay::test
