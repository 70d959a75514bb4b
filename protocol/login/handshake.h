#pragma once

// The packets that open a connection.

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/wire/compression.h"

namespace binrelay {

namespace capability {
inline constexpr std::uint32_t kLongPassword = 1U << 0;  // MariaDB clears it to announce itself.
inline constexpr std::uint32_t kFoundRows = 1U << 1;
inline constexpr std::uint32_t kLongFlag = 1U << 2;
inline constexpr std::uint32_t kWithDatabase = 1U << 3;
inline constexpr std::uint32_t kZlib = 1U << 5;
inline constexpr std::uint32_t kIgnoreSpace = 1U << 8;
inline constexpr std::uint32_t kProtocol41 = 1U << 9;
inline constexpr std::uint32_t kInteractive = 1U << 10;
inline constexpr std::uint32_t kSsl = 1U << 11;
inline constexpr std::uint32_t kTransactions = 1U << 13;
inline constexpr std::uint32_t kSecureConnection = 1U << 15;
inline constexpr std::uint32_t kMultiResults = 1U << 17;
inline constexpr std::uint32_t kPreparedMultiResults = 1U << 18;
inline constexpr std::uint32_t kPluginAuth = 1U << 19;
inline constexpr std::uint32_t kAttributes = 1U << 20;
inline constexpr std::uint32_t kLongAuthData = 1U << 21;
inline constexpr std::uint32_t kZstd = 1U << 26;

// What the relay speaks on every connection.
inline constexpr std::uint32_t kBasic = kLongPassword | kLongFlag | kProtocol41 | kTransactions |
                                        kSecureConnection | kPluginAuth | kLongAuthData;
// What changes a session's behaviour, and so is handed on when a client is passed through.
inline constexpr std::uint32_t kSessionOptions =
    kFoundRows | kIgnoreSpace | kInteractive | kMultiResults | kPreparedMultiResults;
}  // namespace capability

inline constexpr std::uint8_t kUtf8mb4Collation = 45;
inline constexpr std::size_t kNonceBytes = 20;

struct Greeting {
  std::string version;
  std::uint32_t connection_id = 0;
  std::string nonce;
  std::uint32_t capabilities = 0;
  std::uint8_t collation = kUtf8mb4Collation;
  std::string plugin;
};

std::string EncodeGreeting(const Greeting& greeting);
// A server that turns the client away sends ERR instead; that error is returned.
Result<Greeting> ParseGreeting(Bytes payload);

struct LoginRequest {
  std::uint32_t capabilities = 0;
  std::uint8_t collation = kUtf8mb4Collation;
  std::string user;
  std::string proof;
  std::string database;
  std::string plugin;
  int zstd_level = kDefaultZstdLevel;

  Compression compression() const;
};

std::string EncodeLoginRequest(const LoginRequest& request);
// Keeps only the capabilities that were `offered`.
Result<LoginRequest> ParseLoginRequest(Bytes payload, std::uint32_t offered);

// The fixed head of a login request, sent alone to ask for TLS.
std::string EncodeTlsRequest(const LoginRequest& request);
bool IsTlsRequest(Bytes payload);

// First bytes of the packets that a server sends between the request and its verdict.
inline constexpr char kAuthSwitch = '\xfe';
inline constexpr char kAuthMoreData = '\x01';

}  // namespace binrelay
