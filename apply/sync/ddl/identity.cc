#include "apply/sync/ddl/identity.h"

#include "base/text.h"

namespace binrelay {

std::string IdentityOf(const Statement& statement) {
  std::string text;
  for (Tokens tokens = statement.Lex(); !tokens.AtEnd();) {
    if (tokens.Accept("ALGORITHM =") || tokens.Accept("LOCK =")) {
      tokens.Next();
    } else if (tokens.Accept("DEFINER =")) {
      tokens.Next();
      if (tokens.Peek().kind == Token::Kind::kUserVariable) tokens.Next();
    } else if (!tokens.Accept("COLUMN")) {
      const Token& token = tokens.Next();
      text += text.empty() ? "" : " ";
      text += token.kind == Token::Kind::kString ? "'" + token.text + "'" : ToLower(token.text);
    }
  }
  return text;
}

}  // namespace binrelay
