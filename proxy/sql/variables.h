#pragma once

// System variables: the source's, except those that describe the relay or its store.

#include <map>
#include <optional>
#include <string>

#include "proxy/sql/context.h"

namespace binrelay {

enum class Scope { kSession, kGlobal };

struct VariableName {
  Scope scope = Scope::kSession;
  std::string name;

  // From what follows @@, in lower case.
  static VariableName Parse(std::string_view text);
};

// Values as SHOW VARIABLES gives them.
std::map<std::string, std::string> ListVariables(const SqlContext& context, Scope scope);
std::optional<std::string> FindVariable(const SqlContext& context, const VariableName& variable);

// The value as SELECT gives it, where a switch is 1 or 0.
Value AsSelected(std::string_view name, std::string shown);

// Whether the relay's value counts also for a client that is passed through to the source.
bool IsRelayVariable(std::string_view name);

}  // namespace binrelay
