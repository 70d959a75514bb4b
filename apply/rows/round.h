#pragma once

#include <deque>
#include <vector>

#include "apply/rows/write.h"
#include "apply/stream/changes.h"

namespace binrelay {

// Consecutive source transactions that go to the target together.
struct Round {
  struct Member {
    SourceTransaction transaction;
    std::vector<Write> writes;
    std::size_t bytes = 0;
  };

  std::deque<Member> members;
  std::size_t bytes = 0;
};

// Divides a round into at most `lanes` lists of about equal size, none empty, each in the source's
// order, such that transactions in different lists may commit in any order.
std::vector<std::vector<Round::Member*>> DivideRound(Round& round, std::size_t lanes);

}  // namespace binrelay
