#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "apply/dialect/plan/translator.h"
#include "apply/schema/bytes_literal.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "apply/server/target_table.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

void AddMark(schema::Column& column, std::string_view mark, std::string_view value) {
  column.comment += fmt::format("{}{}{}", column.comment.empty() ? "" : " ", mark, value);
}

// Empty if the comment has no such mark.
std::string TakeMark(schema::Column& column, std::string_view mark) {
  const std::size_t at = column.comment.rfind(mark);
  if (at == std::string::npos) return "";
  std::string value = column.comment.substr(at + mark.size());
  column.comment.erase(at == 0 ? 0 : at - 1);
  return value;
}

// Such as ('a') or (-1), which need not be an expression.
bool IsLiteralInBrackets(const schema::Expression& value) {
  const auto is_digits = [](const schema::Term& term) {
    return term.Is(".") || (term.kind == schema::Term::Kind::kWord && ParseUnsigned(term.text));
  };
  const std::vector<schema::Term>& terms = value.terms;
  if (terms.empty()) return false;
  const bool has_lead =
      terms.size() > 1 && (terms[0].Is("- +") || (terms[0].kind == schema::Term::Kind::kWord &&
                                                  terms[0].text.starts_with('_')));
  const auto first = terms.begin() + (has_lead ? 1 : 0);
  return (first + 1 == terms.end() &&
          (first->kind == schema::Term::Kind::kString || first->Is("TRUE FALSE"))) ||
         std::all_of(first, terms.end(), is_digits);
}

// TiDB takes an expression only if it is one call of these.
bool TiDbTakesDefault(const schema::Column& column) {
  const std::vector<schema::Term>& terms = column.initial.value.terms;
  const bool is_one_call = terms.size() == 1 || (terms[1].Is("(") && terms.back().Is(")"));
  if (!is_one_call || !column.initial.value.Columns().empty()) return false;
  if (column.type.name == "json") return terms[0].Is("JSON_ARRAY JSON_OBJECT JSON_QUOTE");
  if (column.type.name == "date") return terms[0].Is("CURRENT_DATE CURDATE");
  return terms[0].Is("UUID RAND UUID_TO_BIN");
}

// The bytes of a literal in hex or in bits, whatever character set introduces it.
std::optional<std::string> SpelledBytes(const schema::Expression& value) {
  const std::vector<schema::Term>& terms = value.terms;
  if (terms.empty()) return std::nullopt;
  std::size_t at = terms.size() > 1 && terms[0].text.starts_with('_') ? 1 : 0;
  std::optional<std::string> bytes = schema::TakeBytesLiteral(terms, at);
  return at + 1 == terms.size() ? bytes : std::nullopt;
}

// TiDB takes bare bytes for UTF-8, where the source takes them in the column's character set.
void IntroduceDefault(schema::Column& column) {
  using enum schema::Term::Kind;
  schema::Expression& value = column.initial.value;
  const std::optional<std::string> bytes = SpelledBytes(value);
  if (!bytes || column.type.family() != schema::DataType::Family::kText) return;
  const std::string& first = value.terms[0].text;
  if (first.starts_with('_') && first != "_binary") return;
  value.terms = {{kWord, fmt::format("_{}", schema::CharsetOf(column.collation))},
                 {kWord, "X", true},
                 {kString, ToHex(*bytes)}};
}

}  // namespace

std::optional<std::string> DefaultBytesNotInUtf8(const schema::Column& column) {
  if (column.type.family() != schema::DataType::Family::kBytes) return std::nullopt;
  const std::optional<std::string> bytes = SpelledBytes(column.initial.value);
  return bytes && !IsValidUtf8(*bytes) ? bytes : std::nullopt;
}

void Translator::TranslateColumn(schema::Column& column) {
  TranslateType(column);
  if (target_.is_tidb) IntroduceDefault(column);
  TranslateCharset(column);
  TranslateDefault(column);
  TranslateGeneration(column);
  column.check = Translate(std::move(column.check));
  const bool lacks_default = !column.nullable &&
                             column.initial.kind == schema::Default::Kind::kNone &&
                             !column.auto_increment && !column.is_generated();
  if (column.is_invisible &&
      (!target_.has_invisible_columns || (target_.is_mariadb() && lacks_default))) {
    column.is_invisible = false;
    Note("the INVISIBLE column " + column.name + " becomes visible");
  }
  if (!target_.is_mariadb() && std::exchange(column.is_compressed, false)) {
    Note("the column " + column.name + " is not compressed");
  }
  if (column.srid && !target_.version.IsMySql(80000)) {
    column.srid.reset();
    Note("the column " + column.name + " loses its SRID restriction");
  }
  if (!target_.is_tidb) column.hints.clear();
}

void Translator::TranslateType(schema::Column& column) {
  using enum schema::DataType::Family;
  const std::string name = column.type.name;
  const schema::DataType::Family family = column.type.family();
  if ((family == kSpatial && !target_.has_spatial_types) ||
      (family == kVector && !target_.has_vectors)) {
    Refuse(fmt::format("{} cannot take the values of the column {}, which has the type {}",
                       target_.product, column.name, ToUpper(name)));
  }
  const unsigned since = name == "inet6" ? 100500 : name == "uuid" ? 100700 : 101000;
  if (family != kAddress || target_.version.IsMariaDb(since)) return;
  column.type = name == "uuid" ? schema::DataType{"char", 36}
                               : schema::DataType{"varchar", name == "inet4" ? 15 : 45};
  column.collation = target_.is_tidb ? "ascii_bin" : "ascii_general_ci";
  AddMark(column, kTypeMark, name);
  Note(fmt::format("the {} column {} holds its values as text", ToUpper(name), column.name));
}

