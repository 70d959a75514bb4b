#pragma once

#include <map>
#include <vector>

#include "apply/migrate/programs/definers.h"
#include "apply/migrate/programs/program_writer.h"
#include "apply/server/source_reader.h"
#include "apply/sync/route/rules.h"

namespace binrelay {

struct SourceView {
  SourceReader* reader;
  const Rules* rules;
  TableName name;
  AccountName definer;
  std::string collation;  // Of the session that made it.
};
using SourceViews = std::map<TableName, SourceView>;  // By their destination.

// Adds the views that the target is to have. Of several with one destination, the first counts.
Status AddSourceViews(SourceReader& reader, const Rules& rules, SourceViews& views);
// The destinations of those that it lacks.
Result<std::vector<TableName>> FindMissingViews(Target& target, const SourceViews& views);

// Makes the views that the target lacks, and gives all of them their definers.
class ViewInstaller {
 public:
  ViewInstaller(Target& target, ProgramWriter& writer, Definers& definers, Transcript& transcript)
      : target_(target), writer_(writer), definers_(definers), transcript_(transcript) {}

  Status Install(const SourceViews& views);

 private:
  Status CreateMissing(const SourceViews& views);
  Status Create(const TableName& destination, const SourceView& view);
  Status RestoreDefiner(const TableName& destination, const SourceView& view);
  Result<bool> MayBeApplier(const AccountName& account);
  SessionSettings SessionWith(const std::string& collation) const;

  Target& target_;
  ProgramWriter& writer_;
  Definers& definers_;
  Transcript& transcript_;
};

}  // namespace binrelay
