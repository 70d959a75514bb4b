#include "tests/harness/cutting_proxy.h"

#include <array>
#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tests/harness/os/socket.h"

namespace binrelay::harness {
namespace {

// Its two pumps own it, so the sockets close when both have ended.
struct Link {
  Socket client;
  Socket server;

  void Cut() const {
    client.Shutdown();
    server.Shutdown();
  }
};

struct Fault {
  std::uint64_t offset = 0;  // Among all the bytes of its direction.
  bool cuts = false;
};

struct Flow {
  std::uint64_t forwarded = 0;
  std::optional<Fault> fault;
};

struct State {
  int target_port = 0;
  bool stalled = false;
  int connections = 0;
  int faults = 0;
  std::array<Flow, 2> flows;
  std::optional<std::uint64_t> quota;  // Of each connection, toward the server.
  std::vector<std::weak_ptr<Link>> links;

  Flow& flow(Direction direction) { return flows.at(static_cast<std::size_t>(direction)); }

  void Arm(Direction direction, std::uint64_t bytes, bool cuts) {
    flow(direction).fault = Fault{.offset = flow(direction).forwarded + bytes, .cuts = cuts};
  }

  // Counts `bytes` and applies any fault that falls in them. False if the link is to be cut.
  bool Pass(Direction direction, std::string& bytes) {
    auto& [forwarded, fault] = flow(direction);
    bool survives = true;
    if (fault && fault->offset < forwarded + bytes.size()) {
      const std::size_t at = fault->offset - forwarded;
      survives = !fault->cuts;
      bytes[at] = static_cast<char>(~bytes[at]);
      if (fault->cuts) bytes.resize(at);
      fault.reset();
      ++faults;
    }
    forwarded += bytes.size();
    return survives;
  }

  // The same for the quota of a connection that has sent `sent` bytes before these.
  bool PassQuota(std::uint64_t sent, std::string& bytes) {
    if (!quota || sent + bytes.size() <= *quota) return true;
    bytes.resize(sent < *quota ? *quota - sent : 0);
    ++faults;
    return false;
  }

  void CutAll() {
    for (const std::weak_ptr<Link>& weak : std::exchange(links, {})) {
      if (const std::shared_ptr<Link> link = weak.lock()) link->Cut();
    }
  }
};

}  // namespace

class CuttingProxy::Impl {
 public:
  explicit Impl(int target_port)
      : state_{.target_port = target_port},
        listener_(Socket::TryListen(port_.number()).value()),
        acceptor_([this] { Accept(); }) {}

  ~Impl() {
    listener_.Shutdown();
    acceptor_.join();
    With([](State& state) {
      state.stalled = false;
      state.CutAll();
    });
    pumps_.clear();
  }

  int port() const { return port_.number(); }

  template <class Action>
  std::invoke_result_t<Action, State&> With(const Action& action) {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();  // Waiters look only once the lock is free again.
    return action(state_);
  }

 private:
  void Accept() {
    while (std::optional<Socket> client = listener_.Accept()) {
      std::erase_if(pumps_, [](const std::future<void>& pump) {
        return pump.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      With([&](State& state) { Connect(state, std::move(*client)); });
    }
  }

  void Connect(State& state, Socket client) {
    ++state.connections;
    std::optional<Socket> server = Socket::TryConnect(state.target_port);
    if (!server) return;
    const auto link = std::make_shared<Link>(Link{std::move(client), std::move(*server)});
    state.links.push_back(link);
    for (const Direction direction : {Direction::kToServer, Direction::kToClient}) {
      pumps_.push_back(std::async(std::launch::async, [this, direction, owned = link]() mutable {
        Pump(*owned, direction);
        owned.reset();  // The future would keep it open.
      }));
    }
  }

  void Pump(const Link& link, Direction direction) {
    const Socket& from = direction == Direction::kToServer ? link.client : link.server;
    const Socket& to = direction == Direction::kToServer ? link.server : link.client;
    std::uint64_t sent = 0;
    for (bool open = true; open;) {
      std::string bytes = from.ReceiveSome(std::string::npos);
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return !state_.stalled; });
      open = !bytes.empty() && state_.Pass(direction, bytes);
      if (direction == Direction::kToServer) open = open && state_.PassQuota(sent, bytes);
      sent += bytes.size();
      lock.unlock();
      open = to.Send(bytes) && open;
    }
    link.Cut();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  State state_;
  Port port_;
  Socket listener_;
  std::vector<std::future<void>> pumps_;  // The acceptor's, until it has ended.
  std::thread acceptor_;
};

CuttingProxy::CuttingProxy(int target_port) : impl_(std::make_unique<Impl>(target_port)) {}

CuttingProxy::~CuttingProxy() = default;

int CuttingProxy::port() const { return impl_->port(); }

void CuttingProxy::CutAfter(Direction direction, std::uint64_t bytes) {
  impl_->With([&](State& state) { state.Arm(direction, bytes, /*cuts=*/true); });
}

void CuttingProxy::DamageAfter(Direction direction, std::uint64_t bytes) {
  impl_->With([&](State& state) { state.Arm(direction, bytes, /*cuts=*/false); });
}

void CuttingProxy::CutEachAfter(std::optional<std::uint64_t> bytes) {
  impl_->With([&](State& state) { state.quota = bytes; });
}

void CuttingProxy::CutAll() {
  impl_->With([](State& state) { state.CutAll(); });
}

void CuttingProxy::Stall() {
  impl_->With([](State& state) { state.stalled = true; });
}

void CuttingProxy::Resume() {
  impl_->With([](State& state) { state.stalled = false; });
}

void CuttingProxy::Retarget(int target_port) {
  impl_->With([&](State& state) { state.target_port = target_port; });
}

int CuttingProxy::connections() const {
  return impl_->With([](State& state) { return state.connections; });
}

int CuttingProxy::faults() const {
  return impl_->With([](State& state) { return state.faults; });
}

std::uint64_t CuttingProxy::forwarded(Direction direction) const {
  return impl_->With([&](State& state) { return state.flow(direction).forwarded; });
}

}  // namespace binrelay::harness
