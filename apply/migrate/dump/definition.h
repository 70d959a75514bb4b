#pragma once

// The CREATE statements in a dump, in UTF-8 and with names in backticks, however it spells them.

#include "apply/schema/statement.h"

namespace binrelay {

// Text that is not UTF-8 is taken to be in `charset`.
Result<Statement> ParseDefinition(std::string sql, const std::string& charset,
                                  const std::string& database, Flavor flavor);

// The first statement of that kind in a file's text. The others set the session, or drop a
// placeholder.
Result<Statement> FindDefinition(std::string text, StatementKind kind, const std::string& database,
                                 Flavor flavor);

// For a file in which mydumper has written a CREATE TABLE in the table's own character set.
std::string FromTableCharset(std::string text);

// Whether it is UTF-8, apart from the raw bytes that a server prints as a binary column's default.
bool IsUtf8Definition(std::string_view sql);

}  // namespace binrelay
