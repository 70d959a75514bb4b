#include "cli/service/serving_loops.h"

namespace binrelay {
namespace {

// One may wait for the disk while the other decompresses. Only readers of old binlogs need that,
// so they give way to those that wait for the newest commit.
constexpr std::size_t kWorkersPerLoop = 2;

}  // namespace

ServingLoops::ServingLoops(std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    threads_.emplace_back(kWorkersPerLoop, WorkerPool::Priority::kBackground)
        .Start("serve-" + std::to_string(i));
  }
}

}  // namespace binrelay
