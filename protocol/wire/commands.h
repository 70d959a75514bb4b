#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace binrelay {

// The first byte of a client's request.
enum class Command : std::uint8_t {
  kQuit = 0x01,
  kUseDatabase = 0x02,
  kQuery = 0x03,
  kFieldList = 0x04,
  kStatistics = 0x09,
  kKill = 0x0c,
  kPing = 0x0e,
  kDump = 0x12,
  kRegisterReplica = 0x15,
  kPrepare = 0x16,
  kExecute = 0x17,
  kSendLongData = 0x18,
  kCloseStatement = 0x19,
  kResetStatement = 0x1a,
  kSetOption = 0x1b,
  kFetch = 0x1c,
  kDumpGtid = 0x1e,
  kResetConnection = 0x1f,
};

inline std::string CommandPacket(Command command, Bytes argument = "") {
  return static_cast<char>(command) + std::string(argument);
}

}  // namespace binrelay
