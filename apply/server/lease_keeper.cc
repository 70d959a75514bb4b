#include "apply/server/lease_keeper.h"

#include <chrono>
#include <memory>
#include <tuple>
#include <utility>

#include "apply/server/pinned_session.h"

namespace binrelay {
namespace {

// How long a server that does not answer can hold up the holder's end.
constexpr Duration kTimeToGiveLeaseBack = std::chrono::milliseconds(500);

}  // namespace

LeaseKeeper::LeaseKeeper(Endpoint endpoint, LeaseTerms terms)
    : endpoint_(std::move(endpoint)), terms_(std::move(terms)), thread_([this] { Run(); }) {}

LeaseKeeper::~LeaseKeeper() {
  is_ending_ = true;
  waiter_.loop().Post([] {});
  thread_.join();
}

void LeaseKeeper::Run() {
  WaitLoop& loop = waiter_.loop();
  // It wakes while the thread waits for the server, too.
  bool is_overdue = false;
  std::unique_ptr<Timer> watch;
  watch = loop.NewTimer([&] {
    if (is_ending_ && std::exchange(is_overdue, true)) waiter_.Cancel();
    watch->Set(loop.Now() + kTimeToGiveLeaseBack);
  });
  watch->Set(loop.Now() + kTimeToGiveLeaseBack);

  std::unique_ptr<ServerSession> session;
  while (!is_ending_) {
    const Instant next = loop.Now() + terms_.interval;
    if (session == nullptr) {
      Result<PinnedSession> opened = PinnedSession::Open(waiter_, endpoint_);
      if (opened.ok()) session = std::move(opened->session);
    }
    if (session != nullptr && !session->Query(terms_.renewal, 2 * terms_.interval).ok()) {
      session.reset();
    }
    std::ignore = waiter_.Until([this] { return is_ending_.load(); }, next);
  }
  if (session != nullptr) std::ignore = session->Execute(terms_.release);
}

}  // namespace binrelay
