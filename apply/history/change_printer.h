#pragma once

#include "apply/stream/changes.h"

namespace binrelay {

// Prints changes as JSON Lines.
class ChangePrinter final : public ChangeHandler {
 public:
  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;
  Status OnCaughtUp() override;

 private:
  Status AppendImage(std::string_view name, const RowImage& image, const TableMap& table);
  void AppendMember(std::string_view name, Bytes text);
  Status EndLine();

  std::string line_;
};

}  // namespace binrelay
