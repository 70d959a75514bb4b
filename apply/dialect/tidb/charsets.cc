#include "apply/dialect/tidb/charsets.h"

#include <fmt/core.h>

#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::uint16_t kSwedishCi = 8, kGeneralCi = 45, kFirstNoPad = 255, kLastNoPad = 323;
constexpr std::uint16_t kFirstOfMariaDb = 1024;

// In lower case, and with the name for utf8mb3 that every TiDB knows.
std::string Normalized(std::string_view name) {
  const std::string lower = ToLower(name);
  return lower.starts_with("utf8mb3") ? "utf8" + lower.substr(7) : lower;
}

std::string CharsetOf(const std::string& collation) {
  return collation.substr(0, collation.find('_'));
}

// One that the target lacks needs no true name, only its character set and whether it may count
// trailing spaces.
std::string CollationWithId(std::uint16_t id, const ServerFacts& target) {
  const std::string charset = Normalized(CharsetOfCollation(id));
  const auto same = target.collations.find(id);
  if (same != target.collations.end() && CharsetOf(Normalized(same->second)) == charset) {
    return Normalized(same->second);
  }
  if (id == kSwedishCi) return "latin1_swedish_ci";
  if (id == kGeneralCi) return "utf8mb4_general_ci";
  if (id == kFirstNoPad) return "utf8mb4_0900_ai_ci";
  const bool may_not_pad = (id > kFirstNoPad && id <= kLastNoPad) || id >= kFirstOfMariaDb;
  return fmt::format("{}_{}id{}", charset, may_not_pad ? "nopad_" : "", id);
}

std::string DefaultCollationOf(const std::string& charset, const TranslationContext& context) {
  const StatementEvent& event = context.statement.event;
  if (charset == "utf8mb4" && event.utf8mb4_default_collation) {
    return CollationWithId(*event.utf8mb4_default_collation, context.target);
  }
  // MariaDB 11.5 has moved its defaults to the UCA collations, and the server's shows it.
  if (IsUtf8Charset(charset) && event.server_collation >= 2 * kFirstOfMariaDb) {
    return charset + "_uca1400_ai_ci";
  }
  if (charset == "latin1") return "latin1_swedish_ci";
  return charset + (charset.starts_with("gb") ? "_chinese_ci" : "_general_ci");
}

std::string StandInFor(const std::string& collation, const ServerFacts& target) {
  if (target.HasCollation(collation)) return collation;
  const bool counts_spaces = Contains(collation, "_0900_") || Contains(collation, "nopad");
  if (counts_spaces && target.HasCollation("utf8mb4_0900_bin")) return "utf8mb4_0900_bin";
  const std::string binary = CharsetOf(collation) + "_bin";
  return target.HasCollation(binary) ? binary : "utf8mb4_bin";
}

// Where a definition names its character set and its collation.
class Clauses {
 public:
  explicit Clauses(Phrase& phrase)
      : phrase_(phrase),
        charset_(NameAfter({"CHARACTER SET", "CHAR SET", "CHARSET"})),
        collation_(NameAfter({"COLLATE"})) {}

  bool empty() const { return !charset_ && !collation_; }

  // Empty if there is nothing to translate.
  std::string SourceCollation(const TranslationContext& context) const {
    const std::string charset = charset_ ? Normalized(phrase_[*charset_].text) : "";
    std::string collation = collation_ ? Normalized(phrase_[*collation_].text) : "";
    if (empty() || charset == "binary" || collation == "binary" || charset == "default") return "";
    // MariaDB's collations may leave out their character set.
    if (collation.starts_with("uca")) return (charset_ ? charset : "utf8mb4") + "_" + collation;
    if (collation_ && collation != "default") return collation;
    if (!charset_) return "";
    return HasBinaryAttribute() ? charset + "_bin" : DefaultCollationOf(charset, context);
  }

  void Set(const std::string& source, const std::string& collation, TranslationContext& context) {
    if (source != collation) {
      context.Note(
          fmt::format("the collation {}, which TiDB lacks, becomes {}", source, collation));
    }
    if (charset_) phrase_.Respell(*charset_, CharsetOf(collation));
    if (collation_) {
      phrase_.Respell(*collation_, collation);
    } else if (charset_ && !HasBinaryAttribute()) {
      phrase_.Insert(*charset_ + 1, "COLLATE " + collation);
      if (source == collation) context.Note("the source's default " + source + " is spelled out");
    }
  }

 private:
  bool HasBinaryAttribute() const {
    const std::optional<std::size_t> at = phrase_.Find("BINARY", 1);
    return at && at != charset_ && at != collation_;
  }

  std::optional<std::size_t> NameAfter(std::initializer_list<std::string_view> spellings) const {
    const std::size_t end = phrase_.Find("REFERENCES").value_or(phrase_.size());
    for (const std::string_view words : spellings) {
      std::size_t at = phrase_.Find(words).value_or(end) + Split(words, ' ').size();
      if (phrase_.Has(at, "=")) ++at;
      if (at < end) return at;
    }
    return std::nullopt;
  }

