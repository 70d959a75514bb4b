#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "apply/migrate/copy/copy_job.h"
#include "apply/migrate/copy/foreign_key_graph.h"
#include "apply/migrate/copy/source_lock.h"
#include "apply/migrate/import/worker_group.h"
#include "apply/sync/options.h"

namespace binrelay {

// One snapshot of the source, and the work that is done with it on threads of its own: first the
// rows that earlier rounds have copied catch up with it, and then the remaining ranges are copied.
// Destroying it cancels that.
class CopyRound {
 public:
  struct Request {
    Endpoint source;
    std::vector<TableName> tables;
    LockPurpose purpose = LockPurpose::kFirstSnapshot;
  };
  // What the threads need of the applier's state, as it is at the snapshot's position.
  struct Scene {
    Bookmark position;
    Place place;
    schema::Catalogue catalogue;
    std::shared_ptr<const ForeignKeyGraph> graph;
    unsigned lower_case_table_names = 0;
    OriginMarker origin;
    bool sends_files = false;
  };

  // `applier` is woken when the work has ended. The first three must outlive it.
  static Result<std::unique_ptr<CopyRound>> Open(const ApplierOptions& options, const Feed& feed,
                                                 Waiter& applier, const Request& request);
  CopyRound(const ApplierOptions& options, const Feed& feed, Waiter& applier, bool keeps_lock);
  ~CopyRound();

  // Where the source's binlog ended at the snapshot.
  const Bookmark& moment() const { return moment_; }
  // Fill it before Start(). They are worked on in this order.
  CopyJobs& jobs() { return jobs_; }
  const CopyJobs& jobs() const { return jobs_; }

  void Start(Scene scene);
  bool is_started() const { return scene_.has_value(); }
  const Bookmark& position() const { return scene_->position; }
  bool is_catching_up() const { return is_catching_up_; }
  bool has_ended() const { return has_ended_; }
  // Once it has ended: an error that may concern any job. Work can be left without one, too.
  const Status& outcome() const { return outcome_; }

 private:
  Status TakeSnapshot(const Request& request);
  Status CheckIsOneServer(SourceReader& locker);
  Status Run();
  Status WithWriter(std::size_t worker, const std::function<Status(BulkWriter&)>& work);
  Status Prepare(BulkWriter& writer);
  Status Describe(CopyJob& job, Target& target);

  const ApplierOptions& options_;
  const Feed& feed_;
  Waiter& applier_;
  const bool keeps_lock_;
  Waiter leader_;
  WorkerGroup workers_;
  std::vector<std::optional<SourceReader>> readers_;
  SourceDefaults defaults_;
  Bookmark moment_;
  std::optional<Scene> scene_;
  CopyJobs jobs_;
  Status outcome_;
  std::atomic<bool> is_catching_up_ = false;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace binrelay
