// Collations, and the expressions that may name them.

#include <fmt/core.h>

#include "apply/dialect/plan/translator.h"
#include "apply/schema/bytes_literal.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// The suffixes to try, best first. Under each, keys that were distinct stay so as far as any
// collation of the target allows: a language that the target lacks falls back on one that counts
// accents.
std::vector<std::string> StandInSuffixes(const std::string& collation, bool is_tidb) {
  const auto traits = schema::CollationTraits::Of(collation);
  std::vector<std::string> suffixes;
  const auto add = [&suffixes](bool is_fit, std::string suffix) {
    if (is_fit) suffixes.push_back(std::move(suffix));
  };
  const bool pads = !traits.counts_trailing_spaces;
  const auto add_family = [&](const std::string& name, std::string_view code, bool counts_accents) {
    const std::string level =
        fmt::format("a{}_c{}", counts_accents ? 's' : 'i', traits.counts_case ? 's' : 'i');
    const bool is_loose = level == "ai_ci";
    const std::string old = (name.empty() ? "unicode_520" : name) + "_ci";
    add(true,
        fmt::format("uca1400_{}{}{}", name.empty() ? "" : name + "_", pads ? "" : "nopad_", level));
    add(is_loose && pads, old);
    add(true, fmt::format("{}{}0900_{}", code, code.empty() ? "" : "_", level));
    add(is_loose && !pads, old);
  };
  if (!is_tidb && !traits.is_binary) {
    add_family(traits.language, traits.language_code(),
               traits.counts_accents || traits.counts_case);
    add_family("", "", true);
  }
  add(!pads, "nopad_bin");
  add(!pads, "0900_bin");
  add(true, "bin");
  return suffixes;
}

bool NamesCharset(const schema::Term& term) {
  return term.kind == schema::Term::Kind::kWord && term.text.starts_with('_') &&
         AnyCollationOf(schema::CanonicalCollation(term.text.substr(1))) != 0;
}

// MariaDB has only the functions that -> and ->> stand for.
void SpellOutArrows(std::vector<schema::Term>& terms) {
  using Kind = schema::Term::Kind;
  for (std::size_t at = 0; at + 3 < terms.size(); ++at) {
    if (terms[at].kind != Kind::kName || !terms[at + 1].Is("-") || !terms[at + 2].Is(">")) continue;
    const bool unquotes = terms[at + 3].Is(">");
    std::size_t path = at + (unquotes ? 4 : 3);
    if (path < terms.size() && NamesCharset(terms[path])) ++path;
    if (path >= terms.size()) return;
    const std::vector<schema::Term> call = {
        {Kind::kSymbol, unquotes ? "JSON_UNQUOTE(JSON_EXTRACT(" : "JSON_EXTRACT(", true},
        terms[at],
        {Kind::kSymbol, ","},
        terms[path],
        {Kind::kSymbol, unquotes ? "))" : ")"}};
    const auto first = terms.begin() + static_cast<std::ptrdiff_t>(at);
    terms.insert(terms.erase(first, first + static_cast<std::ptrdiff_t>(path + 1 - at)),
                 call.begin(), call.end());
  }
}

}  // namespace

std::string Translator::TranslateCollation(const std::string& collation) {
  const auto& known = target_.collations;
  if (collation.empty() || collation == "binary") return collation;
  if (const auto same = known.find(collation); same != known.end()) return same->second;
  for (const std::string_view charset :
       {schema::CharsetOf(collation), std::string_view("utf8mb4")}) {
    for (const std::string& suffix : StandInSuffixes(collation, target_.is_tidb)) {
      const auto found = known.find(fmt::format("{}_{}", charset, suffix));
      if (found == known.end()) continue;
      Note(fmt::format("the collation {}, which {} lacks, becomes {}", collation, target_.product,
                       found->second));
      return found->second;
    }
  }
  return collation;
}

schema::Expression Translator::Translate(schema::Expression expression) {
  std::vector<schema::Term>& terms = expression.terms;
  for (std::size_t at = 0; at + 1 < terms.size(); ++at) {
    if (NamesCharset(terms[at])) TranslateIntroducer(terms, at);
    schema::Term& next = terms[at + 1];
    if (terms[at].Is("COLLATE")) {
      const std::string name = schema::CanonicalCollation(next.text);
      const bool lacks_charset = name.starts_with("uca1400") && !target_.is_mariadb();
      next = {schema::Term::Kind::kWord,
              TranslateCollation(lacks_charset ? "utf8mb4_" + name : name), true};
    } else if (target_.is_tidb && terms[at].Is("USING CHARSET SET") && next.Is("utf8mb3")) {
      next.text = "utf8";
    }
  }
  if (target_.is_mariadb()) SpellOutArrows(terms);
  return expression;
}

// TiDB takes any string for UTF-8.
void Translator::TranslateIntroducer(std::vector<schema::Term>& terms, std::size_t at) {
  const std::string charset = schema::CanonicalCollation(terms[at].text.substr(1));
  if (!target_.is_tidb || charset == "binary" || charset == "utf8mb4") return;
  terms[at].text = charset == "utf8mb3" ? "_utf8" : "_utf8mb4";
  if (charset == "utf8mb3") return;
  schema::Term& value = terms[at + 1];
  std::size_t last = at + 1;
  const std::optional<std::string> bytes = value.kind == schema::Term::Kind::kString
                                               ? value.text
                                               : schema::TakeBytesLiteral(terms, last);
  const Result<std::string> text = bytes ? ToUtf8(*bytes, charset) : Status::Invalid("no string");
  if (!text.ok())
    return Refuse("TiDB would misread a string literal with the character set introducer _" +
                  charset);
  value = {schema::Term::Kind::kString, *text};
  if (last > at + 1) terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(last));
}

}  // namespace binrelay
