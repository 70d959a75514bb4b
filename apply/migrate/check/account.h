#pragma once

#include <set>

#include "apply/migrate/check/finding.h"
#include "apply/server/session.h"
#include "apply/sync/route/pattern.h"

namespace binrelay {

// For a login that has failed with `error`.
Finding LoginFault(const Endpoint& server, const Status& error);

// What a session's account may do on whole servers and databases, also through its active roles.
class Rights {
 public:
  static Result<Rights> Read(ServerSession& session);

  // Those of `wanted` that it lacks in `schema`, or with an empty one, on the server.
  std::vector<std::string> Missing(const std::vector<std::string>& wanted,
                                   const std::string& schema) const;

  // The statement that gives them.
  std::string Grant(const std::vector<std::string>& rights, const std::string& schema = "") const;

 private:
  struct Entry {
    std::set<std::string> rights;
    std::string schemas;  // As in a GRANT, with its wildcards. Empty for all.
  };

  void Add(const std::string& grant);

  std::string account_;
  std::vector<Entry> entries_;
};

}  // namespace binrelay
