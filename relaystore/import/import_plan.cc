#include "relaystore/import/import_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "relaystore/import/imported_epoch.h"

namespace binrelay {
namespace {

using Entry = ImportPlan::Entry;
using Run = std::vector<const Survey*>;

std::partial_ordering CompareNames(const std::string& a, const std::string& b) {
  return ComparePositions({a}, {b});
}

Status CheckSameServer(const Survey& file, const Survey& first) {
  if (file.opening().server_id != first.opening().server_id) {
    return Status::Diverged(fmt::format(
        "{} is part of another history than {}: server id {} wrote the first, and server id {} the "
        "second. Import the files of one server only",
        file.file.label, first.file.label, file.opening().server_id, first.opening().server_id));
  }
  if (CompareNames(file.file.name, first.file.name) != std::partial_ordering::unordered) {
    return Status::Ok();
  }
  return Status::Diverged(fmt::format(
      "{} and {} are not named as files of one series, such as binlog.000007 and binlog.000008",
      file.file.label, first.file.label));
}

Status CheckFollows(const Survey& earlier, const BinlogFile& later, const FileOpening& opening) {
  const std::string next = NextBinlogName(earlier.file.name).value_or("");
  if (later.name != next) {
    return Status::Diverged(fmt::format("there is a gap between {} and {}: {} is missing",
                                        earlier.file.label, later.label, next));
  }
  return CheckJoint(earlier.end, opening)
      .In(fmt::format("{} does not follow {}", later.label, earlier.file.label));
}

Status CheckRun(const Run& run) {
  for (std::size_t i = 1; i < run.size(); ++i) {
    TRY(CheckFollows(*run[i - 1], run[i]->file, run[i]->opening()));
  }
  return Status::Ok();
}

// A binlog does not name its server's UUID, but the server's own transactions hint at it. If those
// have several, it stays unknown.
Epoch FirstEpoch(const std::vector<Survey>& files) {
  std::set<Uuid> uuids;
  for (const Survey& file : files) uuids.insert(file.own_uuids.begin(), file.own_uuids.end());
  const FileOpening& opening = files.front().opening();
  return {
      .origin = {opening.flavor, uuids.size() == 1 ? *uuids.begin() : Uuid(), opening.server_id},
      .token = NewImportToken()};
}

Entry NewEntry(const Survey& file, const Epoch& epoch, bool is_last) {
  return {.file = file.file,
          .epoch = epoch,
          .end = is_last ? file.whole_end : file.closed_end(),
          .drops_tail = file.has_unfinished_tail};
}

void AddLast(const Run& run, const Epoch& epoch, ImportPlan& plan) {
  for (const Survey* file : run) plan.entries.push_back(NewEntry(*file, epoch, file == run.back()));
}

std::uint32_t WriterOf(const Segment& segment) {
  return Event(segment.header->format_description(), true).server_id();
}

// Fits files around a store that is not empty.
class Fitting {
 public:
  Fitting(const StoreView& view, StoreReader& reader) : view_(view), reader_(reader) {}

  Status Place(const Survey& file) {
    if (const auto namesake = FindNamesake(file)) return Compare(file, namesake);
    const auto lies = [&file](std::partial_ordering side, const Segment& stored) {
      return file.opening().server_id == WriterOf(stored) &&
             CompareNames(file.file.name, stored.name()) == side;
    };
    if (lies(std::partial_ordering::less, *view_[0])) {
      before_.push_back(&file);
    } else if (lies(std::partial_ordering::greater, *view_.live)) {
      after_.push_back(&file);
    } else {
      return Status::Diverged(
          fmt::format("{}, from server id {}, is part of another history than the stored files. "
                      "They begin with {} from server id {}, and end with {} from server id {}",
                      file.file.label, file.opening().server_id, view_[0]->name(),
                      WriterOf(*view_[0]), view_.live->name(), WriterOf(*view_.live)));
    }
    return Status::Ok();
  }

  Result<ImportPlan> Finish() && {
    TRY(AddBefore());
    for (const auto& segment : *view_.older) AddStored(segment);
    TRY(AddLiveAndAfter());
    return std::move(plan_);
  }

