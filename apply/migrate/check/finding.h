#pragma once

#include <string>
#include <vector>

namespace binrelay {

struct Finding {
  enum class Kind {
    kFault,  // It would stop replication.
    kAdvice,
  };

  Kind kind = Kind::kAdvice;
  std::string text;
  // Statements for the server in question. What cannot be done with one is an SQL comment.
  std::vector<std::string> fix;
};

using Findings = std::vector<Finding>;

inline Finding Fault(std::string text, std::vector<std::string> fix) {
  return {Finding::Kind::kFault, std::move(text), std::move(fix)};
}

inline Finding Advice(std::string text, std::vector<std::string> fix) {
  return {Finding::Kind::kAdvice, std::move(text), std::move(fix)};
}

}  // namespace binrelay
