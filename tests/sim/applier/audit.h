#pragma once

#include <cstddef>

#include "tests/sim/applier/database.h"
#include "tests/sim/applier/source.h"

namespace binrelay::test {

// Holds the target against the source's history, and fails the trace where they part.
class TargetAudit {
 public:
  TargetAudit(Trace& trace, const ModelSource& source) : trace_(trace), source_(source) {}

  // The target must be as the source once was, and no earlier than at the last call, unless it has
  // crashed since. That shows a lost or repeated change before later ones can hide it.
  void CheckIsOnCourse(const ModelContents& target, std::size_t crashes);
  // The target must be as the source is, and so must the applier's stored model of the source.
  void CheckIsFinal(const ModelContents& target);

 private:
  void CheckStoredSchema(const ModelContents& target);

  Trace& trace_;
  const ModelSource& source_;
  std::size_t reached_ = 0;  // An index into the source's states.
  std::size_t crashes_ = 0;
};

}  // namespace binrelay::test
