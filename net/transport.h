#pragma once

// What a state machine is given in place of sockets. Each object belongs to one loop.

#include <memory>
#include <string>

#include "base/scheduler.h"
#include "base/status.h"
#include "net/address.h"
#include "net/output.h"

namespace binrelay {

// One byte stream. Destroying it closes it, and discards what is unsent.
class Transport {
 public:
  virtual ~Transport() = default;

  // `signal` is notified when bytes arrive, unsent() falls, or the stream fails.
  virtual void Watch(Signal& signal) = 0;
  // Replaces `bytes` with what has arrived since the last call. The transport stops reading while
  // much is waiting here, so a peer cannot fill memory.
  virtual void Receive(std::string& bytes) = 0;
  // Takes everything and leaves `output` empty. The caller bounds unsent().
  virtual void Send(Output& output) = 0;
  virtual std::size_t unsent() const = 0;
  // Not OK once the stream has ended. What arrived before that can still be received.
  virtual const Status& failure() const = 0;
  // Gives up the present connection for one to the host's next address. False if there is none.
  virtual bool TryNextAddress() { return false; }
};

class Network {
 public:
  virtual ~Network() = default;
  // Returns at once. If no connection can be made, the transport fails. The peer must speak first.
  virtual std::unique_ptr<Transport> Connect(const Address& address) = 0;
};

// All that a state machine on one loop needs of the world.
struct Runtime {
  Scheduler& scheduler;
  Network& network;
};

}  // namespace binrelay
