#include "apply/stream/read_changes.h"

#include <thread>

#include "apply/stream/change_stream.h"
#include "apply/stream/describing_handler.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/recovery.h"

namespace binrelay {
namespace {

using View = std::shared_ptr<const StoreView>;

constexpr std::size_t kCacheBytes = std::size_t{8} << 20;

// Every commit changes the journal, so nothing else is read until that has changed.
class FolderWatch {
 public:
  FolderWatch(StoreFolder folder, bool follow) : folder_(std::move(folder)), follow_(follow) {}

  Result<View> Next() {
    if (end_ && !follow_) return nullptr;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
      const Result<std::string> journal = ReadFile(folder_.fs(), folder_.JournalPath());
      if (journal.ok() && std::exchange(journal_, *journal) == *journal && end_) continue;
      TRY_ASSIGN(RecoveredStore store, RecoverStore(folder_));
      if (store.view.empty() && !follow_)
        return Status::NotFound(folder_.path() + " holds no binlogs yet");
      if (store.view.empty() || store.view.EndPlace() <= end_) continue;
      end_ = store.view.EndPlace();
      return std::make_shared<const StoreView>(std::move(store.view));
    }
  }

 private:
  StoreFolder folder_;
  bool follow_;
  std::string journal_;
  std::optional<Place> end_;
};

}  // namespace

std::function<Result<View>()> WatchFolder(const StoreFolder& folder, bool follow) {
  return [watch = std::make_shared<FolderWatch>(folder, follow)] { return watch->Next(); };
}

Status ReadChanges(const std::string& folder, const ReadOptions& options, ChangeHandler& handler) {
  return ReadChanges(folder, StorageOptions(), options, handler);
}

Status ReadChanges(const std::string& folder, const StorageOptions& storage,
                   const ReadOptions& options, ChangeHandler& handler) {
  PosixFileSystem fs;
  TRY_ASSIGN(const StoreFolder opened, OpenStoreFolder({fs, folder}, storage));
  FolderWatch watch(opened, options.follow);
  ReadOptions with_schemas = options;
  if (!options.schemas) with_schemas.schemas = std::make_shared<SchemaHistory>(opened);
  return ReadChanges(
      std::make_shared<StoreReader>(opened, kCacheBytes), [&watch] { return watch.Next(); },
      with_schemas, handler);
}

Status ReadChanges(const std::shared_ptr<StoreReader>& reader,
                   const std::function<Result<View>()>& next_view, const ReadOptions& options,
                   ChangeHandler& handler) {
  const auto schemas = options.schemas ? options.schemas : std::make_shared<SchemaHistory>();
  DescribingHandler describer(*schemas, options.names, handler);
  std::optional<ChangeStream> stream;
  while (true) {
    TRY_ASSIGN(const View view, next_view());
    if (view == nullptr)
      return stream ? Status::Ok() : Status::NotFound(options.start.ToString() + " is not stored");
    if (!stream) {
      const Result<StreamStart> start = FindStart(*reader, *view, options.start, options.epoch);
      if (start.status().Is(kNotYetStored)) continue;
      TRY(start.status());
      stream.emplace(reader, view, *start);
    }
    TRY(stream->Refresh(view));
    TRY(schemas->CatchUp(reader, view));
    for (bool moved = true; moved;) {
      const Result<bool> step = stream->Step(describer);
      if (!step.ok()) return step.status().In("at " + stream->bookmark().position.ToString());
      moved = *step;
    }
    TRY(handler.OnCaughtUp());
  }
}

}  // namespace binrelay
