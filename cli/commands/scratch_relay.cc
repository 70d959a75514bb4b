#include "cli/commands/scratch_relay.h"

#include <cstdlib>
#include <filesystem>

namespace binrelay {

Result<std::unique_ptr<ScratchRelay>> ScratchRelay::Open(RelayOptions options, bool follow) {
  const char* const parent = std::getenv("TMPDIR");
  std::string folder = std::string(parent != nullptr ? parent : "/tmp") + "/binrelay-tail-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return Status::FromErrno(errno, "cannot create " + folder);
  auto scratch = std::make_unique<ScratchRelay>(folder, follow);
  options.listen = {};
  TRY_ASSIGN(scratch->relay_,
             Relay::Open(options, scratch->folder_, scratch->loop_->runtime(), Log()));
  return scratch;
}

ScratchRelay::ScratchRelay(std::string folder, bool follow)
    : folder_(fs_, std::move(folder)), follow_(follow) {}

ScratchRelay::~ScratchRelay() {
  relay_.reset();
  loop_.reset();  // Waits for a write that is under way.
  RemoveScratchFolder(folder_.path());
}

Result<Position> ScratchRelay::AwaitSourceEnd() {
  TRY(RunUntil([this] { return source_end_.has_value(); }));
  return *source_end_;
}

Result<std::shared_ptr<const StoreView>> ScratchRelay::NextView() {
  if (given_ != nullptr) TRY(DeleteFilesBefore(*given_));
  const auto is_over = [this] {
    return !follow_ && given_ != nullptr && source_end_ &&
           ComparePositions(given_->End().position, *source_end_) >= 0;
  };
  const Published<StoreView>& views = relay_->mirror().view;
  TRY(RunUntil([&] { return is_over() || (views.Get() != given_ && !views.Get()->empty()); }));
  return is_over() ? nullptr : given_ = views.Get();
}

// A source that was never reached is an error. One that is lost is tried again only under `follow`.
Status ScratchRelay::RunUntil(const std::function<bool()>& done) {
  constexpr Duration kPatience = std::chrono::seconds(5);
  Status error;
  Instant failing_since = loop_->Now();
  loop_->RunWhile([&] {
    const auto link = relay_->mirror().link.Get();
    source_end_ = link->first_end;
    if (link->state == Link::State::kFollowing) {
      failing_since = loop_->Now();
      if (!source_end_) error = Status::Io("the source's account needs REPLICATION CLIENT");
    }
    const bool gives_up =
        (!follow_ || given_ == nullptr) && loop_->Now() - failing_since > kPatience;
    if (link->state == Link::State::kStopped || gives_up) error = link->error;
    return error.ok() && !done();
  });
  return error;
}

// An undecided XA transaction's rows are read at its commit.
Status ScratchRelay::DeleteFilesBefore(const StoreView& view) {
  SegmentId needed = view.live->id();
  for (const auto& [xid, place] : view.live->after.prepared_xa)
    needed = std::min(needed, place.segment);
  const auto is_written = [&] { return view[*view.IndexOf(first_kept_)]->sealed == nullptr; };
  for (; first_kept_ < needed && is_written(); first_kept_ = first_kept_.next()) {
    TRY(fs_.Remove(folder_.SegmentPath(first_kept_)));
    TRY(fs_.Remove(folder_.IndexPath(first_kept_)));
  }
  return Status::Ok();
}

void RemoveScratchFolder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace binrelay
