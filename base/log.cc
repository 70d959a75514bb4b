#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <nlohmann/json.hpp>

#include "base/repeats.h"
#include "base/text.h"
#include "base/wording.h"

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

std::string JsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

struct Log::Sink {
  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Format format = Format::kText;
  RepeatFilter repeats;
};

Log Log::ToStderr(Level threshold, Format format) {
  Log log;
  log.sink_ = std::make_shared<Sink>();
  log.sink_->format = format;
  log.sink_->logger.set_pattern(
      format == Format::kText ? "%Y-%m-%dT%H:%M:%S.%eZ %l: %v"
                              : R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
      spdlog::pattern_time_type::utc);
  log.sink_->logger.set_level(ToSpdlog(threshold));
  return log;
}

Log Log::About(std::string_view subject, std::string_view detail) const {
  Log log = *this;
  log.prefix_.append(subject).append(detail).append(": ");
  log.subjects_.append(subject).append(": ");
  return log;
}

void Log::Write(Level level, std::string_view message) const {
  if (sink_ == nullptr || !sink_->logger.should_log(ToSpdlog(level))) return;
  std::string line = prefix_ + std::string(message);
  if (!sink_->logger.should_log(spdlog::level::debug)) {
    const auto now = std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
    const auto left_out = sink_->repeats.Admit(subjects_ + std::string(message), now);
    if (!left_out) return;
    if (*left_out > 0)
      line += fmt::format(" (and {} since it was last logged)", Counted(*left_out, "time"));
  }
  sink_->logger.log(ToSpdlog(level),
                    sink_->format == Format::kText ? Printable(line) : JsonString(line));
}

}  // namespace binrelay
