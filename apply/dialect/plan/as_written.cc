#include "apply/dialect/plan/as_written.h"

#include "apply/dialect/plan/reserved_words.h"
#include "apply/schema/names.h"
#include "apply/schema/respell.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// TiDB takes any client's bytes for UTF-8.
Result<Statement> InCharsetFor(const DdlTraits& target, const Statement& statement) {
  if (!target.is_tidb || IsUtf8Charset(statement.charset())) return statement;
  TRY_ASSIGN(std::string sql, ToUtf8(statement.event.sql, statement.charset()));
  return statement.WithUtf8Text(std::move(sql));
}

// Accounts are not carried over, and a view whose definer is missing cannot be read.
void MakeCommonEdits(const Statement& statement, schema::TextEdits& edits,
                     std::vector<std::string>& notes) {
  const schema::Syntax& syntax = *statement.syntax;
  for (const schema::OptionClause& option : syntax.options) {
    if (option.name == "ENGINE" && schema::LacksRollback(option.value)) {
      edits.Replace(option.value_span, "InnoDB");
      notes = {"ENGINE = " + option.value + " becomes InnoDB, which can roll back"};
    } else if (option.name == "ROW_FORMAT" && schema::IsAmong(option.value, "FIXED PAGE")) {
      edits.Replace(option.value_span, "DEFAULT");  // InnoDB refuses both.
    }
  }
  edits.Remove(syntax.start_transaction);
  const std::vector<schema::Span>& definer = syntax.view.definer;
  if (definer.empty()) return;
  edits.Remove(definer);
  notes.push_back(statement.event.sql.substr(definer.front().begin,
                                             definer.back().end - definer.front().begin) +
                  " becomes the applier's own account");
}

// Servers disagree on which comments are code, so only what the source read as code is left.
Result<Statement> WithoutCommentMarks(const Statement& statement) {
  const std::string_view sql = statement.event.sql;
  std::string text;
  std::size_t end = 0;
  for (Tokens tokens = statement.Lex(); !tokens.AtEnd();) {
    const Token& token = tokens.Next();
    const std::string_view gap = sql.substr(end, token.begin - end);
    text += Contains(gap, "*") ? " " : gap;
    text += sql.substr(token.begin, token.end - token.begin);
    end = token.end;
  }
  return statement.WithText(std::move(text));
}

// Edits a view's query where the target would read it otherwise.
class QueryEditor {
 public:
  QueryEditor(const Statement& statement, schema::TextEdits& edits, Translator& translator)
      : tokens_(statement.syntax->view.body), edits_(edits), translator_(translator) {}

