#include "apply/migrate/copy/copy_round.h"

#include <algorithm>
#include <map>

#include "apply/dialect/values/column_binding.h"
#include "apply/migrate/copy/catch_up.h"
#include "apply/migrate/copy/range_copier.h"
#include "apply/migrate/import/reasons.h"
#include "base/text.h"
#include "base/thread_name.h"

namespace binrelay {

bool MayComeFromDdl(const Status& error) {
  constexpr std::uint16_t kUnknownColumn = 1054, kTableChanged = 1412;
  const std::uint16_t number = error.server_errno();
  return IsMissing(error) || number == kUnknownColumn || number == kTableChanged ||
         error.Is(kColumnMissing);
}

Result<std::unique_ptr<CopyRound>> CopyRound::Open(const ApplierOptions& options, const Feed& feed,
                                                   Waiter& applier, const Request& request) {
  auto round = std::make_unique<CopyRound>(options, feed, applier,
                                           request.purpose == LockPurpose::kWholeRead);
  TRY(round->TakeSnapshot(request));
  return round;
}

CopyRound::CopyRound(const ApplierOptions& options, const Feed& feed, Waiter& applier,
                     bool keeps_lock)
    : options_(options),
      feed_(feed),
      applier_(applier),
      keeps_lock_(keeps_lock),
      workers_(keeps_lock ? 1 : options.target.workers) {}

CopyRound::~CopyRound() {
  leader_.Cancel();
  if (thread_.joinable()) thread_.join();
}

// Writers wait only while each reader begins its transaction.
Status CopyRound::TakeSnapshot(const Request& request) {
  for (std::size_t worker = 0; worker < workers_.size(); ++worker) {
    TRY_ASSIGN(SourceReader reader, SourceReader::Open(workers_.waiter(worker), request.source));
    TRY(reader.session().Execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    readers_.emplace_back(std::move(reader));
  }
  TRY_ASSIGN(defaults_, SourceDefaults::Read(readers_[0]->session(), options_.source_time_zone));
  if (keeps_lock_) {
    TRY(LockSource(readers_[0]->session(), request.tables, request.purpose));
    TRY_ASSIGN(moment_, readers_[0]->ReadEnd());
    return Status::Ok();
  }
  TRY_ASSIGN(SourceReader locker, SourceReader::Open(applier_, request.source));
  TRY(CheckIsOneServer(locker));
  TRY(LockSource(locker.session(), request.tables, request.purpose));
  for (std::optional<SourceReader>& reader : readers_)
    TRY(reader->session().Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT"));
  TRY_ASSIGN(moment_, locker.ReadEnd());
  TRY(locker.session().Execute("UNLOCK TABLES"));
  for (std::optional<SourceReader>& reader : readers_)
    TRY(reader->session().Execute("SAVEPOINT begun"));
  return Status::Ok();
}

// One address can lead to several, as through a proxy.
Status CopyRound::CheckIsOneServer(SourceReader& locker) {
  constexpr std::string_view kIdentity =
      "SELECT CONCAT_WS(' ', @@server_id, @@hostname, @@port) AS server";
  TRY_ASSIGN(const ResultSet own, locker.session().Query(kIdentity));
  for (std::optional<SourceReader>& reader : readers_) {
    TRY_ASSIGN(const ResultSet other, reader->session().Query(kIdentity));
    if (other.rows != own.rows)
      return Status::Io(
          "the copy's connections to the source have reached different servers. Give the source an "
          "address that always leads to the same server");
  }
  return Status::Ok();
}

void CopyRound::Start(Scene scene) {
  scene_.emplace(std::move(scene));
  thread_ = std::thread([this] {
    NameThisThread("copy");
    outcome_ = Run();
    readers_.clear();
    has_ended_ = true;
    applier_.loop().Post([] {});
  });
}

Status CopyRound::Run() {
  const auto prepare = [this](std::size_t worker) {
    return worker > 0 ? Status::Ok()
                      : WithWriter(0, [this](BulkWriter& writer) { return Prepare(writer); });
  };
  TRY(workers_.Run(leader_, prepare, [] {}));
  is_catching_up_ = false;

  // A lock that holds up the source's writers is better over soon.
  RangeCopier ranges(workers_.size(), keeps_lock_ ? 0 : options_.target.copy_rate, keeps_lock_);
  for (CopyJob& job : jobs_) {
    job.copy.prefers_file = scene_->sends_files && !keeps_lock_;
    ranges.Add(job);
  }
  if (std::ranges::all_of(jobs_, [](const CopyJob& job) { return job.record.is_complete(); }))
    return Status::Ok();
  const auto copy = [&](std::size_t worker) {
    Status outcome = WithWriter(
        worker, [&](BulkWriter& writer) { return ranges.Work(*readers_[worker], writer); });
    readers_[worker].reset();
    return outcome;
  };
  return workers_.Run(leader_, copy, [] {});
}

Status CopyRound::WithWriter(std::size_t worker, const std::function<Status(BulkWriter&)>& work) {
  TRY_ASSIGN(const auto target,
             Target::Open(workers_.waiter(worker), options_.target.endpoint, options_.name));
  TRY(target->Imitate(defaults_));
  TRY_ASSIGN(BulkWriter writer, BulkWriter::Open(*target, scene_->origin));
  return work(writer);
}

// Afterwards each job that has no error is at this round's position.
Status CopyRound::Prepare(BulkWriter& writer) {
  std::map<std::pair<std::uint64_t, std::string>, std::vector<CopyJob*>> by_position;
  for (CopyJob& job : jobs_) {
    job.outcome = Describe(job, writer.target());
    if (!job.is_dropped && !MayComeFromDdl(job.outcome)) TRY(job.outcome);
    const Bookmark& position = job.record.position;
    if (job.outcome.ok() && job.record.phase == CopyRecord::Phase::kFilling)
      by_position[{position.epoch_token, position.position.ToString()}].push_back(&job);
  }
  for (const auto& [position, jobs] : by_position) {
    is_catching_up_ = true;
    TRY(CatchUp({feed_, scene_->catalogue, *scene_->graph, scene_->lower_case_table_names,
                 *readers_[0], writer, scene_->place},
                jobs));
  }
  if (!keeps_lock_) TRY(readers_[0]->session().Execute("ROLLBACK TO SAVEPOINT begun"));
  for (CopyJob& job : jobs_) {
    if (!job.outcome.ok() || job.is_dropped) continue;
    job.record.phase = CopyRecord::Phase::kFilling;
    job.record.position = scene_->position;
    job.record.follows_cascades = false;
    TRY(writer.Commit({job.ledger.SaveRecord(job.record)}));
  }
  return writer.Finish();
}

Status CopyRound::Describe(CopyJob& job, Target& target) {
  CopyRecord& record = job.record;
  job.copy.into = record.into();
  TRY_ASSIGN(job.copy.source, TargetTable::Describe(readers_[0]->session(), record.table));
  TRY_ASSIGN(job.copy.target, TargetTable::Read(target.control(), record.destination));
  if (record.is_staged()) {
    TRY_ASSIGN(job.copy.target, TargetTable::Describe(target.control(), record.stage));
  }
  job.order = KeyOrder::Of(job.copy.source, scene_->catalogue.Find(record.table).get());
  const std::string key = job.order ? job.order->OrderBy() : "";
  if (record.phase == CopyRecord::Phase::kFilling && !record.is_complete() && key != record.key)
    return {kColumnMissing, "the table's key on the source has changed during the copy"};
  record.key = key;
  record.columns = job.copy.ColumnList();
  return Status::Ok();
}

}  // namespace binrelay
