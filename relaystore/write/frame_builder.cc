#include "relaystore/write/frame_builder.h"

#include <algorithm>

namespace binrelay {

FrameBuilder::FrameBuilder(Place start, std::size_t frame_bytes)
    : segment_(start.segment),
      frame_bytes_(frame_bytes),
      end_(start.offset),
      start_(start.offset) {}

void FrameBuilder::Resume(const Frame& open) {
  Reallocate(std::max(frame_bytes_, open.size()), open.events_in_memory());
  start_ = open.start;
  end_ = open.end;
  summary_ = open.summary;
}

Status FrameBuilder::Append(const Event& event) {
  TRY_ASSIGN(const auto role, tracker_.OnEvent(event));
  if (size_ + event.size() > capacity_) MakeRoom(event.size());
  BINRELAY_ASSERT(size_ + event.size() <= capacity_);
  size_ += event.bytes().copy(memory_.get() + size_, event.size());
  if (tracker_.inside()) return Status::Ok();

  if (role == TransactionTracker::Role::kEnds) {
    summary_.Add(tracker_.transaction(), {segment_, end_});
    last_commit_ = tracker_.transaction().end_time;
  }
  const bool began_in_earlier_frame = end_ < start_;
  end_ = next_offset();
  if (began_in_earlier_frame) Cut(size_, Frame::Kind::kWhole);
  return Status::Ok();
}

void FrameBuilder::DropUnfinished() {
  tracker_.Reset();
  std::erase_if(full_, [this](const auto& frame) { return frame->start >= end_; });
  start_ = std::min(start_, end_);
  size_ = whole_bytes();
}

void FrameBuilder::Finish() {
  if (whole_bytes() > 0) Cut(whole_bytes(), Frame::Kind::kWhole);
  if (size_ > 0) Cut(size_, Frame::Kind::kContinues);
}

std::shared_ptr<const Frame> FrameBuilder::OpenFrame() const {
  if (whole_bytes() == 0) return nullptr;
  return std::make_shared<const Frame>(
      Frame{.start = start_, .end = end_, .summary = summary_, .memory = memory_});
}

void FrameBuilder::MakeRoom(std::size_t event_bytes) {
  if (whole_bytes() > 0) Cut(whole_bytes(), Frame::Kind::kWhole);
  if (size_ + event_bytes <= capacity_) return;
  if (size_ > 0) Cut(size_, Frame::Kind::kContinues);
  Reallocate(std::max(frame_bytes_, event_bytes), "");
}

// Makes a frame of the first `bytes`, and moves the rest to a new open frame.
void FrameBuilder::Cut(std::size_t bytes, Frame::Kind kind) {
  // Views end where whole frames do, and that must be between transactions.
  BINRELAY_ASSERT(kind != Frame::Kind::kWhole || start_ + bytes == end_);
  full_.push_back(std::make_shared<const Frame>(Frame{.start = start_,
                                                      .end = start_ + bytes,
                                                      .kind = kind,
                                                      .summary = std::exchange(summary_, {}),
                                                      .memory = memory_}));
  start_ += bytes;
  const Bytes rest(memory_.get() + bytes, size_ - bytes);
  Reallocate(rest.empty() ? 0 : std::max(frame_bytes_, rest.size()), rest);
}

void FrameBuilder::Reallocate(std::size_t capacity, Bytes keep) {
  std::shared_ptr<char[]> memory;
  if (capacity > 0) memory = std::make_unique_for_overwrite<char[]>(capacity);
  size_ = keep.copy(memory.get(), keep.size());
  memory_ = std::move(memory);
  capacity_ = capacity;
}

}  // namespace binrelay
