#include "net/channel.h"

namespace binrelay {
namespace {

constexpr std::size_t kHighWatermark = std::size_t{256} << 10;
constexpr std::size_t kLowWatermark = std::size_t{64} << 10;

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
  Output reply;
  reply.Copy(tls_->TakeCipher());
  if (!reply.empty()) transport_->Send(reply);
  return tls_failure_;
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

void Channel::WriteEvent(Bytes event, const std::shared_ptr<const char[]>& owner) {
  if (event.size() >= kSmallestSharedEvent) return WriteLargeEvent(event, owner);
  PutEventPacket(event, sequence_++, output_.Extend(kEventPacketOverhead + event.size()));
}

void Channel::WriteLargeEvent(Bytes event, const std::shared_ptr<const char[]>& owner) {
  for (std::size_t marker = 1;; marker = 0) {  // The first packet starts with a zero byte.
    const Bytes part = event.substr(0, kMaxPacketBytes - marker);
    event.remove_prefix(part.size());
    Overwrite(output_.Extend(kPacketHeaderBytes), PacketHeader(marker + part.size(), sequence_++));
    output_.Copy(Bytes("\0", marker));
    if (owner != nullptr && !part.empty()) {
      output_.Share(part, owner);
    } else {
      output_.Copy(part);
    }
    if (marker + part.size() < kMaxPacketBytes) return;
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
    output_.Copy(packed);
    sequence_ = compressor_->sequence();  // As MySQL does.
  }
  if (tls_) {
    for (const Bytes slice : output_.Slices()) {
      if (tls_failure_.ok()) tls_failure_ = tls_->Encrypt(slice);
    }
    output_.Clear();
    output_.Copy(tls_->TakeCipher());
  }
  transport_->Send(output_);
}

bool Channel::is_congested() const { return transport_->unsent() >= kHighWatermark; }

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
  while (transport_->unsent() > bytes && transport_->failure().ok()) {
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
