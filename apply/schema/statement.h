#pragma once

// What a logged statement does, and to what.

#include <memory>
#include <string_view>
#include <vector>

#include "protocol/binlog/gtid.h"
#include "protocol/binlog/statement_event.h"
#include "protocol/rows/table_map.h"
#include "protocol/sql/lexer.h"

namespace binrelay {

namespace schema {
struct Syntax;
}

enum class StatementKind {
  kCreateDatabase,
  kAlterDatabase,
  kDropDatabase,
  kCreateTable,  // A MariaDB sequence is a table.
  kAlterTable,
  kDropTable,
  kRenameTable,  // Of views too.
  kTruncateTable,
  kCreateIndex,
  kDropIndex,
  kCreateView,
  kAlterView,
  kDropView,
  kTablespace,
  // These five change no table's definition, and any rows that they lead to are logged as rows.
  kTrigger,
  kEvent,
  kRoutine,
  kAccount,
  kAdministration,  // Also temporary tables, which are a session's own.
  // A change of rows that was logged as its statement.
  kRows,
  kUnknown,
};

// Such as "drop view".
std::string_view NameOf(StatementKind kind);

struct NamedObject {
  TableName name;         // In UTF-8, and always with its schema. A database has no `table`.
  std::size_t begin = 0;  // Where the statement spells it.
  std::size_t end = 0;
};

struct Statement {
  StatementEvent event;
  Flavor flavor = Flavor::kMySql;
  StatementKind kind = StatementKind::kUnknown;
  // The databases, tables and views that it creates, changes or drops, in its own order.
  std::vector<NamedObject> objects;
  std::shared_ptr<const schema::Syntax> syntax;  // Its clauses. Parse() always sets it.

  static Result<Statement> Parse(StatementEvent event, Flavor flavor);

  // Other text in the same session, and so in that session's character set.
  Result<Statement> WithText(std::string sql) const;
  // The same for text in UTF-8.
  Result<Statement> WithUtf8Text(std::string sql) const;

  std::string_view charset() const;
  // As the source read them. They borrow from this statement.
  Tokens Lex() const;
  // The start of the text, in UTF-8, for a message.
  std::string Excerpt() const;
};

}  // namespace binrelay
