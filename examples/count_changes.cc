// Counts the changed rows of each table in a relay's store, and says where to go on from.
//
//   count_changes binrelay-data/default [WHERE]

#include <cstdio>
#include <map>

#include "apply/stream/read_changes.h"

using binrelay::Status;

class Counter final : public binrelay::ChangeHandler {
 public:
  Status OnRow(const binrelay::RowChange& change) override {
    ++pending_[change.table->name.ToString()];
    return Status::Ok();
  }

  Status OnDdl(const binrelay::Statement& /*statement*/) override { return Status::Ok(); }

  // A real consumer would commit its work and the position together, here.
  Status OnSynced(const binrelay::Position& position, const binrelay::GtidSet& /*gtids*/,
                  bool /*force*/) override {
    for (const auto& [table, rows] : pending_) counts_[table] += rows;
    pending_.clear();
    position_ = position;
    return Status::Ok();
  }

  void Print() const {
    for (const auto& [table, rows] : counts_) std::printf("%s %zu\n", table.c_str(), rows);
    std::printf("up to %s\n", position_.ToString().c_str());
  }

 private:
  std::map<std::string, std::size_t> pending_;
  std::map<std::string, std::size_t> counts_;
  binrelay::Position position_;
};

int main(int argc, char** argv) {
  const auto start = binrelay::StartPoint::Parse(argc > 2 ? argv[2] : "earliest");
  if (argc < 2 || !start.ok()) {
    std::fputs("usage: count_changes SOURCE_FOLDER [WHERE]\n", stderr);
    return 2;
  }
  Counter counter;
  const Status outcome = binrelay::ReadChanges(argv[1], {.start = *start}, counter);
  counter.Print();
  if (!outcome.ok()) std::fprintf(stderr, "%s\n", outcome.ToString().c_str());
  return outcome.ok() ? 0 : 1;
}
