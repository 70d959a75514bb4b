#pragma once

#include <string>
#include <vector>

#include "apply/applier.h"
#include "proxy/mirror.h"

namespace binrelay {

struct RunningSource {
  const Mirror& mirror;
  const Applier* applier;  // Null without a target.
};

// The body of GET /status. Any thread may call it.
std::string RenderStatusJson(const std::vector<RunningSource>& running,
                             const MergeBoard::Pending& merges);

}  // namespace binrelay
