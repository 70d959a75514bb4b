#pragma once

#include <set>
#include <string>
#include <vector>

#include "apply/dialect/plan/translator.h"
#include "apply/migrate/programs/program_text.h"

namespace binrelay {

// A source's program, as the target is to have it.
struct WantedProgram {
  Program program;
  std::string applier;
  std::string quoted_body;           // To try if the target finds a syntax error in the body.
  std::string refusal;               // Why it cannot be installed, if so.
  bool is_unchanged_copy = false;    // binrelay made it on the source, in an earlier migration.
  std::vector<std::string> defects;  // Why it will not work as it did, once it is installed.
};

// Makes a program mean on the target what it means on the source.
class ProgramTranslator {
 public:
  struct Context {
    const ServerFacts& source;
    const ServerFacts& target;
    const DdlTraits& target_traits;
    std::string system_zone;               // What SYSTEM means on the source, if that was said.
    std::set<std::string> binary_columns;  // The folded names of those with a _bin collation.
  };

  explicit ProgramTranslator(Context context);

  void Translate(WantedProgram& wanted);

 private:
  std::string TranslateModes(const Program& program, std::vector<std::string>& defects) const;
  void TranslateTimeZone(WantedProgram& wanted) const;
  void TranslateCollations(ProgramText& text);
  void SpellOutCollation(ProgramText& text, std::size_t at, bool is_in_cast);
  bool HasStrongerCollation(const ProgramText& text, std::size_t at) const;
  void FindMissingFunctions(const ProgramText& text, std::vector<std::string>& defects) const;
  bool IsReservedName(const ProgramText& text, std::size_t at) const;

  Context context_;
  DdlTraits source_;
  const DdlTraits& target_;
  Translator translator_;
};

}  // namespace binrelay
