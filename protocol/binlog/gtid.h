#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace binrelay {

enum class Flavor : std::uint8_t { kMySql, kMariaDb };

// From a server's version string.
Flavor FlavorOf(std::string_view version);

struct Uuid {
  static constexpr std::size_t kBytes = 16;
  std::array<std::uint8_t, kBytes> octets{};

  static std::optional<Uuid> Parse(std::string_view text);
  // Takes up to kBytes.
  static Uuid FromBytes(Bytes bytes);
  // A version 4 UUID made of kBytes of randomness.
  static Uuid FromRandom(Bytes random);

  Bytes bytes() const { return {reinterpret_cast<const char*>(octets.data()), kBytes}; }
  std::string ToString() const;

  friend auto operator<=>(const Uuid&, const Uuid&) = default;
};

// What numbers a run of transactions: for MySQL a server UUID with an optional tag, for MariaDB a
// replication domain and a server id.
struct GtidOrigin {
  Flavor flavor = Flavor::kMySql;
  Uuid uuid;
  std::string tag;
  std::uint32_t domain = 0;
  std::uint32_t server_id = 0;

  static GtidOrigin MySql(const Uuid& uuid, std::string tag = "") {
    return {.uuid = uuid, .tag = std::move(tag)};
  }
  static GtidOrigin MariaDb(std::uint32_t domain, std::uint32_t server_id) {
    return {.flavor = Flavor::kMariaDb, .domain = domain, .server_id = server_id};
  }

  friend auto operator<=>(const GtidOrigin&, const GtidOrigin&) = default;
};

// Lower-case letters, digits and underscores, at most 32, not starting with a digit.
bool IsValidGtidTag(std::string_view tag);

struct Gtid {
  GtidOrigin origin;
  std::uint64_t number = 0;

  // From and to "uuid:7", "uuid:tag:7" or "0-1-7".
  static std::optional<Gtid> Parse(std::string_view text);
  std::string ToString() const;

  friend bool operator==(const Gtid&, const Gtid&) = default;
};

}  // namespace binrelay
