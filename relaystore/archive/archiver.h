#pragma once

#include <functional>

#include "base/log.h"
#include "relaystore/archive/catalog_writer.h"
#include "relaystore/archive/file_upload.h"
#include "relaystore/archive/kinship.h"
#include "relaystore/archive/policy.h"

namespace binrelay {

// What the archive holds, as a relay last knew.
struct ArchiveProgress {
  std::shared_ptr<const Coordinates> end;  // Null while it holds nothing.
  Place place;                             // The same point.
  ArchiveCover cover;
  std::size_t files = 0;
  std::uint64_t bytes = 0;
};

struct ArchiverOptions {
  ArchivePolicy policy;
  std::string relay;  // For these two, see ArchiveLease.
  std::string address;
  std::uint64_t batch_bytes = std::uint64_t{256} << 20;  // A backlog is committed in such steps.
  // Called whenever that is learnt, on the archiver's thread.
  std::function<void(const ArchiveProgress&)> on_progress = [](const ArchiveProgress&) {};
  std::function<Instant()> now = [] {
    return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
  };
  std::function<WallTime()> wall_now = WallClockNow;
};

// Keeps a folder's archive equal to what is durable in the folder. It has no thread of its own: it
// is for one at a time, and everything blocks. After any error the same call may be made again.
class Archiver {
 public:
  // What is uploaded again although the archive has it.
  enum class Renewal { kNothing, kCatalog, kCatalogAndOpenFile };

  // The folder must have an archive.
  Archiver(const StoreFolder& folder, ArchiverOptions options, const Log& log);

  // How often Step() is to be called.
  Duration period() const;
  // As it was last read or written.
  const Catalog& catalog() const { return writer_.catalog(); }
  // Does what is due. Files from `first_needed` on stay, whatever their age. The view must have
  // something durable, and its files must stay in the folder until the cover has them.
  // A relay that is not fetching holds the lease only while it has something to upload, so that it
  // is never in the way of one that is.
  Status Step(const StoreView& view, SegmentId first_needed, bool is_fetching);
  // Whether the archive has all that is durable in the view.
  bool HasAllOf(const StoreView& view) const;
  // Uploads all that is durable, without delay.
  Status Flush(const StoreView& view, Renewal renewal = Renewal::kNothing);
  // The same, unless there is nothing to upload.
  Status FlushIfBehind(const StoreView& view);
  // Puts a closed file of the folder in place of the archive's copy. Flush() must have succeeded.
  Status Replace(const Segment& segment);
  // Lets another relay take over at once.
  Status Release();

 private:
  using SideFiles = std::map<std::string, std::string>;  // Contents, by name.

  Status Survey(const StoreView& view);
  Status ReadKinship(const StoreView& view);
  Status BecomeWriter();
  Status UploadFiles(const StoreView& view, Catalog next, bool in_one_commit);
  Status CommitUpTo(const StoreView& view, Place end, Catalog& next);
  Result<SideFiles> ChangedSideFiles(const Catalog& catalog) const;
  Status Expire(SegmentId first_needed);
  void Report(const StoreView& view);

  StoreFolder folder_;
  ArchiverOptions options_;
  Log log_;
  CatalogWriter writer_;
  FileUploader uploader_;
  Keyring keyring_;
  Kinship kinship_ = Kinship::kContinues;
  bool is_current_ = false;  // Whether it has uploaded since it became the writer.
  Instant last_upload_;      // Or when it last found nothing to upload.
  ArchiveProgress progress_;
};

}  // namespace binrelay
