#include "protocol/binlog/gtid.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace binrelay {
namespace {

std::optional<Gtid> ParseMariaDbGtid(std::string_view text) {
  const auto parts = Split(text, '-');
  if (parts.size() != 3) return std::nullopt;
  const auto domain = ParseUnsigned(parts[0]);
  const auto server_id = ParseUnsigned(parts[1]);
  const auto number = ParseUnsigned(parts[2]);
  constexpr std::uint64_t kLimit = std::numeric_limits<std::uint32_t>::max();
  if (!domain || !server_id || !number || *domain > kLimit || *server_id > kLimit) {
    return std::nullopt;
  }
  return Gtid{GtidOrigin::MariaDb(static_cast<std::uint32_t>(*domain),
                                  static_cast<std::uint32_t>(*server_id)),
              *number};
}

}  // namespace

Flavor FlavorOf(std::string_view version) {
  return Contains(version, "MariaDB") ? Flavor::kMariaDb : Flavor::kMySql;
}

std::optional<Uuid> Uuid::Parse(std::string_view text) {
  std::string hex(text);
  std::erase(hex, '-');
  const auto bytes = FromHex(hex);
  if (!bytes || bytes->size() != kBytes) return std::nullopt;
  return FromBytes(*bytes);
}

Uuid Uuid::FromBytes(Bytes bytes) {
  Uuid uuid;
  bytes.copy(reinterpret_cast<char*>(uuid.octets.data()), kBytes);
  return uuid;
}

Uuid Uuid::FromRandom(Bytes random) {
  Uuid uuid = FromBytes(random);
  uuid.octets[6] = static_cast<std::uint8_t>((uuid.octets[6] & 0x0f) | 0x40);
  uuid.octets[8] = static_cast<std::uint8_t>((uuid.octets[8] & 0x3f) | 0x80);
  return uuid;
}

std::string Uuid::ToString() const {
  std::string text = ToHex(bytes());
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
  return text;
}

bool IsValidGtidTag(std::string_view tag) {
  const auto is_allowed = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '_'; };
  return !tag.empty() && tag.size() <= 32 && !IsDigit(tag[0]) &&
         std::ranges::all_of(tag, is_allowed);
}

std::optional<Gtid> Gtid::Parse(std::string_view text) {
  const auto parts = Split(Trim(text), ':');
  if (parts.size() == 1) return ParseMariaDbGtid(parts[0]);
  const auto uuid = Uuid::Parse(parts.front());
  const auto number = ParseUnsigned(parts.back());
  const std::string tag = parts.size() == 3 ? ToLower(parts[1]) : "";
  if (!uuid || !number || *number == 0) return std::nullopt;
  if (parts.size() > 2 && !IsValidGtidTag(tag)) return std::nullopt;
  return Gtid{GtidOrigin::MySql(*uuid, tag), *number};
}

std::string Gtid::ToString() const {
  if (origin.flavor == Flavor::kMariaDb) {
    return fmt::format("{}-{}-{}", origin.domain, origin.server_id, number);
  }
  std::string text = origin.uuid.ToString();
  if (!origin.tag.empty()) text.append(":").append(origin.tag);
  text.append(":").append(std::to_string(number));
  return text;
}

}  // namespace binrelay
