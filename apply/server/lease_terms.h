#pragma once

#include <chrono>
#include <string>

namespace binrelay {

// How to keep a lease that a server has granted. Each statement commits by itself.
struct LeaseTerms {
  std::string renewal;
  std::string release;
  std::chrono::seconds interval{};  // Between renewals.
};

}  // namespace binrelay
