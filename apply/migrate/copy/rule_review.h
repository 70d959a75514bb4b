#pragma once

#include <map>
#include <set>
#include <string>

#include "apply/migrate/copy/applied_rules.h"
#include "apply/server/source_reader.h"
#include "apply/sync/copier.h"

namespace binrelay {

// What a change of includes, excludes or routes means for the source's tables.
struct RuleReview {
  // The applier would fail at their first row.
  std::map<TableName, std::string> faults;
  // It would go on, and the target might differ for good. An operator can accept these.
  std::map<TableName, std::string> doubts;
  // Newly included, with rows on the target that came some other way.
  std::set<TableName> filled_by_hand;

  // `checkpoint` is where the stream starts. Tables that are to be copied are left out.
  static Result<RuleReview> Make(const Copier::Context& context, const AppliedRules& applied,
                                 SourceReader& source, const Bookmark& checkpoint);
};

}  // namespace binrelay
