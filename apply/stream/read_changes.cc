#include "apply/stream/read_changes.h"

#include "apply/stream/change_stream.h"
#include "apply/stream/describing_handler.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/read/folder_watch.h"

namespace binrelay {
namespace {

using View = std::shared_ptr<const StoreView>;

constexpr std::size_t kCacheBytes = std::size_t{8} << 20;

Status ReadViews(const std::shared_ptr<StoreReader>& reader,
                 const std::function<Result<View>()>& next_view, FolderWatch* watch,
                 const ReadOptions& options, ChangeHandler& handler) {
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
      if (watch != nullptr) watch->PassTo(stream->place().segment);
      const Result<bool> step = stream->Step(describer);
      if (!step.ok()) return step.status().In("at " + stream->bookmark().position.ToString());
      moved = *step;
    }
    TRY(handler.OnCaughtUp());
  }
}

}  // namespace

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
  return ReadViews(
      std::make_shared<StoreReader>(opened, kCacheBytes), [&watch] { return watch.Next(); }, &watch,
      with_schemas, handler);
}

Status ReadChanges(const std::shared_ptr<StoreReader>& reader,
                   const std::function<Result<View>()>& next_view, const ReadOptions& options,
                   ChangeHandler& handler) {
  return ReadViews(reader, next_view, nullptr, options, handler);
}

}  // namespace binrelay
