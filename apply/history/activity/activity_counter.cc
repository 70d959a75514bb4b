#include "apply/history/activity/activity_counter.h"

#include "relaystore/read/seek.h"
#include "relaystore/retention/plan.h"

namespace binrelay {
namespace {

std::int64_t SecondOf(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

ActivityCounter::ActivityCounter(const StoreFolder& folder, const std::atomic<bool>& stops)
    : reader_(std::make_shared<StoreReader>(folder.With(nullptr), 2 * kDefaultFrameBytes)),
      stops_(stops),
      activity_(Activity::Load(folder)) {}

bool ActivityCounter::Count(const std::shared_ptr<const StoreView>& view, Duration limit) {
  // An import has put files in front.
  if (!stream_ && SecondOf(BeginningTime(*(*view)[view->FirstLocal()])) < activity_.first_second)
    activity_ = {};
  activity_.ForgetBefore(SecondOf(BeginningTime(*(*view)[0])));
  if (stream_ && !stream_->Refresh(view).ok()) stream_.reset();

  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!stops_ && std::chrono::steady_clock::now() < deadline) {
    if (resumes_at_.segment > view->live->id()) return true;
    const Status opened = stream_ ? Status::Ok() : Open(view);
    const Result<bool> moved = opened.ok() ? stream_->Step(*this) : opened;
    if (moved.ok() && !*moved) return true;
    if (!moved.ok()) PassOverFailure(*view);
  }
  return false;
}

// The counted place may be ahead of a store that has lost its last moments in a crash.
Place ActivityCounter::FindPlace(const StoreView& view) const {
  Place place = std::max(resumes_at_, Place{view[view.FirstLocal()]->id(), kFirstEventPos});
  for (const auto& file : view.Named(activity_.counted.file)) {
    if (file->epoch().token != activity_.epoch_token) continue;
    place = std::max(place, Place{file->id(), std::min(activity_.counted.offset, file->end)});
  }
  while (!view.IndexOf(place.segment)) place = {place.segment.next(), kFirstEventPos};
  return place;
}

Status ActivityCounter::Open(const std::shared_ptr<const StoreView>& view) {
  const Place place = FindPlace(*view);
  TRY_ASSIGN(Boundary boundary,
             SeekOffset(*reader_, (*view)[*view->IndexOf(place.segment)], place.offset));
  stream_.emplace(reader_, view,
                  StreamStart{{place.segment, boundary.offset}, std::move(boundary.before)});
  return Status::Ok();
}

// First without that transaction, and then without the rest of its file.
void ActivityCounter::PassOverFailure(const StoreView& view) {
  const SegmentId file = stream_ ? stream_->place().segment : FindPlace(view).segment;
  stream_.reset();
  if (std::exchange(unreadable_, begun_) == begun_) resumes_at_ = {file.next(), kFirstEventPos};
}

// A slow transaction may bear an earlier time than those before it. It counts under the latest so
// far, since that is where --since finds it. A time in the future must not stretch the chart.
Result<bool> ActivityCounter::OnBegin(const SourceTransaction& transaction) {
  begun_ = transaction.place;
  second_ = std::max(
      {second_, activity_.last_second, SecondOf(std::min(transaction.time, WallClockNow()))});
  rows_.clear();
  return !transaction.is_gap && begun_ != unreadable_;
}

Status ActivityCounter::OnRow(const RowChange& change) {
  ++rows_[change.table][static_cast<std::size_t>(change.op)];
  return stops_ ? Status::Io("stopping") : Status::Ok();
}

Status ActivityCounter::OnSynced(const Position& position, const GtidSet& /*gtids*/,
                                 bool /*force*/) {
  for (const auto& [table, rows] : std::exchange(rows_, {}))
    activity_.Add(table->name, second_, rows);
  activity_.epoch_token = stream_->bookmark().epoch_token;
  activity_.counted = position;
  return Status::Ok();
}

}  // namespace binrelay
