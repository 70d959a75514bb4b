#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace spdlog {
class logger;
}

namespace binrelay {

// Writes one line per message, with control characters escaped. Cheap to copy, and safe to use
// from any thread. A default-constructed Log discards everything.
class Log {
 public:
  enum class Level { kDebug, kInfo, kWarning, kError };

  Log() = default;
  static Log ToStderr(Level threshold);

  // A log whose lines start with `subject`.
  Log About(std::string_view subject) const;

  void Debug(std::string_view message) const { Write(Level::kDebug, message); }
  void Info(std::string_view message) const { Write(Level::kInfo, message); }
  void Warning(std::string_view message) const { Write(Level::kWarning, message); }
  void Error(std::string_view message) const { Write(Level::kError, message); }

 private:
  void Write(Level level, std::string_view message) const;

  std::shared_ptr<spdlog::logger> sink_;
  std::string prefix_;
};

}  // namespace binrelay
