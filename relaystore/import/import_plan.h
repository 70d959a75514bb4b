#pragma once

// Where binlog files from disk belong in a store, and the proof that they do.

#include <string>
#include <vector>

#include "relaystore/import/survey.h"
#include "relaystore/view.h"

namespace binrelay {

struct ImportPlan {
  struct Entry {
    BinlogFile file;
    Epoch epoch;
    FilePos end;  // How much of the file is taken.
    bool is_new = true;
    bool drops_tail = false;  // Whether an unfinished transaction follows `end`.
  };

  std::vector<Entry> entries;        // Every file of the store that results, in order.
  std::vector<std::string> present;  // The labels of given files that the store has already.

  bool changes_store() const;
};

// Reads files of one server through, and puts them in order. Of two copies the longer is kept.
Result<std::vector<Survey>> SurveyFiles(std::vector<BinlogFile> files);

// `files` come from SurveyFiles(). They may lie before the stored ones, among them and after them.
// `reader` must outlive the plan.
Result<ImportPlan> PlanImport(const std::vector<Survey>& files, const StoreView& view,
                              StoreReader& reader);

}  // namespace binrelay
