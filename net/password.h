#pragma once

#include <memory>
#include <string>
#include <utility>

#include "base/published.h"

namespace binrelay {

// A password that can be rotated while it is in use. Its copies share one value, so whoever holds
// one makes the next login with the newest. Any thread may read or rotate it.
class Password {
 public:
  Password(std::string text = "") { Rotate(std::move(text)); }
  Password(const char* text) : Password(std::string(text)) {}
  // Without a move, no copy is ever left without a value.
  Password(const Password&) = default;
  Password& operator=(const Password&) = default;

  std::string text() const { return *value_->Get(); }
  bool empty() const { return text().empty(); }
  // For all copies. An assignment, in contrast, affects only this one.
  void Rotate(std::string text) const {
    value_->Set(std::make_shared<const std::string>(std::move(text)));
  }

  friend bool operator==(const Password& a, const Password& b) { return a.text() == b.text(); }

 private:
  std::shared_ptr<Published<std::string>> value_ = std::make_shared<Published<std::string>>();
};

}  // namespace binrelay
