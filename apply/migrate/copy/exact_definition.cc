#include "apply/migrate/copy/exact_definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "apply/schema/collations.h"
#include "apply/schema/print.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

using TypeFamily = schema::DataType::Family;

bool HasMark(const std::string& shown) { return Contains(shown, "?"); }

bool CanHoldMoreThanShown(const schema::Column& column) {
  return !column.collation.empty() &&
         MaxBytesPerCharacter(schema::CharsetOf(column.collation)) == 4;
}

// The text as a server shows it.
std::string WithMarks(std::string_view utf8) {
  std::string shown;
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    const bool takes_four_bytes = static_cast<unsigned char>(utf8[at]) >= 0xf0;
    shown += takes_four_bytes ? '?' : utf8[at];
    at += takes_four_bytes ? 3 : 0;
  }
  return shown;
}

class DefinitionMender {
 public:
  DefinitionMender(ServerSession& session, const TableName& table)
      : session_(session), table_(QuoteName(table)) {}

  Status MendDefault(schema::Column& column) {
    if (column.initial.kind != schema::Default::Kind::kLiteral) return Status::Ok();
    const std::string shown = column.initial.value.terms.back().text;
    const std::string value = "DEFAULT(" + QuoteName(column.name) + ")";
    if (column.type.name == "float" && !column.type.scale) {
      TRY_ASSIGN(const std::string number, Evaluate(value + " * 1e0"));
      std::string spelling = column.initial.value.Sql();
      std::erase(spelling, '\'');
      const auto as_float = [](const std::string& text) {
        return std::strtof(text.c_str(), nullptr);
      };
      if (!number.empty() && as_float(number) != as_float(spelling)) SetText(column, number);
    } else if (column.type.family() == TypeFamily::kBytes && (HasMark(shown) || !IsAscii(shown))) {
      TRY_ASSIGN(const std::string hex, Evaluate("HEX(" + value + ")"));
      if (!hex.empty()) column.initial.value = schema::Expression::OfSql("0x" + hex);
    } else if (CanHoldMoreThanShown(column) && (HasMark(shown) || shown.starts_with("0x"))) {
      TRY_ASSIGN(const std::string hex, Evaluate("HEX(CONVERT(" + value + " USING utf8mb4))"));
      const std::string text = FromHex(hex).value_or("");
      const bool is_shown_as_hex = !HasMark(shown) && column.type.family() != TypeFamily::kMembers;
      if (!text.empty() && !is_shown_as_hex) SetText(column, text);
    }
    return Status::Ok();
  }

  // A server tells its members only through rows that have them. Returns whether all that may hide
  // a character were seen.
  Result<bool> MendMembers(schema::Column& column) {
    std::vector<std::string>& members = column.type.members;
    if (!CanHoldMoreThanShown(column) || std::ranges::none_of(members, HasMark)) return true;
    TRY_ASSIGN(const ResultSet values,
               session_.Query(fmt::format("SELECT DISTINCT CAST({0} AS UNSIGNED), HEX(CONVERT({0} "
                                          "USING utf8mb4)) FROM {1} WHERE {0} IS NOT NULL",
                                          QuoteName(column.name), table_),
                              kEndlessPatience));
    std::map<std::size_t, std::string> seen;
    for (const Row& row : values.rows) {
      NoteMembers(column.type, ParseUnsigned(row[0].value_or("")).value_or(0),
                  FromHex(row[1].value_or("")).value_or(""), seen);
    }
    NoteMembersOfDefault(column, seen);
    bool are_all_seen = true;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!HasMark(members[i])) continue;
      are_all_seen = are_all_seen && seen.contains(i);
      if (seen.contains(i)) members[i] = seen[i];
    }
    return are_all_seen;
  }

 private:
  static void SetText(schema::Column& column, const std::string& text) {
    column.initial.value = {{{schema::Term::Kind::kString, text}}};
  }

  static void NoteMembers(const schema::DataType& type, std::uint64_t number,
                          const std::string& text, std::map<std::size_t, std::string>& seen) {
    if (type.name == "enum") {
      if (number > 0) seen[number - 1] = text;
      return;
    }
    const std::vector<std::string_view> labels = Split(text, ',');
    auto label = labels.begin();
    for (std::size_t i = 0; i < type.members.size() && label != labels.end(); ++i) {
      if ((number >> i & 1) != 0 && !type.members[i].empty()) seen[i] = *label++;
    }
  }

  // The default must name members, also if no row has them.
  static void NoteMembersOfDefault(const schema::Column& column,
                                   std::map<std::size_t, std::string>& seen) {
    if (column.initial.kind != schema::Default::Kind::kLiteral) return;
    const std::string& text = column.initial.value.terms.back().text;
    const std::vector<std::string>& members = column.type.members;
    for (const std::string_view label :
         column.type.name == "set" ? Split(text, ',') : std::vector<std::string_view>{text}) {
      const auto is_label = [label](const auto& entry) { return entry.second == label; };
      for (std::size_t i = 0; i < members.size() && std::ranges::none_of(seen, is_label); ++i) {
        if (members[i] == WithMarks(label)) seen.try_emplace(i, label);
      }
    }
  }

  // In a select list, DEFAULT() of a table without rows gives NULL or nothing. A condition that is
  // constant is worked out in any case.
  Result<std::string> Evaluate(const std::string& expression) {
    TRY(session_.Execute("SET @binrelay_default = NULL"));
    TRY(session_.Execute(
        fmt::format("SELECT 1 FROM {} WHERE LENGTH(@binrelay_default := {}) >= 0 LIMIT 1", table_,
                    expression)));
    TRY_ASSIGN(const ResultSet value, session_.Query("SELECT @binrelay_default AS value"));
    return value.Text(0, "value");
  }

  ServerSession& session_;
  std::string table_;
};

}  // namespace

Result<Statement> MakeDefinitionExact(Statement shown, SourceReader& source,
                                      const schema::ServerRules& server, const Log& log) {
  const schema::Table as_shown = schema::InterpretDefinition(shown, server);
  if (!as_shown.has_definition()) return shown;
  schema::Table table = as_shown;
  DefinitionMender mender(source.session(), table.name);
  for (schema::Column& column : table.columns) {
    TRY(mender.MendDefault(column));
    TRY_ASSIGN(const bool is_sure, mender.MendMembers(column));
    if (is_sure) continue;
    log.Warning(
        fmt::format("the source shows a '?' in an ENUM or SET member of {}.{}, and no row has that "
                    "member, so its real value is unknown. If the '?' stands for another "
                    "character, such as an emoji, alter the column on the target",
                    table.name.ToString(), column.name));
  }
  if (table == as_shown) return shown;
  const std::string* const counter = shown.syntax->Option("AUTO_INCREMENT");
  return shown.WithText(fmt::format(
      "CREATE TABLE {} {}", QuoteName(table.name),
      TableBodySql(table, server.version.flavor, counter ? "AUTO_INCREMENT = " + *counter : "")));
}

}  // namespace binrelay
