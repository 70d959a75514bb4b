#pragma once

#include "apply/migrate/check/account.h"
#include "apply/server/facts.h"
#include "apply/server/source_reader.h"

namespace binrelay {

// What the relay is to do with a source.
struct SourceUse {
  Endpoint endpoint;
  bool semi_sync = false;
  bool fails_over = false;
  bool starts_at_latest = false;
  bool is_applied = false;
  bool is_copied = false;     // By a snapshot.
  bool is_encrypted = false;  // By the relay.
  std::string name;
};

// A source that has let its account in.
struct ExaminedSource {
  static Result<ExaminedSource> Open(Waiter& waiter, const Endpoint& endpoint);

  // The statement that sets a global variable, for good where the server can do that.
  std::string Set(std::string_view variable, std::string_view value) const;

  SourceReader reader;
  ServerFacts facts;
  Rights rights;
};

// The account's rights and the binlog's settings. It changes nothing.
Result<Findings> CheckSource(Waiter& waiter, ExaminedSource& source, const SourceUse& use);

}  // namespace binrelay
