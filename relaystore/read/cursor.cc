#include "relaystore/read/cursor.h"

#include <fmt/core.h>

namespace binrelay {

Cursor::Cursor(std::shared_ptr<StoreReader> reader, std::shared_ptr<const StoreView> view,
               Place start)
    : reader_(std::move(reader)),
      view_(std::move(view)),
      index_(view_->IndexOf(start.segment).value_or(view_->size())),
      offset_(start.offset) {
  BINRELAY_ASSERT(index_ < view_->size());  // Or a file that was held has been purged.
}

Status Cursor::Refresh(std::shared_ptr<const StoreView> view) {
  const std::optional<std::size_t> index = view->IndexOf(segment().id());
  if (!index) return PurgedMeanwhile(segment());
  index_ = *index;
  view_ = std::move(view);
  return Status::Ok();
}

Cursor::Ahead Cursor::ahead() const {
  if (offset_ < segment().end) return Ahead::kEvents;
  return index_ + 1 < view_->size() ? Ahead::kNextFile : Ahead::kNothing;
}

Result<Chunk> Cursor::Read() const {
  TRY_ASSIGN(const Chunk frame, reader_->Read(segment(), offset_));
  return frame.From(offset_);
}

Task<Result<Chunk>> Cursor::Read(Scheduler& scheduler) const {
  if (const auto frame = reader_->Peek(segment(), offset_)) co_return frame->From(offset_);
  std::function<Result<Chunk>()> read = [copy = *this] { return copy.Read(); };
  co_return co_await RunOffLoop(scheduler, std::move(read), BlockingOf(segment()));
}

Status Cursor::EnterNextFile() {
  if (next_file().id() != segment().id().next()) {
    return Status::Corrupt(fmt::format(
        "the stored files between {} and {} are lost; stop the relay and run binrelay repair",
        segment().name(), next_file().name()));
  }
  ++index_;
  offset_ = kFirstEventPos;
  return Status::Ok();
}

}  // namespace binrelay
