#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "base/status.h"
#include "protocol/wire/commands.h"

namespace binrelay {

// Follows the packets of a server's reply to one command, to say what each is and where the reply
// ends. It keeps none of them, so a reply of any size can stream through.
class ReplyTracker {
 public:
  enum class Part { kColumn, kRow, kError, kOther };

  explicit ReplyTracker(Command command);

  // True from the start for a command that gets no reply.
  bool done() const { return state_ == State::kDone; }
  Result<Part> OnPacket(Bytes payload);
  // The flags of the last OK or EOF packet, if there was one.
  std::optional<std::uint16_t> status() const { return status_; }

 private:
  enum class State { kSinglePacket, kResultStart, kColumns, kRows, kPrepareStart, kLists, kDone };

  Status Advance(Bytes payload);
  Status StartPrepared(Bytes payload);
  Status EndPart(Bytes payload);

  State state_;
  int lists_left_ = 0;  // Lists of definitions that each end in EOF.
  std::optional<std::uint16_t> status_;
};

}  // namespace binrelay
