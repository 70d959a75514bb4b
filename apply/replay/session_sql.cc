#include "apply/replay/session_sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"
#include "protocol/rows/values.h"
#include "protocol/sql/lexer.h"

namespace binrelay {
namespace {

// Leaves out the variables that the target lacks.
class Assignments {
 public:
  explicit Assignments(const ServerFacts& target) : target_(target) {}

  template <class T>
  void Set(std::string_view name, const T& value) {
    if (!target_.variables.contains(name)) return;
    text_ += fmt::format("{}@@session.{}={}", text_.empty() ? "" : ",", name, value);
  }
  void Switch(std::string_view name, std::optional<bool> on) {
    if (on) Set(name, *on ? 1 : 0);
  }
  const std::string& text() const { return text_; }

 private:
  const ServerFacts& target_;
  std::string text_;
};

void SetOptions(std::uint32_t options, bool is_mariadb, Assignments& out) {
  out.Switch("sql_auto_is_null", (options & session_option::kAutoIsNull) != 0);
  out.Switch("unique_checks", (options & session_option::kNoUniqueChecks) == 0);
  if (!is_mariadb) return;
  out.Switch("check_constraint_checks", (options & session_option::kNoCheckConstraintChecks) == 0);
  out.Switch("sql_if_exists", (options & session_option::kIfExists) != 0);
  out.Switch("system_versioning_insert_history", (options & session_option::kInsertHistory) != 0);
}

void SetCharacterSets(const StatementEvent& statement, Assignments& out) {
  constexpr std::uint16_t kGeneralCi = 45;  // The default for utf8mb4 before MySQL 8.
  if (const auto& chosen = statement.charset_collations) {
    out.Set("character_set_collations", QuoteString(schema::CharsetCollationsText(*chosen)));
  }
  if (statement.client_charset == 0) return;
  out.Set("character_set_client", statement.client_charset);
  out.Set("collation_connection", statement.connection_collation);
  out.Set("collation_server", statement.server_collation);
  out.Set("default_collation_for_utf8mb4",
          statement.utf8mb4_default_collation.value_or(kGeneralCi));
}

Result<std::string> TextVariable(Bytes value, std::uint32_t collation, const ServerFacts& target) {
  const auto found = target.collations.find(static_cast<std::uint16_t>(collation));
  if (found == target.collations.end()) {
    return Status::Diverged(fmt::format("the target lacks the collation with id {}", collation));
  }
  const std::string& name = found->second;
  return fmt::format("_{} X'{}' COLLATE {}", name.substr(0, name.find('_')), ToHex(value),
                     QuoteName(name));
}

std::string DecimalVariable(Bytes value, ByteReader& event) {
  ByteReader in(value);
  const unsigned precision = in.U8();
  const unsigned scale = in.U8();
  const std::optional<std::uint32_t> size = DecimalBytes(precision, scale);
  std::string text;
  if (size && *size <= in.remaining()) {
    AppendDecimal(in.Take(*size), precision, scale, text);
  } else {
    event.Fail();
  }
  return text;
}

Result<std::string> UserVariableValue(ByteReader& in, const ServerFacts& target) {
  enum Type : std::uint8_t { kText = 0, kReal = 1, kInteger = 2, kDecimal = 4 };
  if (in.U8() != 0) return "NULL";
  const std::uint8_t type = in.U8();
  const std::uint32_t collation = in.U32();
  const Bytes value = in.Take(in.U32());
  const bool is_unsigned = !in.empty() && (in.U8() & 1) != 0;
  if (type == kText) return TextVariable(value, collation, target);
  if (type == kDecimal) return DecimalVariable(value, in);
  if (value.size() != sizeof(std::uint64_t) || (type != kReal && type != kInteger)) {
    in.Fail();
    return "";
  }
  if (type == kReal) return fmt::format("{:.17e}", FloatingValue(value));
  return is_unsigned ? fmt::format("CAST({} AS UNSIGNED)", LittleEndian(value))
                     : std::to_string(SignedLittleEndian(value));
}

}  // namespace

std::string SessionAssignments(const StatementEvent& statement, const StatementSwitches& switches,
                               schema::ServerVersion source, const ServerFacts& target) {
  Assignments out(target);
  out.Set("sql_mode", statement.sql_mode);
  out.Switch("foreign_key_checks", statement.checks_foreign_keys);
  SetOptions(switches.options, source.is_mariadb(), out);
  out.Set("auto_increment_increment", statement.auto_increment_increment);
  out.Set("auto_increment_offset", statement.auto_increment_offset);
  SetCharacterSets(statement, out);
  if (!statement.time_zone.empty()) out.Set("time_zone", QuoteString(statement.time_zone));
  out.Set("lc_time_names", statement.time_names_locale);
  if (switches.database_collation) out.Set("collation_database", *switches.database_collation);
  out.Switch("sql_require_primary_key", switches.requires_primary_key);
  out.Switch("default_table_encryption", switches.encrypts_tables);
  // An older MariaDB does not log it, and has it only as a global setting.
  if (!source.is_mariadb() || source.IsMariaDb(101000)) {
    out.Switch("explicit_defaults_for_timestamp", statement.explicit_defaults_for_timestamp);
  }
  return out.text();
}

std::string TimestampAssignment(WallTime time) {
  const auto microseconds = time.time_since_epoch().count();
  return fmt::format("@@session.timestamp={}.{:06}", microseconds / 1'000'000,
                     microseconds % 1'000'000);
}

std::string WithInvokerNamed(const StatementEvent& statement, const StatementSwitches& switches) {
  constexpr std::array kAboutAccounts = {"GRANT",           "REVOKE",      "ALTER USER",
                                         "DROP USER",       "RENAME USER", "SET PASSWORD",
                                         "SET DEFAULT ROLE"};
  const std::string& sql = statement.sql;
  if (switches.invoker_host.empty()) return sql;
  const std::string account =
      QuoteName(switches.invoker_user) + "@" + QuoteName(switches.invoker_host);
  Tokens tokens(sql,
                {.backslash_escapes = (statement.sql_mode & sql_mode::kNoBackslashEscapes) == 0,
                 .charset = CharsetOfCollation(statement.client_charset)});
  // This makes whoever runs it the event's definer.
  if (tokens.Sees("ALTER EVENT")) {
    return std::string(sql).insert(tokens.Peek().end, " DEFINER=" + account);
  }
  if (std::ranges::none_of(kAboutAccounts, [&](const char* start) { return tokens.Sees(start); })) {
    return sql;
  }
  std::string named;
  std::size_t copied = 0;
  for (char before = ' '; !tokens.AtEnd();) {
    const std::size_t begin = tokens.Peek().begin;
    const std::size_t mark = tokens.mark();
    if (before != '.' && (tokens.Accept("CURRENT_USER ( )") || tokens.Accept("CURRENT_USER"))) {
      named += sql.substr(copied, begin - copied) + account;
      copied = begin + tokens.TextSince(mark).size();
    } else {
      before = sql[tokens.Next().begin];
    }
  }
  return named + sql.substr(copied);
}

Result<std::string> SetStatementFor(const Event& event, const ServerFacts& target) {
  constexpr std::uint8_t kLastInsertId = 1;
  ByteReader in(event.body());
  std::string sql;
  if (event.type() == EventType::kIntvar) {
    sql = in.U8() == kLastInsertId ? "SET LAST_INSERT_ID=" : "SET INSERT_ID=";
    sql += std::to_string(in.U64());
  } else if (event.type() == EventType::kRand) {
    const std::uint64_t first = in.U64();
    sql = fmt::format("SET @@RAND_SEED1={},@@RAND_SEED2={}", first, in.U64());
  } else {
    const std::string name = QuoteName(in.Take(in.U32()));
    const Result<std::string> value = UserVariableValue(in, target);
    TRY(value.status().In("the user variable @" + name));
    sql = fmt::format("SET @{}:={}", name, *value);
  }
  if (!in.ok()) return Status::Corrupt("a stored event that sets a variable is malformed");
  return sql;
}

}  // namespace binrelay
