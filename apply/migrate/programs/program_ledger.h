#pragma once

#include <map>
#include <string>

#include "apply/migrate/programs/program.h"

namespace binrelay {

// A program that binrelay has made on the target. It is kept whole, since the source loses its
// triggers once the way back is set up.
struct ProgramRecord {
  Program program;            // With the definer that it is to have.
  std::string applier;        // Whose source has it.
  std::string source_digest;  // To tell whether that has changed it since.
  std::string made_digest;    // As the target shows it. Empty while it is being made.
  AccountName made_definer;
  bool is_final = false;  // Otherwise it was made for the views of a snapshot.
};

// The table binrelay.programs.
class ProgramLedger {
 public:
  explicit ProgramLedger(ServerSession& session) : session_(session) {}

  // Empty if there is no such table.
  Result<std::map<Program::Key, ProgramRecord>> Read();
  Status Write(const ProgramRecord& record);
  Status Forget(const Program& program);

  // The collations to give back to databases that have another while a program is made.
  Result<std::map<std::string, std::string>> ReadOwnCollations();
  Status WriteOwnCollation(const std::string& database, const std::string& collation);
  Status ForgetOwnCollation(const std::string& database);

 private:
  Result<ResultSet> ReadRows();
  Status Put(std::string_view kind, const TableName& name,
             std::map<std::string, std::string> values);
  Status Delete(std::string_view kind, const TableName& name);

  ServerSession& session_;
};

}  // namespace binrelay
