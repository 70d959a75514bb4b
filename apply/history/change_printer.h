#pragma once

#include "apply/stream/changes.h"
#include "base/log.h"

namespace binrelay {

// Prints changes as JSON Lines.
class ChangePrinter final : public ChangeHandler {
 public:
  explicit ChangePrinter(Log log = {}) : log_(std::move(log)) {}

  Status OnRow(const RowChange& change) override;
  Status OnDdl(const Statement& statement) override;
  Status OnRowsAsStatement(const Statement& statement) override;
  Status OnSynced(const Position& position, const GtidSet& gtids, bool force) override;
  Status OnCaughtUp() override;

 private:
  Status AppendImage(std::string_view name, const RowImage& image, const TableMap& table);
  void AppendMember(std::string_view name, Bytes text);
  Status EndLine();

  Log log_;
  bool has_warned_of_checksums_ = false;
  std::string line_;
};

}  // namespace binrelay
