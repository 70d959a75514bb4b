#pragma once

#include <string>
#include <vector>

#include "apply/dialect/target.h"
#include "apply/migrate/programs/program_translator.h"
#include "apply/server/source_reader.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

// The stored programs that belong to a migration from one source.
class SourcePrograms {
 public:
  // A server hides what an account has no right to, without an error.
  struct Hidden {
    Program::Kind kind;  // kFunction stands for all routines.
    std::string grant;   // The statement that would show them.

    std::string Describe(const std::string& source) const;
  };

  // `reader` and `rules`, which are as that source reads names, must outlive it.
  static Result<SourcePrograms> Read(SourceReader& reader, const Rules& rules);

  // Under the source's names, and without their bodies.
  const std::vector<Program>& included() const { return included_; }
  const std::vector<Hidden>& hidden() const { return hidden_; }

  // Reads those that `is_needed`, and gives them the target's names and terms. `system_zone` is
  // what SYSTEM means on the source, if the operator has said it.
  Result<std::vector<WantedProgram>> Prepare(
      Target& target, const std::string& applier, const std::string& system_zone,
      const std::function<bool(const Program&)>& is_needed) const;

 private:
  SourcePrograms(SourceReader& reader, const Rules& rules) : reader_(&reader), rules_(&rules) {}

  Status FindHidden();
  Result<std::set<std::string>> ReadBinaryColumns() const;
  Status ReadOwnLedger();

  SourceReader* reader_;
  const Rules* rules_;
  std::vector<SourceObject> objects_;
  std::vector<Program> all_;
  std::vector<Program> included_;
  std::vector<Hidden> hidden_;
  std::set<std::string> copied_digests_;  // Of the programs that binrelay has made there.
};

}  // namespace binrelay
