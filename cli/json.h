#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace binrelay {

using Json = nlohmann::ordered_json;

// One line. A peer's text need not be UTF-8; bytes that are not become U+FFFD.
inline std::string ToJsonLine(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace binrelay
