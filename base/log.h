#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace binrelay {

// Writes one line per message, with control characters escaped. Above the debug level it thins out
// a line that keeps coming. Cheap to copy, and safe to use from any thread. A default-constructed
// Log discards everything.
class Log {
 public:
  enum class Level { kDebug, kInfo, kWarning, kError };
  enum class Format { kText, kJson };

  Log() = default;
  static Log ToStderr(Level threshold, Format format = Format::kText);

  // A log whose lines start with `subject` and `detail`. Lines that differ only in the detail, such
  // as a client's port, count as repeats.
  Log About(std::string_view subject, std::string_view detail = "") const;

  void Debug(std::string_view message) const { Write(Level::kDebug, message); }
  void Info(std::string_view message) const { Write(Level::kInfo, message); }
  void Warning(std::string_view message) const { Write(Level::kWarning, message); }
  void Error(std::string_view message) const { Write(Level::kError, message); }

 private:
  struct Sink;

  void Write(Level level, std::string_view message) const;

  std::shared_ptr<Sink> sink_;
  std::string prefix_;
  std::string subjects_;  // The prefix without details.
};

}  // namespace binrelay
