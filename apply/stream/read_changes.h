#pragma once

// The library's front door: the changes in a relay's data folder, as calls of a handler.

#include <functional>

#include "apply/stream/changes.h"
#include "apply/stream/field_text.h"
#include "protocol/binlog/start_point.h"
#include "relaystore/storage.h"

namespace binrelay {

class SchemaHistory;

struct ReadOptions {
  StartPoint start;
  std::optional<std::uint32_t> epoch;  // For a position in a file that several epochs have.
  bool follow = false;                 // Whether to wait for more at the end.
  // Whether a row's table has its columns' names and the members of its ENUMs and SETs wherever
  // the schema history knows them, and not only where the source logs them. Signs and character
  // sets are filled in either way.
  bool names = false;
  // A history of the caller's own, to seed or to ask for more. It is caught up with each view.
  // Without one, the folder's is used, or where there is no folder, what the stored DDL tells.
  std::shared_ptr<SchemaHistory> schemas = nullptr;
};

// `folder` is one source's, such as "binrelay-data/default". It works beside a running relay, and
// sees all that is durable. Returns at the end, or with the first error, also a handler's.
Status ReadChanges(const std::string& folder, const ReadOptions& options, ChangeHandler& handler);
// The same for a folder that is encrypted.
Status ReadChanges(const std::string& folder, const StorageOptions& storage,
                   const ReadOptions& options, ChangeHandler& handler);

class StoreReader;
struct StoreView;

// The same for any store. `next_view` gives a first view that is not empty, then each time a later
// one, for which it may wait, and at the end null.
Status ReadChanges(const std::shared_ptr<StoreReader>& reader,
                   const std::function<Result<std::shared_ptr<const StoreView>>()>& next_view,
                   const ReadOptions& options, ChangeHandler& handler);

}  // namespace binrelay
