#include "bench/suite/delaying_proxy.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "bench/suite/meters.h"

namespace binrelay::bench {

class DelayingProxy::Link {
 public:
  Link(harness::Socket client, int target_port, std::chrono::microseconds delay)
      : client_(std::move(client)),
        server_(harness::Socket::Connect(target_port)),
        collector_([this, delay] { Collect(delay); }),
        deliverer_([this] { Deliver(); }),
        answerer_([this] { Answer(); }) {}

 private:
  static constexpr std::size_t kReadBytes = std::size_t{64} << 10;

  struct Piece {
    Clock::time_point due;
    std::string bytes;  // Empty at the end.
  };

  void Collect(std::chrono::microseconds delay) {
    for (bool is_open = true; is_open;) {
      std::string bytes = client_.ReceiveSome(kReadBytes);
      is_open = !bytes.empty();
      const std::lock_guard lock(mutex_);
      pieces_.push_back({Clock::now() + delay, std::move(bytes)});
      arrived_.notify_one();
    }
  }

  void Deliver() {
    while (true) {
      std::unique_lock lock(mutex_);
      arrived_.wait(lock, [this] { return !pieces_.empty(); });
      const Piece piece = std::move(pieces_.front());
      pieces_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(piece.due);
      if (piece.bytes.empty() || !server_.Send(piece.bytes)) return server_.Shutdown();
    }
  }

  void Answer() const {
    std::string bytes;
    while (!(bytes = server_.ReceiveSome(kReadBytes)).empty() && client_.Send(bytes)) {
    }
    client_.Shutdown();
  }

  harness::Socket client_;
  harness::Socket server_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Piece> pieces_;
  std::jthread collector_;
  std::jthread deliverer_;
  std::jthread answerer_;
};

DelayingProxy::DelayingProxy(int target_port, std::chrono::microseconds delay)
    : listener_(harness::Socket::TryListen(port()).value()), acceptor_([this, target_port, delay] {
        while (auto client = listener_.Accept())
          links_.emplace_back(*std::move(client), target_port, delay);
      }) {}

DelayingProxy::~DelayingProxy() {
  listener_.Shutdown();
  acceptor_.join();
}

}  // namespace binrelay::bench
