// Prints the changed rows in a relay's store, with their columns' names.
//
//   print_rows binrelay-data/default

#include <cstdio>

#include "apply/stream/read_changes.h"

using binrelay::Status;

class Printer final : public binrelay::ChangeHandler {
 public:
  Status OnRow(const binrelay::RowChange& change) override {
    const bool is_deleted = change.op == binrelay::RowOp::kDelete;
    const binrelay::RowImage& row = is_deleted ? change.before : change.after;
    std::printf("%s %s", is_deleted ? "-" : "+", change.table->name.ToString().c_str());
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].state == binrelay::Field::State::kAbsent) continue;
      const binrelay::ColumnInfo& column = change.table->columns[i];
      TRY_ASSIGN(const binrelay::FieldText value, binrelay::ReadField(column, row[i]));
      const std::string name = column.name.empty() ? "@" + std::to_string(i + 1) : column.name;
      const bool is_null = value.kind == binrelay::FieldText::Kind::kNull;
      std::printf(" %s=%s", name.c_str(), is_null ? "NULL" : value.text.c_str());
    }
    std::puts("");
    return Status::Ok();
  }

  Status OnDdl(const binrelay::Statement& /*statement*/) override { return Status::Ok(); }

  Status OnSynced(const binrelay::Position& /*position*/, const binrelay::GtidSet& /*gtids*/,
                  bool /*force*/) override {
    return Status::Ok();
  }
};

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: print_rows SOURCE_FOLDER\n", stderr);
    return 2;
  }
  Printer printer;
  const Status outcome = binrelay::ReadChanges(argv[1], {.names = true}, printer);
  if (!outcome.ok()) std::fprintf(stderr, "%s\n", outcome.ToString().c_str());
  return outcome.ok() ? 0 : 1;
}
