#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/scheduler.h"
#include "base/tls.h"
#include "net/transport.h"
#include "protocol/binlog/event.h"
#include "protocol/wire/compression.h"
#include "protocol/wire/packet.h"

namespace binrelay {

// MySQL packets over a transport, with TLS and compression once they are started. One coroutine
// uses it at a time. A payload that was read is valid until the next read.
class Channel {
 public:
  Channel(Scheduler& scheduler, std::unique_ptr<Transport> transport, std::size_t payload_limit);

  void set_payload_limit(std::size_t limit) { packets_.set_limit(limit); }
  // Notified by the transport. Others may notify it too, to wake the same coroutine.
  Signal& signal() { return signal_; }
  // Null without TLS.
  const TlsSession* tls() const { return tls_ ? &*tls_ : nullptr; }

  // The next payload, if it has arrived.
  Result<std::optional<Bytes>> TryRead();
  Task<Result<Bytes>> Read(Instant deadline);
  // Drops what has arrived, for a peer that should be silent. Fails once it has left.
  Status Discard();
  // Grows also while a long payload is on its way.
  std::uint64_t received_bytes() const { return received_bytes_; }

  // Starts over with the host's next address, if it has one and nothing has arrived yet.
  bool TryNextAddress() { return received_bytes_ == 0 && transport_->TryNextAddress(); }

  // Numbers the next packet 0. Otherwise it answers the last one read.
  void StartCommand();
  // Writes are buffered until Flush().
  void Write(Bytes payload);
  // Writes `first` and then `rest` as one payload. A large `rest` is not copied.
  void Write(char first, std::string rest);
  // Writes a dump's packet. A large event is not copied; `owner` keeps its memory.
  void WriteEvent(Bytes event, const std::shared_ptr<const char[]>& owner = nullptr);
  // The same for many, and much faster. It takes them off the front of `events` until `budget`
  // bytes are taken or one is large, malformed or not `wanted`. Returns the bytes taken.
  template <class Predicate>
  std::size_t WriteSmallEvents(Bytes& events, std::size_t budget, Predicate wanted);
  void Flush();
  std::size_t buffered() const { return output_.size(); }
  // Whether much is unsent.
  bool is_congested() const;
  // Flushes, and if it is congested, waits until the peer has taken most.
  Task<Status> FlushAndKeepPace();
  Task<Status> FlushFully(Instant deadline);

  Task<Status> StartTls(const TlsContext& context, std::string host, Instant deadline);
  void StartCompression(Compression algorithm, int zstd_level);

 private:
  static constexpr std::size_t kSmallestSharedEvent = std::size_t{4} << 10;
  static constexpr std::size_t kEventPacketOverhead = kPacketHeaderBytes + 1;
  static constexpr std::size_t kPrefetchDistance = 2048;

  // Returns the packet's end.
  static char* PutEventPacket(Bytes event, std::uint8_t sequence, char* out) {
    Overwrite(out, PacketHeader(1 + event.size(), sequence));
    out[kPacketHeaderBytes] = 0;
    // GCC makes memcpy of a bounded size into a string instruction, which is slow for a short one.
    std::memmove(out + kEventPacketOverhead, event.data(), event.size());
    return out + kEventPacketOverhead + event.size();
  }

  Result<bool> Refill();
  Status Decrypt(Bytes cipher);
  void WriteShared(char first, Bytes rest, const std::shared_ptr<const char[]>& owner);
  void EncryptAndSend();
  void SendCipher();
  std::size_t unsent() const { return transport_->unsent() + unencrypted_bytes_; }
  Task<Status> WaitUntilUnsentIsAtMost(std::size_t bytes, Instant deadline);
  Status failure() const { return tls_failure_.ok() ? transport_->failure() : tls_failure_; }

  Scheduler& scheduler_;
  Signal signal_;
  std::unique_ptr<Transport> transport_;
  std::optional<TlsSession> tls_;
  Status tls_failure_;
  std::optional<WireCompressor> compressor_;

  std::uint64_t received_bytes_ = 0;
  std::string received_;  // After TLS.
  Bytes packed_;          // The part of it that is yet to be decompressed.
  std::string unpacked_;
  Bytes pending_;  // The part of `received_` or `unpacked_` that is yet to be read as packets.
  PacketReader packets_;

  Output output_;
  // Flushed, and waiting until the peer takes more. Encrypting all at once would double its memory.
  struct Unencrypted {
    Bytes bytes;
    std::shared_ptr<const Output> owner;
  };
  std::list<Unencrypted> unencrypted_;
  std::size_t unencrypted_bytes_ = 0;
  std::uint8_t sequence_ = 0;
};

// It works on locals, since the compiler must assume that writing bytes changes any member.
template <class Predicate>
std::size_t Channel::WriteSmallEvents(Bytes& events, std::size_t budget, Predicate wanted) {
  const std::size_t most = std::min(events.size(), budget + kSmallestSharedEvent);
  const std::size_t room = most + most / kEventHeaderBytes * kEventPacketOverhead;
  char* const start = output_.Extend(room);
  char* out = start;
  std::uint8_t sequence = sequence_;
  std::size_t taken = 0;
  // Not TakeEvent(), whose result goes through memory here, at twice the cost of all the rest.
  for (const Bytes all = events; taken < budget && all.size() - taken >= kEventHeaderBytes;) {
    const char* const at = all.data() + taken;
    const std::size_t size = Load<std::uint32_t>(at + event_field::kSize);
    const bool is_small = size >= kEventHeaderBytes && size < kSmallestSharedEvent;
    if (!is_small || size > all.size() - taken || !wanted(Event({at, size}, false))) break;
    if (all.size() - taken > kPrefetchDistance) __builtin_prefetch(at + kPrefetchDistance);
    out = PutEventPacket({at, size}, sequence++, out);
    taken += size;
  }
  sequence_ = sequence;
  output_.Retract(room - static_cast<std::size_t>(out - start));
  events.remove_prefix(taken);
  return taken;
}

}  // namespace binrelay
