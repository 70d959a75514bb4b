#include "protocol/binlog/mariadb_compat.h"

#include <fmt/core.h>

#include "protocol/binlog/transaction_events.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

constexpr unsigned kKnowsAnnotations = 1;
constexpr unsigned kToleratesHoles = 2;
constexpr unsigned kKnowsCheckpoints = 3;
constexpr std::size_t kQueryHeadBytes = 13;

std::string WithBody(const Event& event, EventType type, Bytes body) {
  const auto flags = static_cast<std::uint16_t>(event.flags() | event_flag::kSuppressUse);
  return BuildEvent({event.timestamp(), type, event.server_id(), event.log_pos(), flags}, body,
                    event.checksummed());
}

std::string QueryBody(Bytes settings, Bytes sql) {
  std::string body;
  ByteWriter(body).Zeros(kQueryHeadBytes - 2).U16(settings.size()).Raw(settings).U8(0).Raw(sql);
  return body;
}

// A comment, or where that does not fit, an assignment of NULL to a variable.
Result<std::optional<std::string>> Placeholder(const Event& event) {
  const std::size_t size = event.body().size();
  if (size > kQueryHeadBytes + 1) {
    // MariaDB's own text: clients such as Maxwell recognise the event by it.
    std::string comment =
        fmt::format("# Dummy event replacing event type {} that slave cannot handle.",
                    static_cast<int>(event.type()));
    comment.resize(size - kQueryHeadBytes - 1, ' ');
    return WithBody(event, EventType::kQuery, QueryBody("", comment));
  }
  constexpr std::size_t kUserVarOverhead = 5;
  if (size <= kUserVarOverhead) {
    return Status::Server(er::kFatalReadingBinlog, "An event is too small to be replaced");
  }
  const Bytes name = Bytes("!dummyvar").substr(0, size - kUserVarOverhead);
  std::string body;
  ByteWriter(body).U32(name.size()).Raw(name).U8(1);
  return WithBody(event, EventType::kUserVar, body);
}

Result<std::optional<std::string>> Begin(const Event& event) {
  const Bytes empty_time_zone("\x05\x00", 2);  // Two bytes of padding, where a commit id was.
  for (const Bytes settings : {Bytes(), empty_time_zone}) {
    const std::string body = QueryBody(settings, "BEGIN");
    if (body.size() == event.body().size()) return WithBody(event, EventType::kQuery, body);
  }
  return Status::Server(
      er::kFatalReadingBinlog,
      "Failed to replace GTID event with backwards-compatible event: corrupt event.");
}

}  // namespace

Result<std::optional<std::string>> MariaDbClient::Replacement(const Event& event) const {
  switch (event.type()) {
    case EventType::kAnnotateRows:
      if (wants_annotations || capability == kKnowsAnnotations) return std::nullopt;
      break;
    case EventType::kBinlogCheckpoint:
      if (capability >= kKnowsCheckpoints) return std::nullopt;
      break;
    case EventType::kGtidList:
      if (capability >= kUnderstandsAll) return std::nullopt;
      break;
    case EventType::kMariaDbGtid: {
      if (capability >= kUnderstandsAll) return std::nullopt;
      TRY_ASSIGN(const GtidEvent gtid, ParseGtidEvent(event));
      if ((gtid.mariadb_flags & mariadb_gtid_flag::kStandalone) == 0) return Begin(event);
      break;
    }
    default:
      return std::nullopt;
  }
  if (capability >= kToleratesHoles) return std::string();
  return Placeholder(event);
}

}  // namespace binrelay
