#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace binrelay {

struct Address {
  std::string host;  // A name, or an IPv4 or IPv6 address without brackets.
  std::uint16_t port = 0;

  // Reads "host:port" or "[::1]:port". The port may be left out if there is a default.
  static Result<Address> Parse(std::string_view text,
                               std::optional<std::uint16_t> default_port = std::nullopt);
  // With brackets if it needs them.
  std::string HostText() const;
  std::string ToString() const;

  friend bool operator==(const Address&, const Address&) = default;
};

}  // namespace binrelay