 private:
  // After a gap or a switch back, one server may have several.
  std::shared_ptr<const Segment> FindNamesake(const Survey& file) const {
    std::shared_ptr<const Segment> found;
    for (const auto& segment : view_.Named(file.file.name)) {
      const Result<FileOpening> opening = FileOpening::Parse(segment->header->head);
      if (!opening.ok() || opening->server_id != file.opening().server_id) continue;
      if (found == nullptr || opening->time == file.opening().time) found = segment;
    }
    return found;
  }

  Status Compare(const Survey& file, const std::shared_ptr<const Segment>& stored) {
    TRY(CheckSameBinlog(file.file, BinlogFile::Stored(reader_, stored)));
    if (stored == view_.live && file.events_end >= stored->end) live_copy_ = &file;
    if (file.whole_end <= stored->end) {
      plan_.present.push_back(file.file.label);
    } else if (stored != view_.live) {
      return Status::Diverged(
          fmt::format("{} goes on past position {}, where the stored history changes to another "
                      "epoch, as after a failover. Leave that file out of the import",
                      file.file.label, stored->end.value));
    }
    return Status::Ok();
  }

  Status AddBefore() {
    if (before_.empty()) return Status::Ok();
    TRY(CheckRun(before_));
    TRY_ASSIGN(const FileOpening opening, FileOpening::Parse(view_[0]->header->head));
    TRY(CheckFollows(*before_.back(), BinlogFile::Stored(reader_, view_[0]), opening));
    for (const Survey* file : before_) {
      plan_.entries.push_back(NewEntry(*file, view_[0]->epoch(), false));
    }
    return Status::Ok();
  }

  void AddStored(const std::shared_ptr<const Segment>& segment) {
    plan_.entries.push_back({.file = BinlogFile::Stored(reader_, segment),
                             .epoch = segment->epoch(),
                             .end = segment->end,
                             .is_new = false});
  }

  Status AddLiveAndAfter() {
    const Segment& live = *view_.live;
    Run run = after_;
    if (live_copy_ != nullptr &&
        (run.empty() ? live_copy_->whole_end : live_copy_->closed_end()) > live.end) {
      run.insert(run.begin(), live_copy_);
    } else {
      AddStored(view_.live);
      if (run.empty()) return Status::Ok();
      TRY_ASSIGN(Survey stored, Survey::Of(plan_.entries.back().file));
      stored.end.was_open = live_copy_ == nullptr || live_copy_->end.was_open;
      TRY(CheckFollows(stored, run.front()->file, run.front()->opening()));
    }
    TRY(CheckRun(run));
    AddLast(run, live.epoch(), plan_);
    return Status::Ok();
  }

  const StoreView& view_;
  StoreReader& reader_;
  Run before_;
  Run after_;
  const Survey* live_copy_ = nullptr;  // The newest stored file, and perhaps more of it.
  ImportPlan plan_;
};

}  // namespace

bool ImportPlan::changes_store() const { return std::ranges::any_of(entries, &Entry::is_new); }

Result<std::vector<Survey>> SurveyFiles(std::vector<BinlogFile> files) {
  std::vector<Survey> surveys;
  for (BinlogFile& file : files) {
    TRY_ASSIGN(Survey survey, Survey::Of(std::move(file)));
    if (!IsValidBinlogName(survey.file.name)) {
      return Status::Corrupt(
          survey.file.label +
          ": the file needs the name that the server gave it, such as binlog.000007");
    }
    if (!surveys.empty()) TRY(CheckSameServer(survey, surveys.front()));
    const auto slot = std::ranges::partition_point(surveys, [&](const Survey& other) {
      return std::is_lt(CompareNames(other.file.name, survey.file.name));
    });
    if (slot == surveys.end() || slot->file.name != survey.file.name) {
      surveys.insert(slot, std::move(survey));
      continue;
    }
    TRY(CheckSameBinlog(survey.file, slot->file));
    if (survey.events_end > slot->events_end) *slot = std::move(survey);
  }
  return surveys;
}

Result<ImportPlan> PlanImport(const std::vector<Survey>& files, const StoreView& view,
                              StoreReader& reader) {
  if (view.empty()) {
    Run run;
    for (const Survey& file : files) run.push_back(&file);
    TRY(CheckRun(run));
    ImportPlan plan;
    AddLast(run, FirstEpoch(files), plan);
    return plan;
  }
  Fitting fitting(view, reader);
  for (const Survey& file : files) TRY(fitting.Place(file));
  return std::move(fitting).Finish();
}

}  // namespace binrelay
