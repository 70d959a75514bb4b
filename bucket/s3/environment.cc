#include "bucket/s3/environment.h"

#include <unistd.h>

#include "base/text.h"

namespace binrelay::s3 {

Environment Environment::OfThisProcess() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return Environment(std::move(entries));
}

std::string Environment::Get(std::string_view name) const {
  const std::string start = std::string(name) + "=";
  std::string_view value;
  for (const std::string_view entry : entries_) {
    if (entry.starts_with(start)) value = entry.substr(start.size());
  }
  return std::string(Trim(value));
}

std::string FirstOf(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!choice.empty()) return std::string(choice);
  }
  return "";
}

}  // namespace binrelay::s3
