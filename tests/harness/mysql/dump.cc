#include "tests/harness/mysql/dump.h"

#include <fmt/core.h>

#include <ostream>
#include <sstream>
#include <string_view>

namespace binrelay::harness {
namespace {

constexpr std::uint8_t kComBinlogDump = 0x12;
constexpr std::uint8_t kComBinlogDumpGtid = 0x1e;
constexpr std::uint8_t kHeartbeatEvent = 27;
constexpr std::uint8_t kGtidEvent = 33;
constexpr std::uint8_t kHeartbeatV2Event = 41;
constexpr std::uint8_t kMariaDbGtidEvent = 162;
constexpr std::size_t kHeaderSize = 19;

template <class Integer>
Integer Load(std::string_view bytes, std::size_t offset) {
  std::uint64_t value = 0;
  for (std::size_t i = sizeof(Integer); i-- > 0;) {
    value = value << 8 | static_cast<std::uint8_t>(bytes.at(offset + i));
  }
  return static_cast<Integer>(value);
}

std::string LittleEndian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8) bytes += static_cast<char>(value);
  return bytes;
}

bool IsArtificial(const Event& event) { return (Load<std::uint16_t>(event.bytes, 17) & 0x20) != 0; }

std::vector<std::string> Split(const std::string& text, char separator) {
  std::istringstream in(text);
  std::vector<std::string> parts;
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

std::string EncodeUuid(std::string text) {
  std::erase(text, '-');
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(text.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

std::string EncodeGtidSet(const std::string& text) {
  const std::vector<std::string> entries = Split(text, ',');
  std::string bytes = LittleEndian(entries.size(), 8);
  for (const std::string& entry : entries) {
    const std::vector<std::string> fields = Split(entry, ':');
    bytes += EncodeUuid(fields.at(0)) + LittleEndian(fields.size() - 1, 8);
    for (std::size_t i = 1; i < fields.size(); ++i) {
      const std::vector<std::string> ends = Split(fields[i], '-');
      bytes += LittleEndian(std::stoull(ends.at(0)), 8);
      bytes += LittleEndian(std::stoull(ends.back()) + 1, 8);
    }
  }
  return bytes;
}

}  // namespace

std::uint8_t Event::type() const { return Load<std::uint8_t>(bytes, 4); }

std::uint32_t Event::timestamp() const { return Load<std::uint32_t>(bytes, 0); }

std::uint32_t Event::end_position() const { return Load<std::uint32_t>(bytes, 13); }

bool Event::IsHeartbeat() const { return type() == kHeartbeatEvent || type() == kHeartbeatV2Event; }

std::string Event::Gtid() const {
  if (type() == kMariaDbGtidEvent) {
    return fmt::format("{}-{}-{}", Load<std::uint32_t>(bytes, kHeaderSize + 8),
                       Load<std::uint32_t>(bytes, 5), Load<std::uint64_t>(bytes, kHeaderSize));
  }
  if (type() != kGtidEvent) return "";
  std::string uuid;
  for (std::size_t i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) uuid += '-';
    uuid += fmt::format("{:02x}", Load<std::uint8_t>(bytes, kHeaderSize + 1 + i));
  }
  return fmt::format("{}:{}", uuid, Load<std::uint64_t>(bytes, kHeaderSize + 17));
}

std::ostream& operator<<(std::ostream& out, const Event& event) {
  return out << fmt::format("event of type {} and {} bytes, ending at {}", event.type(),
                            event.bytes.size(), event.end_position());
}

Dump::Dump(const Endpoint& source, const DumpRequest& request) : client_(source, request.client) {
  const bool mariadb = client_.IsMariaDb();
  if (request.knows_checksums) {
    client_.Execute("SET @master_binlog_checksum = @@global.binlog_checksum");
  }
  if (request.heartbeat_ms > 0) {
    client_.Execute(fmt::format("SET @master_heartbeat_period = {}000000", request.heartbeat_ms));
  }
  if (mariadb) client_.Execute("SET @mariadb_slave_capability = 4");
  if (mariadb && request.gtid_set) {
    client_.Execute("SET @slave_connect_state = '" + *request.gtid_set + "'");
  }
  for (const std::string& statement : request.statements) client_.Execute(statement);

  constexpr unsigned kNonBlocking = 0x01;
  constexpr unsigned kSendAnnotateRows = 0x02;
  const unsigned flags = (request.blocking ? 0 : kNonBlocking) | (mariadb ? kSendAnnotateRows : 0);
  const std::string flags_and_id = LittleEndian(flags, 2) + LittleEndian(request.server_id, 4);
  if (mariadb || !request.gtid_set) {
    client_.SendCommand(kComBinlogDump,
                        LittleEndian(request.position, 4) + flags_and_id + request.file);
    return;
  }
  const std::string set = EncodeGtidSet(*request.gtid_set);
  client_.SendCommand(kComBinlogDumpGtid, flags_and_id + LittleEndian(request.file.size(), 4) +
                                              request.file + LittleEndian(request.position, 8) +
                                              LittleEndian(set.size(), 4) + set);
}

std::optional<Event> Dump::Next() {
  const std::string packet = client_.ReadPacket();
  if (packet.at(0) == '\xfe') return std::nullopt;
  Event event{packet.substr(1)};
  if (packet[0] != '\0' || Load<std::uint32_t>(event.bytes, 9) != event.bytes.size()) {
    throw std::runtime_error("a packet of the dump is not one whole event");
  }
  return event;
}

Event Dump::NextGtidEvent() {
  while (std::optional<Event> event = Next()) {
    if (!event->Gtid().empty()) return std::move(*event);
  }
  throw std::runtime_error("the dump ended before another transaction");
}

std::vector<Event> Dump::ReadToEnd() {
  std::vector<Event> events;
  while (std::optional<Event> event = Next()) events.push_back(std::move(*event));
  return events;
}

std::vector<Event> DumpTransactions(const Endpoint& source, const DumpRequest& request) {
  std::vector<Event> events;
  for (Event& event : Dump(source, request).ReadToEnd()) {
    if (event.IsHeartbeat() || IsArtificial(event)) continue;
    if (!events.empty() || !event.Gtid().empty()) events.push_back(std::move(event));
  }
  return events;
}

std::vector<std::string> GtidsOf(const std::vector<Event>& events) {
  std::vector<std::string> gtids;
  for (const Event& event : events) {
    if (std::string gtid = event.Gtid(); !gtid.empty()) gtids.push_back(std::move(gtid));
  }
  return gtids;
}

}  // namespace binrelay::harness