  Phrase& phrase_;
  std::optional<std::size_t> charset_;
  std::optional<std::size_t> collation_;
};

// Whether neither the rows nor the target's column would tell how to read the source's bytes.
bool NeedsMark(const std::string& source, const std::string& stand_in,
               const TranslationContext& context) {
  return !context.source_logs_charsets() && !IsUtf8Charset(source) &&
         CharsetOf(source) != CharsetOf(stand_in);
}

void Mark(Phrase& attributes, const std::string& charset, TranslationContext& context) {
  const std::string mark = std::string(kCharsetMark) + charset;
  const std::size_t at = attributes.Find("COMMENT").value_or(Phrase::kRest - 2) + 1;
  if (attributes[at].kind == Token::Kind::kString) {
    std::string comment = attributes.Slice(at, at + 1).Text();
    attributes.Respell(at, comment.insert(comment.size() - 1, " " + mark));
  } else {
    attributes.Insert(attributes.Find("REFERENCES").value_or(attributes.size()),
                      "COMMENT '" + mark + "'");
  }
  context.Note("the column's comment records that the source's is in " + charset);
}

bool IsCharset(const std::string& name) {
  for (std::uint16_t id = 1; id < kFirstNoPad; ++id) {
    if (Normalized(CharsetOfCollation(id)) == name) return true;
  }
  return false;
}

}  // namespace

void TranslateColumnCharset(Phrase& attributes, const std::string& inherited,
                            TranslationContext& context) {
  const bool is_text = attributes.HasOneOf(
      0, {"CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET"});
  if (is_text && !inherited.empty() && Clauses(attributes).empty()) {
    attributes.Insert(attributes.Has(1, "(") ? attributes.After(1) : 1,
                      "CHARACTER SET " + inherited);
  }
  Clauses clauses(attributes);
  const std::string source = clauses.SourceCollation(context);
  if (source.empty()) return;
  const std::string stand_in = StandInFor(source, context.target);
  clauses.Set(source, stand_in, context);
  if (NeedsMark(source, stand_in, context)) Mark(attributes, CharsetOf(source), context);
}

// A default cannot pass on a mark. It becomes ascii, so that a column which inherits it later stops
// the applier at the first byte that could be misread.
Result<std::string> TranslateDefaultCharset(Phrase& options, TranslationContext& context) {
  Clauses clauses(options);
  const std::string source = clauses.SourceCollation(context);
  if (source.empty()) return std::string();
  const std::string stand_in = StandInFor(source, context.target);
  if (!NeedsMark(source, stand_in, context)) {
    clauses.Set(source, stand_in, context);
    return std::string();
  }
  std::string charset = CharsetOf(source);
  if (IsWideCharset(charset) || charset == "swe7" || options.Has(0, "CONVERT TO")) {
    return Status::Diverged(fmt::format(
        "TiDB lacks {0}, and this source does not log which columns have it. Make each of them "
        "utf8mb4, with COMMENT '{1}{0}'",
        charset, kCharsetMark));
  }
  clauses.Set(source, "ascii_bin", context);
  return charset;
}

void AddServerCollation(Phrase& options, TranslationContext& context) {
  const std::uint16_t id = context.statement.event.server_collation;
  if (!Clauses(options).empty() || CharsetOfCollation(id).empty()) return;
  const bool is_binary = CharsetOfCollation(id) == "binary";
  const std::string collation = is_binary ? "binary" : CollationWithId(id, context.target);
  options.Append(fmt::format("CHARACTER SET {} COLLATE {}", CharsetOf(collation), collation));
  context.Note("the source's default " + collation + " is spelled out");
}

// An introducer speaks of the bytes that the client sent, and those may have been recoded since.
Status TranslateIntroducers(Phrase& statement, std::string_view client_charset,
                            TranslationContext& context) {
  for (std::size_t at = 0; at < statement.size(); ++at) {
    const Token& word = statement[at];
    if (word.kind != Token::Kind::kWord || !word.text.starts_with('_')) continue;
    const std::string charset = Normalized(word.text.substr(1));
    if (!IsCharset(charset)) continue;
    const Token& value = statement[at + 1];
    const bool is_string = value.kind == Token::Kind::kString;
    const bool is_plain = is_string && IsAscii(value.text) && !IsWideCharset(charset);
    const bool is_recoded = is_string && !is_plain && !IsUtf8Charset(client_charset);
    if (!is_recoded && (IsUtf8Charset(charset) || charset == "binary")) {
      statement.Respell(at, "_" + charset);
    } else if (is_plain || (is_recoded && charset == client_charset && charset != "binary")) {
      statement.Respell(at, "_utf8mb4");
      context.Note("a string in " + charset + " becomes one in utf8mb4");
    } else {
      return Status::Diverged("TiDB would misread a string that is marked as " + charset);
    }
  }
  return Status::Ok();
}

}  // namespace binrelay
