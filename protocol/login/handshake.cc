#include "protocol/login/handshake.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/wording.h"
#include "protocol/wire/replies.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

constexpr std::uint8_t kProtocolVersion = 10;
constexpr std::size_t kNonceHeadBytes = 8;
constexpr std::size_t kRequestHeadBytes = 32;
constexpr std::uint32_t kLargestPacket = 1U << 30;

}  // namespace

std::string EncodeGreeting(const Greeting& greeting) {
  const Bytes nonce = greeting.nonce;
  std::string payload;
  ByteWriter out(payload);
  out.U8(kProtocolVersion).CString(greeting.version).U32(greeting.connection_id);
  out.CString(nonce.substr(0, kNonceHeadBytes)).U16(greeting.capabilities);
  out.U8(greeting.collation).U16(server_status::kAutocommit).U16(greeting.capabilities >> 16);
  out.U8(nonce.size() + 1).Zeros(10).CString(nonce.substr(kNonceHeadBytes));
  out.CString(greeting.plugin);
  return payload;
}

Result<Greeting> ParseGreeting(Bytes payload) {
  if (IsErrPacket(payload)) return ParseErrPacket(payload);
  ByteReader in(payload);
  if (in.U8() != kProtocolVersion)
    return Status::Protocol("the server at this address is not a MySQL server");
  Greeting greeting;
  greeting.version = in.CString();
  greeting.connection_id = in.U32();
  greeting.nonce = in.Take(kNonceHeadBytes);
  in.Skip(1);
  greeting.capabilities = in.U16();
  greeting.collation = in.U8();
  in.Skip(2);  // Status flags.
  greeting.capabilities |= std::uint32_t{in.U16()} << 16;
  const std::size_t nonce_field = std::max<std::size_t>(in.U8(), kNonceBytes + 1);
  in.Skip(10);
  greeting.nonce += in.Take(nonce_field - kNonceHeadBytes);
  greeting.nonce.resize(kNonceBytes);
  greeting.plugin = in.CString();
  if (!in.ok()) return Status::Protocol("malformed server greeting");
  if ((greeting.capabilities & capability::kPluginAuth) == 0) {
    return Status::Protocol(
        fmt::format("server version {} is too old", Abbreviate(greeting.version)));
  }
  return greeting;
}

Compression LoginRequest::compression() const {
  if ((capabilities & capability::kZlib) != 0) return Compression::kZlib;
  return (capabilities & capability::kZstd) != 0 ? Compression::kZstd : Compression::kNone;
}

std::string EncodeTlsRequest(const LoginRequest& request) {
  std::string payload;
  ByteWriter(payload).U32(request.capabilities).U32(kLargestPacket).U8(request.collation);
  payload.resize(kRequestHeadBytes);
  return payload;
}

bool IsTlsRequest(Bytes payload) {
  return payload.size() == kRequestHeadBytes && (ByteReader(payload).U32() & capability::kSsl) != 0;
}

std::string EncodeLoginRequest(const LoginRequest& request) {
  std::string payload = EncodeTlsRequest(request);
  ByteWriter out(payload);
  out.CString(request.user).LenencBytes(request.proof);
  if ((request.capabilities & capability::kWithDatabase) != 0) out.CString(request.database);
  out.CString(request.plugin);
  if ((request.capabilities & capability::kZstd) != 0) {
    out.U8(static_cast<std::uint8_t>(request.zstd_level));
  }
  return payload;
}

Result<LoginRequest> ParseLoginRequest(Bytes payload, std::uint32_t offered) {
  ByteReader in(payload);
  // Some clients lay the packet out by their own flags, whether or not they were offered.
  const std::uint32_t claimed = in.U32();
  const auto has = [claimed](std::uint32_t flag) { return (claimed & flag) != 0; };
  LoginRequest request{.capabilities = claimed & offered};
  in.Skip(4);
  request.collation = in.U8();
  in.Skip(23);
  const bool has_user = !in.empty();
  request.user = in.CString();
  request.proof = in.Take(has(capability::kLongAuthData) ? in.Lenenc() : in.U8());
  if (has(capability::kWithDatabase)) request.database = in.CString();
  if (has(capability::kPluginAuth)) request.plugin = in.CString();
  if (has(capability::kAttributes) && !in.empty()) in.LenencBytes();
  if (has(capability::kZstd) && !in.empty()) request.zstd_level = in.U8();
  if (!in.ok() || !has_user || !has(capability::kProtocol41)) {
    return Status::Server(er::kBadHandshake, "Bad handshake");
  }
  return request;
}

}  // namespace binrelay
