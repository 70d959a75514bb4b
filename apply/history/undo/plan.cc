#include "apply/history/undo/plan.h"

#include <algorithm>
#include <utility>

namespace binrelay {

Status UndoPlan::Add(const Reversal& reversal) {
  std::string record;
  ByteWriter out(record);
  reversal.Write(out);
  ++size_;
  return (tables.at(reversal.table).can_roll_back() ? transactional_ : without_rollback_)
      .Push(record);
}

Status UndoPlan::Drain(const Visitor& visit) {
  LedgerUse next_use = LedgerUse::kFirst;
  while (true) {
    TRY_ASSIGN(std::optional<std::string> record, without_rollback_.Pop());
    if (!record) {
      TRY_ASSIGN(record, transactional_.Pop());
    }
    if (!record) return Status::Ok();
    ByteReader in(*record);
    const Reversal reversal = Reversal::Read(in);
    const auto table = tables.find(reversal.table);
    if (!in.finished() || table == tables.end()) {
      return Status::Corrupt("the temporary file that holds the undo's statements is damaged");
    }
    TRY(visit(reversal, table->second.needs_ledger ? std::exchange(next_use, LedgerUse::kLater)
                                                   : LedgerUse::kNone));
  }
}

bool UndoPlan::needs_ledger() const {
  return std::ranges::any_of(tables, [](const auto& table) { return table.second.needs_ledger; });
}

}  // namespace binrelay
