#include "bench/suite/readers.h"

#include <mysql.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <span>

#include "bench/suite/meters.h"
#include "protocol/binlog/transaction_events.h"
#include "protocol/wire/dump.h"
#include "protocol/wire/packet.h"
#include "tests/harness/mysql/client.h"

namespace binrelay::bench {

class Readers::Reader {
 public:
  Reader(const harness::Endpoint& server, const Reading& reading, std::uint32_t server_id,
         bool verifies)
      : client_(server), verifies_(verifies) {
    client_.Execute("SET @master_binlog_checksum = 'NONE'");
    DumpRequest request{.flags = reading.waits ? std::uint16_t{0} : dump_flag::kNonBlocking,
                        .server_id = server_id};
    if (reading.after_gtids) request.gtids = *GtidSet::Parse(*reading.after_gtids);
    std::uint8_t sequence = 0;
    AppendPackets(EncodeDumpRequest(request), sequence, request_);
  }

  int socket() const { return static_cast<int>(mysql_get_socket(client_.handle())); }
  const Digest& digest() const { return digest_; }
  const std::string& first_gtid() const { return first_gtid_; }

  void Request() const {
    Require(send(socket(), request_.data(), request_.size(), 0) == std::ssize(request_),
            "a dump can be asked for");
  }

  // False once the dump has ended.
  bool Take(Bytes received, const std::function<void(std::size_t)>& on_commit) {
    while (true) {
      const Result<std::optional<Bytes>> payload = packets_.Next(received);
      if (payload.ok() && !*payload) return true;
      const auto packet = payload.ok() ? ParseDumpPacket(**payload, false) : payload.status();
      if (!packet.ok()) Require(false, "the dump goes on: " + packet.status().ToString());
      sequence_ += (*payload)->size() / kMaxPacketBytes + 1;
      if (packets_.sequence() != sequence_ % 256) Require(false, "packets come in order");
      if (!*packet) return false;
      OnEvent(Event((*packet)->event, checksummed_), on_commit);
    }
  }

 private:
  void OnEvent(const Event& event, const std::function<void(std::size_t)>& on_commit) {
    digest_.Add(event.bytes());
    if (event.type() == EventType::kXid && on_commit) on_commit(commits_++);
    if (!verifies_) return;
    if (event.type() == EventType::kFormatDescription) {
      checksummed_ = event.bytes()[event.size() - kChecksumBytes - 1] != 0;
    } else if (!event.ChecksumMatches()) {
      Require(false, "every event passes its CRC32");
    }
    if (first_gtid_.empty() && IsGtidEvent(event.type())) {
      const Result<GtidEvent> begin = ParseGtidEvent(event);
      first_gtid_ = begin.ok() && begin->gtid ? begin->gtid->ToString() : "none";
    }
  }

  harness::Client client_;
  bool verifies_;
  std::string request_;
  PacketReader packets_{kMaxPayloadBytes};
  std::size_t sequence_ = 0;
  bool checksummed_ = false;
  std::size_t commits_ = 0;
  Digest digest_;
  std::string first_gtid_;
};

Readers::Readers(const harness::Endpoint& server, const std::vector<Reading>& readings)
    : poll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1") {
  // A server ends the older of two dumps with one id. No other Readers has this descriptor now.
  auto server_id = static_cast<std::uint32_t>(poll_.get()) * 100'000;
  for (const Reading& reading : readings) {
    readers_.push_back(std::make_unique<Reader>(server, reading, ++server_id, readers_.empty()));
    epoll_event interest{.events = EPOLLIN, .data = {.ptr = readers_.back().get()}};
    epoll_ctl(poll_.get(), EPOLL_CTL_ADD, readers_.back()->socket(), &interest);
  }
}

Readers::~Readers() = default;

void Readers::Request() {
  for (const auto& reader : readers_) reader->Request();
}

void Readers::Read(const std::function<bool()>& enough) {
  constexpr int kLongestWaitMs = 10;
  constexpr double kPatienceSeconds = 300;
  std::array<char, 256 << 10> buffer;
  std::array<epoll_event, 1024> events;
  auto last_heard = Clock::now();
  for (std::size_t open = readers_.size(); open > 0 && !enough();) {
    const int ready = epoll_wait(poll_.get(), events.data(), events.size(), kLongestWaitMs);
    if (ready > 0) last_heard = Clock::now();
    Require(SecondsSince(last_heard) < kPatienceSeconds, "the server sends what it should");
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(ready, 0)))) {
      Reader& reader = *static_cast<Reader*>(event.data.ptr);
      const ssize_t count = recv(reader.socket(), buffer.data(), buffer.size(), 0);
      if (count <= 0) Require(false, "the server keeps its readers");
      if (reader.Take({buffer.data(), static_cast<std::size_t>(count)}, on_commit)) continue;
      epoll_ctl(poll_.get(), EPOLL_CTL_DEL, reader.socket(), nullptr);
      --open;
    }
  }
}

std::vector<Digest> Readers::digests() const {
  std::vector<Digest> digests;
  digests.reserve(readers_.size());
  for (const auto& reader : readers_) digests.push_back(reader->digest());
  return digests;
}

const std::string& Readers::first_gtid() const { return readers_.front()->first_gtid(); }

}  // namespace binrelay::bench
