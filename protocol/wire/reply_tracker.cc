#include "protocol/wire/reply_tracker.h"

#include "protocol/wire/replies.h"

namespace binrelay {

ReplyTracker::ReplyTracker(Command command) {
  switch (command) {
    case Command::kQuery:
    case Command::kExecute:
      state_ = State::kResultStart;
      break;
    case Command::kFetch:
      state_ = State::kRows;
      break;
    case Command::kPrepare:
      state_ = State::kPrepareStart;
      break;
    case Command::kFieldList:
      state_ = State::kLists;
      lists_left_ = 1;
      break;
    case Command::kSendLongData:
    case Command::kCloseStatement:
      state_ = State::kDone;
      break;
    default:
      state_ = State::kSinglePacket;
  }
}

Result<ReplyTracker::Part> ReplyTracker::OnPacket(Bytes payload) {
  if (IsErrPacket(payload)) {
    state_ = State::kDone;
    return Part::kError;
  }
  const State before = state_;
  TRY(Advance(payload));
  if (IsEofPacket(payload)) return Part::kOther;
  if (before == State::kColumns) return Part::kColumn;
  return before == State::kRows ? Part::kRow : Part::kOther;
}

Status ReplyTracker::Advance(Bytes payload) {
  switch (state_) {
    case State::kSinglePacket:
      state_ = State::kDone;
      return Status::Ok();
    case State::kResultStart:
      if (IsOkPacket(payload)) return EndPart(payload);
      if (payload.empty() || payload.starts_with('\xfb') || IsEofPacket(payload)) {
        return Status::Protocol("the reply is neither OK nor a result set");
      }
      state_ = State::kColumns;
      return Status::Ok();
    case State::kColumns:
    case State::kRows:
      return IsEofPacket(payload) ? EndPart(payload) : Status::Ok();
    case State::kPrepareStart:
      return StartPrepared(payload);
    case State::kLists:
      if (IsEofPacket(payload) && --lists_left_ == 0) state_ = State::kDone;
      return Status::Ok();
    case State::kDone:
      break;
  }
  return Status::Protocol("a packet follows the end of the reply");
}

Status ReplyTracker::StartPrepared(Bytes payload) {
  ByteReader in(payload);
  in.Skip(5);  // OK marker and statement id.
  const bool has_columns = in.U16() > 0;
  const bool has_parameters = in.U16() > 0;
  if (!in.ok()) return Status::Protocol("malformed reply to a prepare command");
  lists_left_ = (has_columns ? 1 : 0) + (has_parameters ? 1 : 0);
  state_ = lists_left_ > 0 ? State::kLists : State::kDone;
  return Status::Ok();
}

Status ReplyTracker::EndPart(Bytes payload) {
  TRY_ASSIGN(status_, ParseStatusFlags(payload));
  if (state_ == State::kColumns) {
    // With a cursor, rows come only when the client fetches them.
    state_ = (*status_ & server_status::kCursorExists) != 0 ? State::kDone : State::kRows;
  } else {
    state_ = (*status_ & server_status::kMoreResults) != 0 ? State::kResultStart : State::kDone;
  }
  return Status::Ok();
}

}  // namespace binrelay
