#include "apply/sync/merge/shard_change.h"

#include "apply/dialect/phrase.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

std::string Normalised(const Phrase& words) {
  std::string text;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Token& token = words[at];
    if (words.HasOneOf(at, {"ALGORITHM =", "LOCK ="})) {
      at += 2;
    } else if (words.Has(at, "DEFINER =")) {
      at += words[at + 3].kind == Token::Kind::kUserVariable ? 3U : 2U;
    } else if (!words.Has(at, "COLUMN")) {
      text += text.empty() ? "" : " ";
      text += token.kind == Token::Kind::kString ? "'" + token.text + "'" : ToLower(token.text);
    }
  }
  return text;
}

// All up to the table's name, and the clauses after it.
std::pair<Phrase, std::vector<Phrase>> SplitAlter(const Statement& statement) {
  Phrase words(statement);
  std::size_t first = 0;
  while (first < words.size() && words[first].begin < statement.objects.front().end) ++first;
  const Phrase clauses = words.Take(first);
  return {std::move(words), clauses.SplitAtCommas()};
}

bool IsAboutOtherThanColumn(const Phrase& clause) {
  return clause.HasOneOf(1, {"INDEX", "KEY", "UNIQUE", "PRIMARY", "FULLTEXT", "SPATIAL",
                             "CONSTRAINT", "FOREIGN", "CHECK", "PARTITION"});
}

class ClauseReader {
 public:
  explicit ClauseReader(const Statement& statement) : charset_(statement.charset()) {}

  // Returns the column that the clause drops, if it does.
  std::optional<std::string> Read(Phrase clause, ShardChange& change) {
    if (clause.HasOneOf(0, {"DROP PARTITION", "TRUNCATE", "EXCHANGE", "DISCARD", "IMPORT",
                            "CONVERT PARTITION", "CONVERT TABLE"})) {
      change.objection = Status::Diverged("it would remove or replace the rows of all");
    }
    if (clause.Has(0, "CONVERT TO")) change.changes_columns = true;
    const bool renames = clause.HasOneOf(0, {"CHANGE", "RENAME COLUMN"});
    if (!renames &&
        (!clause.HasOneOf(0, {"ADD", "DROP", "MODIFY"}) || IsAboutOtherThanColumn(clause))) {
      return std::nullopt;
    }
    change.changes_columns = true;
    const Phrase verb = clause.Take(0, 1);
    for (const std::string_view noise : {"COLUMN", "IF EXISTS", "IF NOT EXISTS"})
      clause.Accept(noise);
    const std::string name = NameAt(clause, 0);
    if (verb.Has(0, "DROP")) return *change.dropped.insert(name).first;

    const std::string new_name = renames ? NameAt(clause, verb.Has(0, "RENAME") ? 2 : 1) : name;
    if (new_name != name) change.renamed[name] = new_name;
    brought_.insert(new_name);
    return std::nullopt;
  }

  bool Brings(const std::string& column) const { return brought_.contains(column); }

 private:
  std::string NameAt(const Phrase& clause, std::size_t at) const {
    const Result<std::string> name = ToUtf8(clause[at].text, charset_);
    return ToLower(name.ok() ? *name : clause[at].text);
  }

  std::string_view charset_;
  std::set<std::string> brought_;
};

// Each shard has its own counter.
bool IsShardsOwn(const Phrase& clause) {
  return clause.HasOneOf(0, {"ALGORITHM", "LOCK"}) ||
         (clause.Has(0, "AUTO_INCREMENT") && clause.size() <= 3);
}

}  // namespace

ShardChange ReadShardChange(const Statement& statement) {
  if (statement.kind != StatementKind::kAlterTable) {
    return {.identity = IdentityOf(statement), .shared_sql = statement.event.sql};
  }
  auto [head, clauses] = SplitAlter(statement);
  std::erase_if(clauses, IsShardsOwn);
  ShardChange change;
  if (statement.objects.size() > 1)
    change.objection = Status::Diverged("it names another table too");
  ClauseReader reader(statement);
  std::vector<std::optional<std::string>> drops;
  std::vector<std::string> identities;
  for (const Phrase& clause : clauses) {
    drops.push_back(reader.Read(clause, change));
    identities.push_back(Normalised(clause));
  }
  change.identity = Join(identities, ", ");

  std::vector<std::string> shared;
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    if (drops[i] && !reader.Brings(*drops[i])) {
      change.retired.insert(*drops[i]);
    } else {
      shared.push_back(clauses[i].Text());
    }
  }
  if (!shared.empty()) change.shared_sql = head.Text() + " " + Join(shared, ", ");
  return change;
}

std::string IdentityOf(const Statement& statement) { return Normalised(Phrase(statement)); }

bool OnlyRenames(const Statement& statement) {
  if (statement.kind != StatementKind::kAlterTable || statement.objects.size() != 2) {
    return statement.kind == StatementKind::kRenameTable;
  }
  std::vector<Phrase> clauses = SplitAlter(statement).second;
  std::erase_if(clauses, IsShardsOwn);
  return clauses.size() == 1 && clauses.front().Has(0, "RENAME");
}

}  // namespace binrelay
