#pragma once

// How the commands that read a data folder find their way in it.

#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "relaystore/retention/folder_hold.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

// Where a command finds its stores.
struct StorePlace {
  Config config;
  std::string name;  // Of the source. Empty for all, or the only one.
  // With an archive, and either no data folder on the command line or none on the disk.
  bool is_archive_alone = false;

  static Result<StorePlace> Of(const StoreArguments& arguments);
};

// The folder of the named source, or without a name those of all. Never empty. They come without
// keys and archive.
Result<std::vector<StoreFolder>> FindSourceFolders(FileSystem& fs, const std::string& data_dir,
                                                   const std::string& name);
// The same, where a name is needed if there are several.
Result<StoreFolder> FindSourceFolder(FileSystem& fs, const StorePlace& place);
// The same among the sources of an archive.
Result<std::vector<std::string>> FindArchivedSources(const StorePlace& place);

struct StoredSource {
  StoreFolder folder;
  StoreView view;  // All that is durable. Not empty.
  std::optional<std::uint32_t> epoch;
  std::shared_ptr<const FolderHold> hold;  // On all of the view. Null for the archive alone.

  // From the data folder, or from the archive alone.
  static Result<StoredSource> Open(FileSystem& fs, const StoreArguments& arguments);

  // The files of the chosen epoch, or else of all.
  StoreView::Segments Files() const;
  // The one among them with this name.
  Result<std::shared_ptr<const Segment>> File(std::string_view name) const;
};

}  // namespace binrelay
