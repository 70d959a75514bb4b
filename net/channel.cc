#include "net/channel.h"

namespace binrelay {
namespace {

constexpr std::size_t kHighWatermark = std::size_t{256} << 10;
constexpr std::size_t kLowWatermark = std::size_t{64} << 10;
// Under TLS each slice of the output starts a record, which costs more than copying a short one.
constexpr std::size_t kSmallestSharedUnderTls = std::size_t{64} << 10;
// With TLS, a flush is encrypted only until this much waits for the peer.
constexpr std::size_t kMostEncryptedAhead = std::size_t{4} << 20;

Status TimedOut() { return Status::Io("timed out"); }

}  // namespace

Channel::Channel(Scheduler& scheduler, std::unique_ptr<Transport> transport,
                 std::size_t payload_limit)
    : scheduler_(scheduler),
      signal_(scheduler),
      transport_(std::move(transport)),
      packets_(payload_limit) {
  transport_->Watch(signal_);
}

Result<std::optional<Bytes>> Channel::TryRead() {
  if (!unencrypted_.empty()) EncryptAndSend();
  while (true) {
    Result<std::optional<Bytes>> payload = packets_.Next(pending_);
    if (!payload.ok() || *payload) {
      sequence_ = static_cast<std::uint8_t>(packets_.sequence() + 1);
      return payload;
    }
    TRY_ASSIGN(const bool refilled, Refill());
    if (refilled) continue;
    TRY(failure());
    return std::nullopt;
  }
}

Result<bool> Channel::Refill() {
  if (packed_.empty()) {
    transport_->Receive(received_);
    if (received_.empty()) return false;
    received_bytes_ += received_.size();
    if (tls_) TRY(Decrypt(received_));
    packed_ = received_;
  }
  if (!compressor_) {
    pending_ = std::exchange(packed_, {});
    return true;
  }
  unpacked_.clear();
  TRY(compressor_->DecompressOne(packed_, unpacked_));
  pending_ = unpacked_;
  return true;
}

// Replaces `received_` with the plain text.
Status Channel::Decrypt(Bytes cipher) {
  std::string plain;
  tls_failure_ = tls_->Decrypt(cipher, plain);
  received_ = std::move(plain);
  SendCipher();
  return tls_failure_;
}

void Channel::SendCipher() {
  Output cipher;
  cipher.Take(tls_->TakeCipher());
  if (!cipher.empty()) transport_->Send(cipher);
}

Task<Result<Bytes>> Channel::Read(Instant deadline) {
  while (true) {
    CO_TRY_ASSIGN(const std::optional<Bytes> payload, TryRead());
    if (payload) co_return *payload;
    if (scheduler_.Now() >= deadline) co_return TimedOut();
    co_await signal_.Wait(deadline);
  }
}

Status Channel::Discard() {
  packed_ = pending_ = {};
  transport_->Receive(received_);
  return failure();
}

void Channel::StartCommand() {
  sequence_ = 0;
  if (compressor_) compressor_->RestartSequence(0);
}

void Channel::Write(Bytes payload) {
  std::string packets;
  AppendPackets(payload, sequence_, packets);
  output_.Copy(packets);
}

void Channel::Write(char first, std::string rest) {
  if (rest.size() < kSmallestSharedEvent) return WriteShared(first, rest, nullptr);
  const auto owner = std::make_shared<const std::string>(std::move(rest));
  WriteShared(first, *owner, {owner, owner->data()});
}

void Channel::WriteEvent(Bytes event, const std::shared_ptr<const char[]>& owner) {
  if (event.size() >= kSmallestSharedEvent) return WriteShared('\0', event, owner);
  PutEventPacket(event, sequence_++, output_.Extend(kEventPacketOverhead + event.size()));
}

void Channel::WriteShared(char first, Bytes rest, const std::shared_ptr<const char[]>& owner) {
  for (Bytes head(&first, 1);; head = {}) {
    const Bytes part = rest.substr(0, kMaxPacketBytes - head.size());
    rest.remove_prefix(part.size());
    const std::size_t length = head.size() + part.size();
    Overwrite(output_.Extend(kPacketHeaderBytes), PacketHeader(length, sequence_++));
    output_.Copy(head);
    if (owner != nullptr && part.size() >= (tls_ ? kSmallestSharedUnderTls : 1)) {
      output_.Share(part, owner);
    } else {
      output_.Copy(part);
    }
    if (length < kMaxPacketBytes) return;
  }
}

void Channel::Flush() {
  if (output_.empty()) return;
  if (compressor_) {
    std::string plain;
    for (const Bytes slice : output_.Slices()) plain += slice;
    std::string packed;
    compressor_->Compress(plain, packed);
    output_.Clear();
    output_.Take(std::move(packed));
    sequence_ = compressor_->sequence();  // As MySQL does.
  }
  if (!tls_) return transport_->Send(output_);
  const auto flushed = std::make_shared<const Output>(std::exchange(output_, {}));
  for (const Bytes slice : flushed->Slices()) unencrypted_.push_back({slice, flushed});
  unencrypted_bytes_ += flushed->size();
  EncryptAndSend();
}

void Channel::EncryptAndSend() {
  while (!unencrypted_.empty() && transport_->unsent() < kMostEncryptedAhead) {
    Bytes& rest = unencrypted_.front().bytes;
    const Bytes part = rest.substr(0, kHighWatermark);
    if (tls_failure_.ok()) tls_failure_ = tls_->Encrypt(part);
    SendCipher();
    rest.remove_prefix(part.size());
    unencrypted_bytes_ -= part.size();
    if (rest.empty()) unencrypted_.pop_front();
  }
}

bool Channel::is_congested() const { return unsent() >= kHighWatermark; }

Task<Status> Channel::FlushAndKeepPace() {
  Flush();
  if (!is_congested()) co_return failure();
  co_return co_await WaitUntilUnsentIsAtMost(kLowWatermark, kNever);
}

Task<Status> Channel::FlushFully(Instant deadline) {
  Flush();
  co_return co_await WaitUntilUnsentIsAtMost(0, deadline);
}

Task<Status> Channel::WaitUntilUnsentIsAtMost(std::size_t bytes, Instant deadline) {
  for (EncryptAndSend(); unsent() > bytes && transport_->failure().ok(); EncryptAndSend()) {
    if (scheduler_.Now() >= deadline) co_return TimedOut();
    co_await signal_.Wait(deadline);
  }
  co_return failure();
}

Task<Status> Channel::StartTls(const TlsContext& context, std::string host, Instant deadline) {
  Flush();
  tls_.emplace(context, host);
  // A client's hello may have arrived together with its request for TLS.
  std::string cipher(std::exchange(pending_, {}));
  while (true) {
    CO_TRY(Decrypt(cipher));
    if (tls_->established()) break;
    for (transport_->Receive(cipher); cipher.empty(); transport_->Receive(cipher)) {
      CO_TRY(transport_->failure().In("during the TLS handshake"));
      if (scheduler_.Now() >= deadline) co_return TimedOut();
      co_await signal_.Wait(deadline);
    }
  }
  pending_ = received_;
  co_return Status::Ok();
}

void Channel::StartCompression(Compression algorithm, int zstd_level) {
  if (algorithm == Compression::kNone) return;
  Flush();
  compressor_.emplace(algorithm, zstd_level);
  packed_ = std::exchange(pending_, {});
}

}  // namespace binrelay
