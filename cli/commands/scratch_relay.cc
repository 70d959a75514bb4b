#include "cli/commands/scratch_relay.h"

#include <cstdlib>
#include <filesystem>

#include "proxy/reasons.h"
#include "relaystore/retention/sweep.h"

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
  TRY(RunUntil([this] { return source_end().has_value(); }));
  return *source_end();
}

Result<std::shared_ptr<const StoreView>> ScratchRelay::NextView() {
  if (given_ != nullptr) TRY(DeleteFilesBefore(*given_));
  const auto is_over = [this] {
    return !follow_ && given_ != nullptr && source_end() &&
           ComparePositions(given_->End().position, *source_end()) >= 0;
  };
  const Published<StoreView>& views = relay_->mirror().view;
  TRY(RunUntil([&] { return is_over() || (views.Get() != given_ && !views.Get()->empty()); }));
  return is_over() ? nullptr : given_ = views.Get();
}

Result<std::shared_ptr<const StoreView>> ScratchRelay::FetchAhead(const Position& end) {
  constexpr std::uint64_t kMostBytesAhead = std::uint64_t{1} << 30;
  const Published<StoreView>& views = relay_->mirror().view;
  TRY(RunUntil([&] {
    const auto view = views.Get();
    return !std::is_lt(ComparePositions(view->End().position, end)) ||
           view->DiskBytes() > kMostBytesAhead;
  }));
  return given_ = views.Get();
}

// A source that was never reached is an error. One that is lost is tried again only under `follow`.
Status ScratchRelay::RunUntil(const std::function<bool()>& done) {
  constexpr Duration kPatience = std::chrono::seconds(5);
  Status error;
  Instant failing_since = loop_->Now();
  loop_->RunWhile([&] {
    const auto link = relay_->mirror().link.Get();

    if (link->state == Link::State::kFollowing) {
      failing_since = loop_->Now();
      if (!source_end())
        error = Status::Io(
            "cannot find where the source's binlog ends; the source's account needs REPLICATION "
            "CLIENT");
    }
    const bool gives_up =
        (!follow_ || given_ == nullptr) && loop_->Now() - failing_since > kPatience;
    // An account may be locked for a moment.
    const bool has_stopped = link->state == Link::State::kStopped &&
                             (given_ == nullptr || !IsSourceRefusedLogin(link->error));
    if (has_stopped || gives_up) error = link->error;
    return error.ok() && !done();
  });
  return error;
}

Status ScratchRelay::DeleteFilesBefore(const StoreView& view) {
  const Published<StoreView>& views = relay_->mirror().view;
  const auto oldest = [&views] { return (*views.Get())[0]->id(); };
  const SegmentId before = oldest();
  if (before >= OldestWithRowsFor(*view.live)) return Status::Ok();
  relay_->purger().Forget(OldestWithRowsFor(*view.live));
  return oldest() == before ? Status::Ok() : SweepPurged(folder_, *views.Get());
}

void RemoveScratchFolder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace binrelay
