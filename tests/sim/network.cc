#include "tests/sim/network.h"

#include <algorithm>
#include <array>

namespace binrelay::test {
namespace {

enum Side : std::size_t { kClient, kServer };

Side Other(Side side) { return side == kClient ? kServer : kClient; }

}  // namespace

// One connection.
class SimNetwork::Wire {
 public:
  // One end, and the bytes on their way to it.
  struct End {
    const Host* host = nullptr;
    Signal* watcher = nullptr;
    bool closed = false;
    Status failure;
    std::string in_flight;
    std::string arrived;
    std::optional<std::size_t> bytes_until_cut;
    std::unique_ptr<Timer> delivery;
    bool delivery_is_due = false;
  };

  Wire(SimNetwork& network, const Host* client, const Host* server)
      : network_(network),
        random_(network.random_),
        weight_(random_.Pick(std::array<std::size_t, 3>{1, 128, 2048})) {
    for (const Side side : {kClient, kServer}) {
      ends_[side].host = side == kClient ? client : server;
      ends_[side].delivery = network.clock_.timers().NewTimer([this, side] { Deliver(side); });
    }
  }

  End& end(Side side) { return ends_[side]; }
  bool is_open() const { return !dead_ && !ends_[kClient].closed && !ends_[kServer].closed; }
  bool is_forgotten() const { return ends_[kClient].closed && ends_[kServer].closed; }
  bool Touches(const Host* host) const { return ends_[0].host == host || ends_[1].host == host; }

  // Bytes count many times over, so that small binlogs meet back-pressure too.
  std::size_t Unsent(Side from) const { return ends_[Other(from)].in_flight.size() * weight_; }

  void Send(Side from, Bytes bytes) {
    if (dead_) return;
    ends_[Other(from)].in_flight += bytes;
    Schedule(Other(from));
  }

  // Some of what is unsent had already left.
  void Close(Side side) {
    ends_[side].closed = true;
    ends_[side].watcher = nullptr;
    std::string& unsent = ends_[Other(side)].in_flight;
    unsent.resize(random_.Between(0, unsent.size()));
    Schedule(Other(side));
  }

  void Doom() {
    const std::uint64_t reach = random_.Pick(std::array<std::uint64_t, 3>{100, 1500, 6000});
    const std::uint64_t bytes = random_.Below(reach);
    if (random_.OneIn(6)) {
      ends_[kServer].bytes_until_cut = bytes / 8;
    } else {
      ends_[kClient].bytes_until_cut = bytes;
    }
  }

  void Spare() { ends_[kClient].bytes_until_cut = ends_[kServer].bytes_until_cut = std::nullopt; }
  void Stall(Duration duration) { stalled_until_ = network_.clock_.Now() + duration; }

  void Die() {
    dead_ = true;
    for (End& end : ends_) end.in_flight.clear();
  }

 private:
  void Schedule(Side to) {
    End& end = ends_[to];
    if (std::exchange(end.delivery_is_due, true)) return;
    const Duration delay(random_.Between(0, network_.longest_delay_));
    end.delivery->Set(std::max(network_.clock_.Now(), stalled_until_) + delay);
  }

  void Deliver(Side to) {
    End& end = ends_[to];
    end.delivery_is_due = false;
    if (dead_) return;
    std::size_t count = end.in_flight.size();
    if (count > 0 && random_.OneIn(network_.split_one_in_)) count = random_.Between(1, count);
    if (end.bytes_until_cut) {
      count = std::min(count, *end.bytes_until_cut);
      *end.bytes_until_cut -= count;
    }
    network_.trace_.Mix(count);
    end.arrived.append(end.in_flight, 0, count);
    end.in_flight.erase(0, count);
    if (end.bytes_until_cut == 0) {
      Cut();
    } else if (!end.in_flight.empty()) {
      Schedule(to);
    } else if (ends_[Other(to)].closed) {
      end.failure = Status::Io("the connection was closed");
    }
    for (const End& either : ends_) {
      if (either.watcher != nullptr) either.watcher->Notify();
    }
  }

  void Cut() {
    Die();
    const bool is_silent = random_.OneIn(8);
    network_.trace_.Note(is_silent ? "silent cut" : "cut", ends_[kClient].host->address().host);
    if (is_silent) return;
    ends_[kClient].failure = Status::Io("the connection was reset");
    if (random_.OneIn(2)) ends_[kServer].failure = ends_[kClient].failure;
  }

  SimNetwork& network_;
  Random& random_;
  std::size_t weight_;
  std::array<End, 2> ends_;
  Instant stalled_until_;
  bool dead_ = false;
};

class SimNetwork::Socket final : public Transport {
 public:
  Socket(Wire& wire, Side side) : wire_(wire), side_(side) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() override { wire_.Close(side_); }

  void Watch(Signal& signal) override { wire_.end(side_).watcher = &signal; }
  void Receive(std::string& bytes) override {
    bytes.clear();
    bytes.swap(wire_.end(side_).arrived);
  }
  void Send(Output& output) override {
    for (const Bytes slice : output.Slices()) wire_.Send(side_, slice);
    output.Clear();
  }
  std::size_t unsent() const override { return wire_.Unsent(side_); }
  const Status& failure() const override { return wire_.end(side_).failure; }

 private:
  Wire& wire_;
  Side side_;
};

SimNetwork::Host::Host(SimNetwork& network, const std::string& name)
    : network_(network), address_{name, 3306} {
  network.Route(name, *this);
}

std::unique_ptr<Transport> SimNetwork::Host::Connect(const Address& address) {
  std::erase_if(network_.wires_, [](const auto& wire) { return wire->is_forgotten(); });
  const Host* server = network_.hosts_.at(address.host);
  Wire& wire = *network_.wires_.emplace_back(std::make_shared<Wire>(network_, this, server));
  if (network_.random_.OneIn(network_.cut_one_in_)) wire.Doom();
  auto accepted = std::make_unique<Socket>(wire, kServer);
  if (server->listener_) server->listener_(std::move(accepted));
  return std::make_unique<Socket>(wire, kClient);
}

void SimNetwork::Host::FallSilent() {
  for (const auto& wire : network_.wires_) {
    if (wire->Touches(this)) wire->Die();
  }
}

SimNetwork::SimNetwork(SimClock& clock, Trace& trace, std::uint64_t seed)
    : clock_(clock),
      trace_(trace),
      random_(seed),
      longest_delay_(random_.Pick(std::array<std::uint64_t, 3>{50, 500, 5000})),
      split_one_in_(random_.Pick(std::array<std::uint64_t, 3>{2, 4, 16})) {}

void SimNetwork::CutOne() {
  if (Wire* wire = PickOpenWire()) wire->Doom();
}

void SimNetwork::StallOne() {
  Wire* wire = PickOpenWire();
  if (wire == nullptr) return;
  trace_.Note("stall");
  wire->Stall(std::chrono::milliseconds(random_.Below(random_.OneIn(4) ? 4000 : 200)));
}

void SimNetwork::Calm() {
  cut_one_in_ = 0;
  for (const auto& wire : wires_) wire->Spare();
}

SimNetwork::Wire* SimNetwork::PickOpenWire() {
  std::vector<Wire*> open;
  for (const auto& wire : wires_) {
    if (wire->is_open()) open.push_back(wire.get());
  }
  return open.empty() ? nullptr : random_.Pick(open);
}

}  // namespace binrelay::test
