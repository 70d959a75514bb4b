#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "tests/harness/mysql/endpoint.h"

namespace binrelay::harness {

enum class Direction { kToServer, kToClient };

// Forwards TCP connections to another port on 127.0.0.1, and breaks them on request. Any thread
// may call it.
class CuttingProxy {
 public:
  explicit CuttingProxy(int target_port);
  ~CuttingProxy();

  int port() const;
  Endpoint endpoint() const { return {.port = port()}; }

  // Lets `bytes` more pass in `direction`, counted over all connections, and then cuts the one
  // that has the next byte. It acts once, and replaces a fault still pending in that direction.
  void CutAfter(Direction direction, std::uint64_t bytes);
  // Likewise, but inverts that next byte and leaves the connection open.
  void DamageAfter(Direction direction, std::uint64_t bytes);
  // Until it is called with nothing, cuts each connection that has sent the server `bytes`.
  void CutEachAfter(std::optional<std::uint64_t> bytes);
  // Cuts every open connection now.
  void CutAll();

  // Holds back all bytes and all closes, like a dead link, until Resume().
  void Stall();
  void Resume();

  // Sends new connections to another port.
  void Retarget(int target_port);

  // How many connections it has accepted, and how often a counted cut or damage has struck.
  int connections() const;
  int faults() const;
  std::uint64_t forwarded(Direction direction) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace binrelay::harness