// The mark tells how to read the source's bytes where neither its rows nor a stored model would.
void Translator::TranslateCharset(schema::Column& column) {
  constexpr std::uint32_t kLongestUtf8Varchar = 16'383;
  const std::string charset(schema::CharsetOf(column.collation));
  column.collation = TranslateCollation(column.collation);
  const bool keeps_charset =
      schema::CanonicalCollation(schema::CharsetOf(column.collation)) == charset;
  // A TEXT's limit is in bytes, and TiDB keeps latin1 in UTF-8 too.
  const bool grows =
      keeps_charset ? target_.is_tidb && charset == "latin1" : !IsUtf8Charset(charset);
  if (grows && column.type.capacity() > 0) column.type.FitTo(3 * column.type.capacity());
  if (keeps_charset) return;
  if (column.type.length > kLongestUtf8Varchar) column.type.FitTo(4ULL * *column.type.length);
  const bool source_logs_charsets = source_.number != 0 && source_.IsMySql(80000);
  if (source_logs_charsets || IsUtf8Charset(charset)) return;
  AddMark(column, kCharsetMark, charset);
  Note(
      fmt::format("the comment of the column {} records that its character set on the source is {}",
                  column.name, charset));
}

// Rows bring their values, so a default that is lost touches none.
void Translator::TranslateDefault(schema::Column& column) {
  using enum schema::Default::Kind;
  schema::Default& initial = column.initial;
  if (initial.kind == kNone || initial.kind == kNow) return;
  const std::string written = schema::DefaultSql(column);
  const auto lose = [&] {
    initial = {};
    Note(fmt::format("the column {} loses its DEFAULT {}, which {} cannot have", column.name,
                     written, target_.product));
  };
  if (target_.is_tidb && DefaultBytesNotInUtf8(column)) return lose();
  initial.value = Translate(std::move(initial.value));
  if (initial.kind == kExpression && initial.value.Outline() == "null") return void(initial = {});
  const bool has_all_expressions = target_.has_expression_defaults && !target_.is_tidb;
  if (initial.kind == kExpression && !has_all_expressions) {
    const bool is_time = schema::IsAmong(column.type.name, "datetime timestamp");
    const std::string now = column.type.scale ? std::to_string(*column.type.scale) : "";
    if (is_time &&
        schema::IsAmong(initial.value.Outline(), "now" + now + " current_timestamp" + now))
      return void(initial = {kNow});
    if (IsLiteralInBrackets(initial.value)) initial.kind = kLiteral;
  }
  if (initial.kind == kLiteral && column.type.is_large() && !target_.is_mariadb())
    initial.kind = kExpression;
  if (initial.kind == kLiteral) return;
  if (target_.has_expression_defaults &&
      initial.value.FindCall(target_.missing_functions).empty() &&
      (!target_.is_tidb || TiDbTakesDefault(column))) {
    return;
  }
  lose();
}

void Translator::TranslateGeneration(schema::Column& column) {
  if (!column.is_generated()) return;
  std::string_view call = column.generation.FindCall(target_.missing_functions);
  if (call.empty() && !target_.is_mariadb()) call = column.generation.VolatileCall();
  if (call.empty() && !target_.is_mariadb()) call = column.generation.ClockCall();
  // MariaDB's also finds numbers, and MySQL's only strings. No row shows that of a virtual column.
  if (call.empty() && column.is_virtual() && source_.flavor != target_.version.flavor)
    call = column.generation.FindCall("JSON_SEARCH");
  if (!call.empty()) {
    Refuse(fmt::format("{} cannot generate the column {} with {}()", target_.product, column.name,
                       ToUpper(call)));
  }
  const auto divides = [](const schema::Term& term) { return term.Is("/"); };
  if (target_.is_tidb && std::ranges::any_of(column.generation.terms, divides)) {
    Note("the generated column " + column.name +
         " can get different values, since TiDB keeps fewer digits of a quotient");
  }
  column.generation = Translate(std::move(column.generation));
  if (target_.is_mariadb()) column.nullable = true;
}

schema::Table AsOnSource(schema::Table on_target, const schema::Table* last_known,
                         schema::ServerVersion source) {
  for (schema::Column& column : on_target.columns) {
    if (const std::string type = TakeMark(column, kTypeMark); !type.empty()) {
      column.type = {type};
      column.collation.clear();
    }
    if (const std::string charset = TakeMark(column, kCharsetMark); !charset.empty()) {
      column.collation = schema::DefaultCollationOf(schema::CanonicalCollation(charset), source);
    }
  }
  for (schema::Check& check : on_target.checks) check.is_adopted = true;
  if (last_known != nullptr && !last_known->engine.empty()) {
    on_target.engine = last_known->engine;
    on_target.has_lacked_rollback = last_known->has_lacked_rollback;
  }
  return on_target;
}

}  // namespace binrelay
