#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace binrelay {
namespace {

spdlog::level::level_enum ToSpdlog(Log::Level level) {
  switch (level) {
    case Log::Level::kDebug:
      return spdlog::level::debug;
    case Log::Level::kInfo:
      return spdlog::level::info;
    case Log::Level::kWarning:
      return spdlog::level::warn;
    case Log::Level::kError:
      break;
  }
  return spdlog::level::err;
}

}  // namespace

Log Log::ToStderr(Level threshold) {
  Log log;
  log.sink_ =
      std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log.sink_->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  log.sink_->set_level(ToSpdlog(threshold));
  return log;
}

Log Log::About(std::string_view subject) const {
  Log log = *this;
  log.prefix_.append(subject).append(": ");
  return log;
}

void Log::Write(Level level, std::string_view message) const {
  if (sink_ == nullptr || !sink_->should_log(ToSpdlog(level))) return;
  sink_->log(ToSpdlog(level), Printable(prefix_) + Printable(message));
}

}  // namespace binrelay