  void Run() {
    const DdlTraits& target = translator_.target();
    std::vector<bool> is_in_group_by = {false};  // For each open bracket.
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (Is(at, "(")) is_in_group_by.push_back(false);
      if (Is(at, ")") && is_in_group_by.size() > 1) is_in_group_by.pop_back();
      if (Is(at, "GROUP ORDER SELECT")) is_in_group_by.back() = Is(at, "GROUP");
      if (IsNameThatMayBeReserved(at)) {
        Replace(at, QuoteName(tokens_[at].text));
      } else if (Is(at, "ASC DESC") && is_in_group_by.back() && target.version.IsMySql(80000)) {
        Replace(at, "");
      } else if (target.is_tidb && Is(at, "CHECK") && Is(at - 1, "WITH")) {
        Replace(at, "CASCADED CHECK");
      } else if (Is(at + 1, "(") && Is(at, target.missing_functions)) {
        if (Is(at, "REGEXP_LIKE") && SpellAsOperator(at)) continue;
        translator_.Refuse(target.product + " has no function " + ToUpper(tokens_[at].text));
      } else if (target.is_mariadb() && Is(at, "-") && Is(at + 1, ">")) {
        SpellOutArrow(at);
      } else {
        TranslatePair(at);
      }
    }
  }

 private:
  bool Is(std::size_t at, std::string_view words) const {
    if (at >= tokens_.size()) return false;
    const bool is_bare =
        tokens_[at].kind == Token::Kind::kWord || tokens_[at].kind == Token::Kind::kSymbol;
    return is_bare && schema::IsAmong(tokens_[at].text, words);
  }
  void Replace(std::size_t at, std::string text) {
    edits_.Replace({tokens_[at].begin, tokens_[at].end}, std::move(text));
  }

  // A word that some server reserves, where the source did not read it as a keyword.
  bool IsNameThatMayBeReserved(std::size_t at) const {
    if (tokens_[at].kind != Token::Kind::kWord ||
        !MayBeReservedElsewhere(tokens_[at].text, translator_.source())) {
      return false;
    }
    const Token::Kind previous = at == 0 ? Token::Kind::kEnd : tokens_[at - 1].kind;
    const bool is_keyword =
        Is(at + 1, "( OF ONLY") || Is(at - 1, "CURRENT WITH") ||
        (Is(at, "EMPTY") && Is(at - 1, "ON")) ||
        (Is(at, "OFFSET ROW") &&
         (previous == Token::Kind::kNumber ||
          (at + 1 < tokens_.size() && tokens_[at + 1].kind == Token::Kind::kNumber))) ||
        (Is(at, "RETURNING") && previous == Token::Kind::kString);
    return !is_keyword;
  }

  // A collation after COLLATE, and a string after the name of its character set.
  void TranslatePair(std::size_t at) {
    if (tokens_[at].kind != Token::Kind::kWord || at + 1 == tokens_.size()) return;
    if (!Is(at, "COLLATE USING CHARSET SET") && !tokens_[at].text.starts_with('_')) return;
    schema::Expression pair;
    const std::size_t last = Is(at + 1, "X B") && at + 2 < tokens_.size() ? at + 2 : at + 1;
    for (std::size_t i = at; i <= last; ++i) {
      const bool is_string = tokens_[i].kind == Token::Kind::kString;
      pair.terms.push_back({is_string ? schema::Term::Kind::kString : schema::Term::Kind::kWord,
                            tokens_[i].text, i == at + 1});
    }
    const schema::Expression translated = translator_.Translate(pair);
    if (translated != pair)
      edits_.Replace({tokens_[at].begin, tokens_[last].end}, translated.Sql());
  }

  // MySQL 8 shows a REGEXP b as a call. Returns false for one with a third argument.
  bool SpellAsOperator(std::size_t at) {
    std::vector<std::size_t> commas;
    std::size_t end = at + 2;
    for (int depth = 0; end < tokens_.size() && (depth > 0 || !Is(end, ")")); ++end) {
      depth += Is(end, "(") ? 1 : Is(end, ")") ? -1 : 0;
      if (depth == 0 && Is(end, ",")) commas.push_back(end);
    }
    if (commas.size() != 1 || end == tokens_.size()) return false;
    Replace(at, "(");
    Replace(commas.front(), ") REGEXP (");
    Replace(end, "))");
    return true;
  }

  void SpellOutArrow(std::size_t at) {
    const bool unquotes = Is(at + 2, ">");
    const std::size_t path = at + (unquotes ? 3 : 2);
    if (at == 0 || path >= tokens_.size()) return;
    std::size_t column = at - 1;
    while (column >= 2 && Is(column - 1, ".")) column -= 2;
    if (column == 0) return;
    edits_.Replace({tokens_[column - 1].end, tokens_[column - 1].end},
                   unquotes ? " JSON_UNQUOTE(JSON_EXTRACT(" : " JSON_EXTRACT(");
    edits_.Replace({tokens_[at].begin, tokens_[path].begin}, ", ");
    edits_.Replace({tokens_[path].end, tokens_[path].end}, unquotes ? "))" : ")");
  }

  const std::vector<Token>& tokens_;
  schema::TextEdits& edits_;
  Translator& translator_;
};

}  // namespace

Result<DdlPlan> PlanAsWritten(const Statement& written, const DdlTraits& target) {
  TRY_ASSIGN(const Statement statement, InCharsetFor(target, written));
  DdlPlan plan{.session = statement.event};
  schema::TextEdits edits(statement);
  MakeCommonEdits(statement, edits, plan.notes);
  plan.steps = {{edits.Text()}};
  return plan;
}

Result<DdlPlan> PlanView(const PlanRequest& request, Translator& translator) {
  const DdlTraits& target = translator.target();
  TRY_ASSIGN(const Statement converted, InCharsetFor(target, request.statement));
  TRY_ASSIGN(const Statement bare, WithoutCommentMarks(converted));
  TRY_ASSIGN(const Statement statement,
             schema::MapNames(bare, [](const TableName& name) { return name; }));
  const schema::Syntax& syntax = *statement.syntax;
  DdlPlan plan{.session = statement.event};
  if (syntax.is_conditional && request.change.tables.front().before) return plan;

  schema::TextEdits edits(statement);
  MakeCommonEdits(statement, edits, plan.notes);
  edits.Remove(syntax.view.if_not_exists);
  if (target.is_tidb && statement.kind == StatementKind::kAlterView) {
    edits.Replace(syntax.view.verb, "CREATE OR REPLACE");
    plan.notes.emplace_back("ALTER VIEW becomes CREATE OR REPLACE VIEW");
  }
  QueryEditor(statement, edits, translator).Run();
  plan.steps = {{edits.Text()}};
  return plan;
}

}  // namespace binrelay
