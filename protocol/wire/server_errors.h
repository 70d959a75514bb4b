#pragma once

#include <cstdint>

// The MySQL error numbers that the relay sends or acts on.
namespace binrelay::er {

inline constexpr std::uint16_t kTooManyConnections = 1040;
inline constexpr std::uint16_t kBadHandshake = 1043;
inline constexpr std::uint16_t kAccessDenied = 1045;
inline constexpr std::uint16_t kUnknownCommand = 1047;
inline constexpr std::uint16_t kShuttingDown = 1053;
inline constexpr std::uint16_t kSyntax = 1064;
inline constexpr std::uint16_t kEmptyQuery = 1065;
inline constexpr std::uint16_t kUnknownThread = 1094;
inline constexpr std::uint16_t kNotOwnerOfThread = 1095;
inline constexpr std::uint16_t kUnknown = 1105;
inline constexpr std::uint16_t kHostBlocked = 1129;
inline constexpr std::uint16_t kPacketTooLarge = 1153;
inline constexpr std::uint16_t kPacketsOutOfOrder = 1156;
inline constexpr std::uint16_t kUnknownVariable = 1193;
inline constexpr std::uint16_t kCommandFailed = 1220;
inline constexpr std::uint16_t kLimitReached = 1226;
inline constexpr std::uint16_t kPrivilegeNeeded = 1227;
inline constexpr std::uint16_t kNotSupported = 1235;
inline constexpr std::uint16_t kFatalReadingBinlog = 1236;
inline constexpr std::uint16_t kUnknownBinlog = 1373;
inline constexpr std::uint16_t kBinlogInUse = 1378;
inline constexpr std::uint16_t kNoBinaryLogging = 1381;
inline constexpr std::uint16_t kCannotReachSource = 1429;
inline constexpr std::uint16_t kMalformedGtidSet = 1772;
inline constexpr std::uint16_t kMalformedPacket = 1835;
inline constexpr std::uint16_t kSecureTransportRequired = 3159;
inline constexpr std::uint16_t kMariaDbSameServerId = 4052;

}  // namespace binrelay::er
