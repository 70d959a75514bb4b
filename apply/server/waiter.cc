#include "apply/server/waiter.h"

#include "apply/server/network_session.h"
#include "base/crypto.h"
#include "net/loop.h"

namespace binrelay {
namespace {

class NetworkLoop final : public WaitLoop {
 public:
  Instant Now() override { return loop_.Now(); }
  WallTime WallNow() override { return loop_.WallNow(); }
  std::unique_ptr<Timer> NewTimer(std::function<void()> on_expiry) override {
    return loop_.NewTimer(std::move(on_expiry));
  }
  void Offload(std::function<void()> work, std::function<void()> done) override {
    loop_.Offload(std::move(work), std::move(done));
  }
  void Post(std::function<void()> call) override { loop_.Post(std::move(call)); }

  Runtime runtime() override { return loop_.runtime(); }
  void RunWhile(const std::function<bool()>& condition) override { loop_.RunWhile(condition); }
  Result<std::unique_ptr<ServerSession>> Connect(Waiter& waiter,
                                                 const Endpoint& endpoint) override {
    return OpenNetworkSession(waiter, endpoint);
  }
  std::uint64_t DrawRandom() override { return ByteReader(RandomBytes(8)).U64(); }

 private:
  Loop loop_{0};
};

}  // namespace

Waiter::Waiter() : Waiter(std::make_unique<NetworkLoop>()) {}

Status Waiter::Until(const std::function<bool()>& done, Instant deadline) {
  bool expired = false;
  const std::unique_ptr<Timer> alarm = loop_->NewTimer([&expired] { expired = true; });
  alarm->Set(deadline);
  loop_->RunWhile([&] { return !cancelled_ && !expired && !done(); });
  return cancelled_ ? Status::Io("binrelay is stopping") : Status::Ok();
}

Status Waiter::Poll() {
  return Until([] { return false; }, Instant::min());
}

void Waiter::Cancel() {
  cancelled_ = true;
  loop_->Post([] {});
}

}  // namespace binrelay
