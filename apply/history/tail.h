#pragma once

#include <functional>

#include "apply/history/change_filter.h"
#include "apply/history/change_format.h"
#include "apply/history/tail_checkpoint.h"
#include "base/log.h"

namespace binrelay {

struct TailOptions {
  ChangeFilter filter;
  std::optional<StartPoint> start;  // Without it, at --since, or else at the earliest.
  std::optional<std::uint32_t> epoch;
  bool follow = false;
  std::string checkpoint_path;            // Empty for none.
  std::optional<TailCheckpoint> resumes;  // What that file held. It wins over `start`.
  // Asked between transactions. Once it is true, the place is saved and the next view asked for.
  std::function<bool()> is_stopping = [] { return false; };
  Log log;
};

// A store that may be growing.
struct TailInput {
  std::shared_ptr<StoreReader> reader;
  // As for ReadChanges().
  std::function<Result<std::shared_ptr<const StoreView>>()> next_view;
  SchemaHistory& schemas;
  bool has_one_view = false;  // Then a mistyped --until fails before anything is printed.
  std::function<void(SegmentId)> on_file = [](SegmentId) {};  // As it comes to each.
};

// Prints the changes on standard output, up to --until or the last view's end. The checkpoint never
// runs ahead of the output, so after a kill some lines may come again, and none is lost.
Status TailChanges(const TailInput& input, const TailOptions& options, ChangeFormat& format);

}  // namespace binrelay
