#pragma once

#include <deque>
#include <string>
#include <vector>

#include "apply/stream/changes.h"
#include "apply/sync/rows/write.h"

namespace binrelay {

// Consecutive source transactions that go to the target together.
struct Batch {
  // The origin path of a member's writes from `first_write` on. Until the first, it is empty.
  struct Upstream {
    std::size_t first_write = 0;
    std::string path;
  };

  struct Member {
    SourceTransaction transaction;
    std::vector<Write> writes;
    std::size_t bytes = 0;
    std::vector<Upstream> upstreams;
  };

  std::deque<Member> members;
  std::size_t bytes = 0;
};

// Divides a batch into at most `workers` lists of about equal size, none empty, each in the
// source's order, such that transactions in different lists may commit in any order.
std::vector<std::vector<Batch::Member*>> DivideBatch(Batch& batch, std::size_t workers);

}  // namespace binrelay
