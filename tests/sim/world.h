#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "tests/sim/consumer.h"
#include "tests/sim/node.h"
#include "tests/sim/source.h"

namespace binrelay::test {

// Three sources, of which one is the primary; a relay, perhaps with another behind it; and their
// consumers. The seed decides their settings and all that befalls them.
//
// A run is a few episodes. In each, a storm of small faults surrounds one upheaval of the source.
// Then the faults end, and each relay must catch up, or stop for a true reason and catch up once an
// operator has dealt with that.
class World {
 public:
  static Outcome Run(std::uint64_t seed, bool verbose);

 private:
  using Step = std::function<void()>;

  World(std::uint64_t seed, bool verbose);
  void AddSources();
  void AddRelays();
  RelayOptions DrawRelayOptions(const std::string& name, const Address& source);
  void ChooseSteps();
  void Play();
  void Finish();

  bool RunUntil(const std::function<bool()>& done, Duration limit = std::chrono::minutes(3));
  void RunFor(Duration duration);
  void Storm(std::uint64_t steps);
  void Calm();
  void Commit();
  void RestartSource();
  void AddConsumer();
  Consumer::Setup SetupFor(const Node& node, std::uint32_t server_id);
  void DismissOrphans();
  Node& AnyNode() { return nodes_[random_.Below(nodes_.size())]; }
  History& present() const { return primary_->history(); }

  // In upheavals.cc.
  void Upheave(History backup);
  void SwitchGtidMode();
  void StepGtidModeTowards(GtidMode goal);
  void Reset();
  void Restore(History backup);
  void Rerun(const History& old, History& copy);
  void FailOver();
  void Settle(Node& node);
  bool HasCaughtUp(const Node& node) const;
  bool HasCauseToStop(const Node& node) const;
  bool LagsAcrossGtidSwitch(const Node& node) const;
  bool TryRescue(Node& node);
  void AcceptHistory(Node& node);

  Stage stage_;
  Random& random_;
  SimNetwork::Host consumer_host_;
  std::deque<Source> sources_;
  std::deque<Node> nodes_;  // Each follows the one before.
  std::list<std::unique_ptr<Consumer>> consumers_;
  std::vector<Step> steps_;  // A storm draws from these.

  Source* primary_ = nullptr;
  std::unique_ptr<Timer> source_starter_;
  bool has_failover_list_ = false;  // Otherwise the primary's address moves.
  bool switches_gtid_mode_ = false;
  bool gtids_were_always_on_ = true;
  bool writes_are_held_ = false;
  bool is_upheaved_ = false;
  std::uint64_t cut_one_in_ = 0;
  std::uint32_t last_consumer_id_ = 100;
};

}  // namespace binrelay::test
