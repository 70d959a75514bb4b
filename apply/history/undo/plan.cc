#include "apply/history/undo/plan.h"

#include <algorithm>

namespace binrelay {

Status UndoPlan::Add(const Reversal& reversal) {
  std::string record;
  ByteWriter out(record);
  reversal.Write(out);
  ++size_;
  return reversals_.Push(record);
}

Status UndoPlan::Drain(const Visitor& visit) {
  while (true) {
    TRY_ASSIGN(const std::optional<std::string> record, reversals_.Pop());
    if (!record) return Status::Ok();
    ByteReader in(*record);
    const Reversal reversal = Reversal::Read(in);
    const auto table = tables.find(reversal.table);
    if (!in.finished() || table == tables.end()) {
      return Status::Corrupt("the temporary file is damaged");
    }
    TRY(visit(reversal, table->second.needs_ledger));
  }
}

bool UndoPlan::needs_ledger() const {
  return std::ranges::any_of(tables, [](const auto& table) { return table.second.needs_ledger; });
}

}  // namespace binrelay
