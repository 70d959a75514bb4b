#include "protocol/binlog/position.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace binrelay {
namespace {

struct NameParts {
  std::string_view stem;
  std::uint64_t number;
};

std::optional<NameParts> SplitName(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto number = ParseUnsigned(name.substr(dot + 1));
  if (!number) return std::nullopt;
  return NameParts{name.substr(0, dot), *number};
}

}  // namespace

std::optional<Position> Position::Parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view file = text.substr(0, colon);
  const auto offset = ParseUnsigned(text.substr(colon + 1));
  if (!offset || !IsValidBinlogName(file)) return std::nullopt;
  return Position{std::string(file), FilePos{*offset}};
}

std::string Position::ToString() const { return fmt::format("{}:{}", file, offset.value); }

bool IsValidBinlogName(std::string_view name) {
  const auto is_unsafe = [](char c) {
    return c == '/' || c == '\\' || static_cast<unsigned char>(c) < 0x20;
  };
  return name.size() <= 255 && SplitName(name) && std::ranges::none_of(name, is_unsafe);
}

std::optional<std::string> NextBinlogName(std::string_view name) {
  const auto parts = SplitName(name);
  if (!parts) return std::nullopt;
  return fmt::format("{}.{:06}", parts->stem, parts->number + 1);
}

std::partial_ordering ComparePositions(const Position& a, const Position& b) {
  if (a.file == b.file) return a.offset <=> b.offset;
  const auto first = SplitName(a.file);
  const auto second = SplitName(b.file);
  if (!first || !second || first->stem != second->stem || first->number == second->number) {
    return std::partial_ordering::unordered;
  }
  return first->number <=> second->number;
}

}  // namespace binrelay
