#pragma once

// Opens a source's folder with its keys and its archive. Everything here blocks.

#include <optional>

#include "base/log.h"
#include "bucket/bucket.h"
#include "relaystore/keys/keyring.h"
#include "relaystore/store_folder.h"
#include "relaystore/view.h"

namespace binrelay {

struct StorageOptions {
  // Has a folder for each source, of the same name. Without a URL, a store is read with the archive
  // that its relay last used.
  BucketLocation archive;
  std::optional<MasterKeys> keys;
};

// For a reader. It changes nothing, and sends no request.
Result<StoreFolder> OpenStoreFolder(const StoreFolder& folder, const StorageOptions& options);

// For a writer, which holds the data folder's lock. From now on the last key encrypts.
Result<StoreFolder> PrepareStoreFolder(const StoreFolder& folder, const StorageOptions& options);

// For a relay: the same, but the folder also remembers its archive, and an unused one takes up the
// history that is there.
Result<StoreFolder> StartStoreFolder(const StoreFolder& folder, const StorageOptions& options,
                                     const Log& log);

struct ArchivedStore {
  StoreFolder folder;
  StoreView view;
  std::shared_ptr<Archive> archive;
};

// For both, the options must name an archive.
Result<std::vector<std::string>> ListArchivedSources(const StorageOptions& options);
// One source's archive, without any data folder.
Result<ArchivedStore> OpenArchivedStore(const std::string& source, const StorageOptions& options);
// The same for a folder that has an archive.
Result<ArchivedStore> OpenArchivedStore(const StoreFolder& folder, const StorageOptions& options);

}  // namespace binrelay
