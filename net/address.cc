#include "net/address.h"

#include <fmt/core.h>

#include "base/text.h"

namespace binrelay {

Result<Address> Address::Parse(std::string_view text, std::optional<std::uint16_t> default_port) {
  const bool bracketed = text.starts_with('[') && Contains(text, "]");
  const std::size_t host_end = bracketed ? text.find(']') + 1 : text.find(':');
  const std::string_view host = bracketed ? text.substr(1, host_end - 2) : text.substr(0, host_end);
  const std::string_view rest = text.substr(std::min(host_end, text.size()));
  std::optional<std::uint64_t> port = default_port;
  if (!rest.empty()) port = rest.starts_with(':') ? ParseUnsigned(rest.substr(1)) : std::nullopt;
  if (host.empty() || !port || *port > 65535) {
    return Status::Invalid(
        fmt::format("'{}' is not an address such as db1:3306 or [::1]:3306", text));
  }
  return Address{std::string(host), static_cast<std::uint16_t>(*port)};
}

std::string Address::HostText() const { return Contains(host, ":") ? "[" + host + "]" : host; }

std::string Address::ToString() const { return fmt::format("{}:{}", HostText(), port); }

}  // namespace binrelay
