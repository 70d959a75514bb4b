#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace binrelay::s3 {

// A copy of a process's environment variables.
class Environment {
 public:
  static Environment OfThisProcess();

  Environment() = default;
  // Each entry is NAME=VALUE. Of two with the same name, the later one counts.
  explicit Environment(std::vector<std::string> entries) : entries_(std::move(entries)) {}

  // Without the white space around it, such as the newline of a mounted secret. Empty if unset.
  std::string Get(std::string_view name) const;
  const std::vector<std::string>& entries() const { return entries_; }

 private:
  std::vector<std::string> entries_;
};

// The first choice that is not empty, if any.
std::string FirstOf(std::initializer_list<std::string_view> choices);

}  // namespace binrelay::s3
