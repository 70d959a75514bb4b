#include "tests/sim/node.h"

#include <array>
#include <limits>

#include "base/text.h"
#include "proxy/upstream/acceptance.h"
#include "relaystore/format/record.h"
#include "relaystore/verify.h"

namespace binrelay::test {
namespace {

using std::chrono::milliseconds;

// Pieces of the follower's errors, each of which stands for a path of its own.
constexpr std::array kNotableErrors = {"cannot store binlogs",
                                       "needs a permissive gtid_mode",
                                       "is not the same file as the stored one",
                                       "differs from the stored one",
                                       "ends before position",
                                       "the file was purged",
                                       "its binlog has gone back",
                                       "it lacks the transactions",
                                       "it replicates from this relay",
                                       "cannot send what follows",
                                       "has taken over",
                                       "told to accept a new history",
                                       "it has sent nothing"};

std::string_view Summarise(const Link& link) {
  for (const std::string_view piece : kNotableErrors) {
    if (Contains(link.error.message(), piece)) return piece;
  }
  if (link.state == Link::State::kFollowing) return "following";
  return link.state == Link::State::kStopped ? "stopped" : "connecting";
}

}  // namespace

Node::Node(Stage& stage, const RelayOptions& options)
    : stage_(stage),
      options_(options),
      host_(stage.network, options.listen.host),
      disk_(stage.random.Next()),
      folder_(disk_, "data"),
      disk_delay_(stage.random.Pick(std::array{100, 2'000, 20'000})),
      audit_(stage, options.name, folder_),
      boot_timer_(stage.clock.timers().NewTimer([this] { Boot(); })) {
  Boot();
}

void Node::Watch() {
  if (!process_) return;
  if (disk_.halted()) {
    stage_.trace.Note("crash amid writes", options_.name);
    return Crash();
  }
  Mirror& mirror = process_->relay->mirror();
  if (auto view = mirror.view.Get(); view != view_) {
    view_ = std::move(view);
    audit_.OnView(*view_);
  }
  if (auto link = mirror.link.Get(); link != link_) OnLink(std::move(link));
  if (process_->closing && process_->closing->done()) {
    if (process_->closing->TakeResult().ok()) audit_.OnCleanShutdown();
    Crash();
  }
}

void Node::OnAcknowledged(const History& history, std::size_t index) {
  audit_.OnAcknowledged(history, index);
}

void Node::OnLink(std::shared_ptr<const Link> link) {
  if (link_ == nullptr || link->error.message() != link_->error.message()) {
    stage_.trace.Note(Summarise(*link), options_.name + ": " + link->error.ToString());
  }
  const Status::Code code = link->error.code();
  has_diverged_ |= code == Status::Code::kDiverged;
  if (code == Status::Code::kCorrupt || code == Status::Code::kProtocol) {
    stage_.trace.Fail(options_.name + " sees damage: " + link->error.ToString());
  }
  link_ = std::move(link);
}

void Node::Crash() {
  Random& random = stage_.random;
  const bool loses_power = random.OneIn(2);
  stage_.trace.Note(loses_power ? "power loss" : "kill", options_.name);
  if (loses_power && random.OneIn(4)) host_.FallSilent();
  host_.Listen(nullptr);
  process_.reset();
  link_ = nullptr;
  if (loses_power) {
    disk_.LosePower();
  } else {
    disk_.Restart();
  }
  if (random.OneIn(8)) LoseAnIndex();
  if (disk_is_faulty_ && random.OneIn(8)) disk_.HaltAfter(random.Below(12));  // In recovery.
  boot_timer_->Set(stage_.clock.Now() + milliseconds(random.Below(random.OneIn(4) ? 500 : 5)));
}

void Node::CrashAmidWrites() {
  disk_is_faulty_ = true;
  disk_.HaltAfter(stage_.random.Below(24));
}

void Node::ShutDown() {
  if (!process_ || process_->closing) return;
  stage_.trace.Note("shutdown", options_.name);
  process_->closing.emplace(process_->relay->Close()).Start();
}

void Node::BreakDisk() {
  stage_.trace.Note("failing disk", options_.name);
  disk_is_faulty_ = true;
  const std::uint64_t write_one_in = stage_.random.OneIn(2) ? 16 : 0;
  disk_.set_faults({write_one_in, stage_.random.Between(2, 8)});
}

void Node::FillDisk() {
  stage_.trace.Note("full disk", options_.name);
  disk_is_faulty_ = true;
  disk_.set_faults({.capacity_bytes = disk_.used_bytes() + stage_.random.Below(2000)});
}

void Node::Calm() {
  if (disk_.halted()) Crash();
  disk_is_faulty_ = false;
  disk_.set_faults({});
  disk_.HaltAfter(std::numeric_limits<std::uint64_t>::max());
}

void Node::AcceptHistory(const StartPoint& start) {
  stage_.trace.Note("accept-history", options_.name + " " + start.ToString());
  audit_.OnAcceptance();
  const Status saved = Acceptance{view_->EndPlace(), start}.Save(folder_);
  if (!saved.ok()) stage_.trace.Fail(saved.ToString());
}

void Node::Verify() {
  Crash();
  Boot();
  const Result<Verification> verified = VerifyStore(folder_);
  if (!verified.ok()) return stage_.trace.Fail("cannot verify: " + verified.status().ToString());
  for (const Status& fault : verified->faults) stage_.trace.Fail("verify: " + fault.ToString());
}

void Node::Boot() {
  Process& process = process_.emplace(stage_.clock, stage_.random.Next(), disk_delay_);
  const Runtime runtime{process.scheduler, host_};
  Result<std::unique_ptr<Relay>> relay = Relay::Open(options_, folder_, runtime, Log());
  const Status opened = relay.status();
  if (relay.ok()) process.relay = *std::move(relay);
  if (process.relay == nullptr || disk_.halted()) {
    stage_.trace.Note("failed boot", options_.name + ": " + opened.ToString());
    if (!disk_is_faulty_ || IsLoss(opened)) {
      stage_.trace.Fail("the store does not open: " + opened.ToString());
    }
    Crash();
    return boot_timer_->Set(stage_.clock.Now() + milliseconds(100));
  }
  view_ = process.relay->mirror().view.Get();
  stage_.trace.Note("boot", view_->empty() ? "empty" : view_->End().position.ToString());
  audit_.OnBoot(*view_);
  audit_.OnView(*view_);
  const Account account{std::string(kUser), Verifier::FromPassword(kPassword)};
  AccessPolicy policy{std::make_shared<Accounts>(std::vector{account}),
                      std::make_shared<ConnectionLimiter>(Limits())};
  Server& server = process.server.emplace(runtime, process.relay->parts(), policy, Log());
  host_.Listen([&server](std::unique_ptr<Transport> transport) {
    server.Accept(std::move(transport), {"client", 1});
  });
}

void Node::LoseAnIndex() {
  if (view_ == nullptr || view_->older->empty()) return;
  stage_.trace.Note("lost index", options_.name);
  disk_.Erase(folder_.IndexPath(stage_.random.Pick(*view_->older)->id()));
}

}  // namespace binrelay::test
