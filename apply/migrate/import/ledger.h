#pragma once

#include <map>

#include "apply/server/session.h"

namespace binrelay {

// One source's rows of the target's table binrelay.imported: how far a load or a snapshot has got.
class ImportLedger {
 public:
  // The item that stands for the import as a whole. No applier starts until it is done.
  static constexpr std::string_view kWhole = "import";

  struct Entry {
    std::uint64_t rows = 0;
    bool is_done = false;
    std::string note;
  };

  ImportLedger(ServerSession& session, std::string name)
      : session_(session), name_(std::move(name)) {}

  Status CreateIfMissing();
  // Forgets any earlier import under this name.
  Status StartAnew(std::string_view note);

  // Waits for a commit that is still under way.
  Result<std::optional<Entry>> Read(std::string_view item);
  // By the rest of their names.
  Result<std::map<std::string, Entry>> ReadAll(std::string_view prefix);
  // Whether the import of any source has it.
  Result<bool> AnyoneHas(std::string_view item);

  Status Write(std::string_view item, const Entry& entry);
  Status Remove(std::string_view item);
  // For the transaction that holds those rows.
  SqlStatement Advance(std::string_view item, std::uint64_t from, std::uint64_t to,
                       bool is_done) const;

 private:
  std::string Is(std::string_view item) const;

  ServerSession& session_;
  std::string name_;
};

}  // namespace binrelay
