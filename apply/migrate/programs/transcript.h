#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>

namespace binrelay {

// What a command tells its user, line by line.
class Transcript {
 public:
  explicit Transcript(std::function<void(const std::string&)> print) : print_(std::move(print)) {}

  void Say(const std::string& line) const { print_(line); }
  // For something that the application needs, and the target has not got.
  void Fault(const std::string& line) {
    ++faults_;
    print_(line);
  }
  // Lines that can be pasted into a client are indented.
  void Sql(const std::string& statement) const { print_("  " + statement + ";"); }
  void SqlComment(const std::string& text) const { print_("  -- " + text); }

  std::size_t faults() const { return faults_; }

 private:
  std::function<void(const std::string&)> print_;
  std::size_t faults_ = 0;
};

}  // namespace binrelay
