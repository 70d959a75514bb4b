#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/transport.h"
#include "tests/sim/trace.h"

namespace binrelay::test {

// Byte streams between hosts, which arrive late and in any pieces, stall, and are cut at any byte.
// It must outlive its hosts and their transports.
class SimNetwork {
 public:
  // One machine, found under its name.
  class Host final : public Network {
   public:
    using Listener = std::function<void(std::unique_ptr<Transport>)>;

    Host(SimNetwork& network, const std::string& name);
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;

    const Address& address() const { return address_; }
    std::unique_ptr<Transport> Connect(const Address& address) override;
    // Without a listener, connections are refused.
    void Listen(Listener listener) { listener_ = std::move(listener); }
    // Its peers hear nothing more, not even that their connections are gone.
    void FallSilent();

   private:
    SimNetwork& network_;
    Address address_;
    Listener listener_;
  };

  SimNetwork(SimClock& clock, Trace& trace, std::uint64_t seed);

  // Gives a host another name, or moves that name to it.
  void Route(const std::string& name, Host& host) { hosts_[name] = &host; }

  // Dooms one connection to end some bytes from now, with or without notice to its two ends.
  void CutOne();
  void StallOne();
  // The odds that a new connection is doomed from the start. 0 means never.
  void set_cut_one_in(std::uint64_t odds) { cut_one_in_ = odds; }
  // Lifts every doom. What is dead stays dead.
  void Calm();

 private:
  class Wire;
  class Socket;

  Wire* PickOpenWire();

  SimClock& clock_;
  Trace& trace_;
  Random random_;
  std::uint64_t longest_delay_;  // In microseconds.
  std::uint64_t split_one_in_;
  std::uint64_t cut_one_in_ = 0;
  std::map<std::string, Host*> hosts_;
  std::vector<std::shared_ptr<Wire>> wires_;
};

}  // namespace binrelay::test
