#include "apply/history/tail.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "apply/history/change_printer.h"
#include "apply/history/seek_when.h"
#include "apply/stream/change_stream.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

constexpr auto kSaveInterval = std::chrono::milliseconds(250);

// Only a file can be synced. What a pipe has taken is its reader's to keep.
Status SyncOutput() {
  if (fdatasync(STDOUT_FILENO) == 0 || errno == EINVAL || errno == EROFS) return Status::Ok();
  return Status::FromErrno(errno, "cannot write to standard output");
}

// For a point that the store does not reach. Only a time may lie beyond its end.
Status CheckIsTime(std::string_view flag, const std::optional<When>& when) {
  if (!when || std::holds_alternative<WallTime>(when->point())) return Status::Ok();
  return Status::NotFound(fmt::format("{}: {} is not stored", flag, when->ToString()));
}

class TailRun {
 public:
  TailRun(const TailInput& input, const TailOptions& options, ChangeFormat& format)
      : input_(input),
        options_(options),
        filter_(options.filter),
        printer_(filter_, input.schemas, format, options.log),
        saved_(options.resumes) {}

  Status Run() {
    while (!IsAtUntil()) {
      TRY_ASSIGN(const View view, input_.next_view());
      if (view == nullptr) return EndEarly();
      TRY(input_.schemas.CatchUp(input_.reader, view));
      TRY(SeekUntil(view));
      TRY(stream_ ? stream_->Refresh(view) : Start(view));
      if (stream_) TRY(Read(*stream_));
      if (!stream_ && until_ && is_before_since_) return UntilIsBeforeSince();
      if (options_.follow) WarnOfFilter();
    }
    return printer_.CheckFilter();
  }

 private:
  using View = std::shared_ptr<const StoreView>;
  using Clock = std::chrono::steady_clock;

  bool IsAtUntil() const { return stream_ && until_ && stream_->place() >= *until_; }

  Status SeekUntil(const View& view) {
    if (!filter_.until || until_) return Status::Ok();
    const auto found = SeekWhen(input_.reader, view, *filter_.until, options_.epoch);
    TRY(found.status().In("--until"));
    if (const std::optional<StreamStart>& at = *found) until_ = at->place;
    return !until_ && input_.has_one_view ? CheckIsTime("--until", filter_.until) : Status::Ok();
  }

  // Leaves the stream unopened while the store has yet to reach its start.
  Status Start(const View& view) {
    Result<StreamStart> start = FindOwnStart(*view);
    if (start.status().Is(kNotYetStored)) return Status::Ok();
    TRY(start.status());
    if (filter_.since) TRY(MoveToSince(view, *filter_.since, *start));
    if (is_before_since_) return Status::Ok();
    starts_after_anonymous_ = start->before.last == TransactionSummary::Last::kAnonymous ||
                              (options_.resumes && options_.resumes->follows_anonymous);
    ChangeStream& stream = stream_.emplace(input_.reader, view, *start);
    stream.Screen(printer_);
    return Save(stream);
  }

  Result<StreamStart> FindOwnStart(const StoreView& view) const {
    if (!options_.resumes) {
      return FindStart(*input_.reader, view, options_.start.value_or(StartPoint()), options_.epoch);
    }
    Result<StreamStart> start = FindStart(*input_.reader, view, options_.resumes->mark);
    TRY(start.status().In("the checkpoint " + options_.checkpoint_path));
    return start;
  }

  Status MoveToSince(const View& view, const When& when, StreamStart& start) {
    const auto found = SeekWhen(input_.reader, view, when, options_.epoch);
    // The same command line must still work once what --since named has been purged.
    if (options_.resumes && found.status().code() == Status::Code::kNotFound) return Status::Ok();
    TRY(found.status().In("--since"));
    const std::optional<StreamStart>& since = *found;
    is_before_since_ = !since;
    if (!since) return Status::Ok();
    if (until_ && *until_ < since->place) return UntilIsBeforeSince();
    if (start.place < since->place || (!options_.start && !options_.resumes)) {
      start.place = since->place;
      start.before = since->before;
    }
    return Status::Ok();
  }

  // What came before an error is printed and counts. The transaction with the error does not.
  Status Read(ChangeStream& stream) {
    for (bool moved = true; moved && !IsAtUntil() && !options_.is_stopping();) {
      EnterFile(stream);
      const Result<bool> step = stream.Step(printer_);
      if (!step.ok()) {
        TRY(Save(stream));
        return step.status().In("at " + stream.bookmark().position.ToString());
      }
      moved = *step;
      if (!options_.checkpoint_path.empty() && Clock::now() >= next_save_) TRY(Save(stream));
    }
    TRY(printer_.OnCaughtUp());
    return Save(stream);
  }

  void EnterFile(const ChangeStream& stream) {
    const SegmentId id = stream.place().segment;
    if (std::exchange(file_, id) == id) return;
    input_.on_file(id);
    printer_.EnterFile(stream.view()[stream.view().IndexOf(id).value_or(0)]->header);
  }

  Status Save(const ChangeStream& stream) {
    TRY(printer_.Flush());
    if (options_.checkpoint_path.empty()) return Status::Ok();
    const TailCheckpoint now{stream.bookmark(),
                             printer_.follows_anonymous().value_or(starts_after_anonymous_)};
    if (saved_ != now) {
      TRY(SyncOutput());
      TRY(now.Save(fs_, options_.checkpoint_path));
      saved_ = now;
    }
    next_save_ = Clock::now() + kSaveInterval;
    return Status::Ok();
  }

  // A table with the column may yet come, so it is no error while following.
  void WarnOfFilter() {
    const Status applied = printer_.CheckFilter();
    if (!applied.ok() && !std::exchange(has_warned_of_filter_, true)) {
      options_.log.Warning(applied.message());
    }
  }

  static Status UntilIsBeforeSince() { return Status::Invalid("--until comes before --since"); }

  // The store ended before --until, or even before the start.
  Status EndEarly() const {
    if (!stream_ && !is_before_since_) {
      return Status::NotFound(
          options_.resumes
              ? fmt::format("the checkpoint {} is at {}, which is not stored yet",
                            options_.checkpoint_path, options_.resumes->mark.position.ToString())
              : options_.start.value_or(StartPoint()).ToString() + " is not stored");
    }
    TRY(stream_ ? CheckIsTime("--until", filter_.until) : CheckIsTime("--since", filter_.since));
    if (!stream_) {
      options_.log.Warning(
          "--since is after the newest stored transaction. A time without a zone is UTC");
    }
    return printer_.CheckFilter();
  }

  const TailInput& input_;
  const TailOptions& options_;
  const ChangeFilter& filter_;
  ChangePrinter printer_;
  PosixFileSystem fs_;

  std::optional<ChangeStream> stream_;
  SegmentId file_;
  std::optional<Place> until_;    // Nothing until the store has come to it.
  bool is_before_since_ = false;  // Whether the store has yet to come to --since.
  bool starts_after_anonymous_ = false;
  bool has_warned_of_filter_ = false;
  std::optional<TailCheckpoint> saved_;
  Clock::time_point next_save_;
};

}  // namespace

Status TailChanges(const TailInput& input, const TailOptions& options, ChangeFormat& format) {
  return TailRun(input, options, format).Run();
}

}  // namespace binrelay
