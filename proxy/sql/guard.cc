#include "proxy/sql/guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

using Kind = Token::Kind;

constexpr std::array<std::string_view, 7> kAdministrative = {
    "PURGE", "RESET", "CHANGE", "STOP", "SHUTDOWN", "RESTART", "KILL"};
// MariaDB runs these outside stored programs, and they can hold any statement.
constexpr std::array<std::string_view, 8> kCompound = {"BEGIN NOT", "IF",     "CASE", "LOOP",
                                                       "WHILE",     "REPEAT", "FOR",  "DECLARE"};

Status Refuse(std::string_view what) {
  return Status::Server(
      er::kNotSupported,
      fmt::format("binrelay does not run {}, and never forwards it to its source. To run this "
                  "statement on the source, connect to the source directly",
                  what));
}

bool SeesGlobalTarget(const Tokens& tokens) {
  const Token& target = tokens.Peek();
  if (target.kind == Kind::kSystemVariable) {
    const std::string scope = target.text.substr(0, target.text.find('.'));
    return scope == "global" || scope == "persist" || scope == "persist_only";
  }
  return tokens.Sees("GLOBAL") || tokens.Sees("PERSIST") || tokens.Sees("PERSIST_ONLY");
}

class Guard {
 public:
  Guard(std::string_view sql, const SqlDialect& dialect)
      : tokens_(sql, dialect), dialect_(dialect) {}

  Status Check() {
    while (tokens_.Accept("SET STATEMENT")) SkipPastFor();
    const auto sees = [this](std::string_view phrase) { return tokens_.Sees(phrase); };
    if (const auto* found = std::ranges::find_if(kAdministrative, sees);
        found != kAdministrative.end()) {
      return Refuse(*found == "PURGE" ? "PURGE (except as a plain statement from an admin account)"
                                      : *found);
    }
    if (sees("START") && !sees("START TRANSACTION")) return Refuse("START");
    if (std::ranges::any_of(kCompound, sees)) return Refuse("a compound statement");
    if (tokens_.Accept("SET")) return CheckAssignments();
    if (tokens_.Accept("EXECUTE IMMEDIATE")) return CheckInnerText();
    if (tokens_.Accept("PREPARE") && tokens_.AcceptName() && tokens_.Accept("FROM")) {
      return CheckInnerText();
    }
    return Status::Ok();
  }

 private:
  // One in brackets belongs to a function, as in SUBSTR(x FROM 1 FOR 2).
  void SkipPastFor() {
    for (int depth = 0; !tokens_.AtEnd() && !(depth == 0 && tokens_.Accept("FOR"));
         tokens_.Next()) {
      depth += (tokens_.Sees("(") ? 1 : 0) - (tokens_.Sees(")") ? 1 : 0);
    }
  }

  Status CheckAssignments() {
    int depth = 0;
    for (bool at_target = true; !tokens_.AtEnd(); tokens_.Next()) {
      if (at_target && SeesGlobalTarget(tokens_)) return Refuse("SET GLOBAL");
      if (tokens_.Peek().kind == Kind::kUnreadable)
        return Refuse("a SET statement that it cannot parse");
      depth += (tokens_.Sees("(") ? 1 : 0) - (tokens_.Sees(")") ? 1 : 0);
      at_target = depth == 0 && tokens_.Sees(",");
    }
    return Status::Ok();
  }

  Status CheckInnerText() {
    const Token& text = tokens_.Next();
    if (text.kind != Kind::kString || !(tokens_.AtEnd() || tokens_.Sees("USING"))) {
      return Refuse("PREPARE or EXECUTE IMMEDIATE with anything other than one string literal");
    }
    return Guard(text.text, dialect_).Check();
  }

  Tokens tokens_;
  SqlDialect dialect_;
};

}  // namespace

Status CheckForwardable(std::string_view sql, const SqlDialect& dialect) {
  return Guard(sql, dialect).Check();
}

}  // namespace binrelay
