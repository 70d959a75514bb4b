#pragma once

// How the commands that read a data folder find their way in it.

#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

// The folder of the named source, or without a name those of all. Never empty.
Result<std::vector<StoreFolder>> FindSourceFolders(FileSystem& fs, const StoreArguments& arguments);
// The same, where a name is needed if there are several.
Result<StoreFolder> FindSourceFolder(FileSystem& fs, const StoreArguments& arguments);

struct StoredSource {
  StoreFolder folder;
  StoreView view;  // All that is durable. Not empty.
  std::optional<std::uint32_t> epoch;

  static Result<StoredSource> Open(FileSystem& fs, const StoreArguments& arguments);

  // The files of the chosen epoch, or else of all.
  StoreView::Segments Files() const;
  // The one among them with this name.
  Result<std::shared_ptr<const Segment>> File(std::string_view name) const;
};

}  // namespace binrelay
