#include "proxy/sql/expression.h"

#include <fmt/core.h>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "proxy/sql/functions.h"
#include "proxy/sql/variables.h"

namespace binrelay {
namespace {

using Kind = Token::Kind;

constexpr int kMaxDepth = 32;
// A short statement can name a large variable thousands of times. These bound its memory and time.
constexpr std::size_t kMaxOperandBytes = std::size_t{8} << 20;
constexpr std::size_t kMaxLikeSteps = std::size_t{16} << 20;

// Nothing if either side is NULL.
std::optional<std::partial_ordering> Compare(const Value& a, const Value& b) {
  if (!a.text || !b.text) return std::nullopt;
  if (!a.is_integer && !b.is_integer) return ToLower(*a.text) <=> ToLower(*b.text);
  if (a.is_integer && b.is_integer) return *a.ToInteger() <=> *b.ToInteger();
  return a.ToNumber() <=> b.ToNumber();
}

bool Satisfies(std::string_view comparison, std::partial_ordering order) {
  if (comparison == "!=") return order != 0;
  return Contains(comparison, order == 0 ? "=" : order < 0 ? "<" : ">");
}

Value Negate(const Value& value) { return value.text ? Value::Boolean(!value.IsTrue()) : Value(); }

// AND is decided by a false side and OR by a true one; otherwise NULL spreads.
Value Logic(const Value& a, const Value& b, bool decisive) {
  const auto decides = [decisive](const Value& v) { return v.text && v.IsTrue() == decisive; };
  if (decides(a) || decides(b)) return Value::Boolean(decisive);
  return a.text && b.text ? Value::Boolean(!decisive) : Value();
}

Result<Value> Calculate(const Value& a, char operation, const Value& b) {
  const auto x = a.ToInteger();
  const auto y = b.ToInteger();
  std::int64_t result = 0;
  const bool fits = x && y &&
                    !(operation == '+'   ? __builtin_add_overflow(*x, *y, &result)
                      : operation == '-' ? __builtin_sub_overflow(*x, *y, &result)
                                         : __builtin_mul_overflow(*x, *y, &result));
  if (!fits) return NotLocal();
  return Value::Integer(result);
}

// Recursive descent, from the loosest operator to the tightest.
class Evaluator {
 public:
  Evaluator(Tokens& tokens, SqlContext& context, const RowScope* scope)
      : tokens_(tokens), context_(context), scope_(scope) {}

  Result<Value> Or() {
    if (++depth_ > kMaxDepth) return NotLocal();
    TRY_ASSIGN(Value value, And());
    while (tokens_.Accept("OR")) {
      TRY_ASSIGN(const Value other, And());
      value = Logic(value, other, true);
    }
    --depth_;
    return value;
  }

 private:
  Result<Value> And() {
    TRY_ASSIGN(Value value, Not());
    while (tokens_.Accept("AND")) {
      TRY_ASSIGN(const Value other, Not());
      value = Logic(value, other, false);
    }
    return value;
  }

  Result<Value> Not() {
    const bool negated = tokens_.Accept("NOT");
    TRY_ASSIGN(const Value value, Comparison());
    return negated ? Negate(value) : value;
  }

  Result<Value> Comparison() {
    TRY_ASSIGN(const Value left, Sum());
    if (tokens_.Accept("IS NULL")) return Value::Boolean(!left.text);
    if (tokens_.Accept("IS NOT NULL")) return Value::Boolean(left.text.has_value());
    for (const std::string_view comparison : {"=", "<>", "!=", "<", ">", "<=", ">="}) {
      if (!tokens_.Accept(comparison)) continue;
      TRY_ASSIGN(const Value right, Sum());
      const auto order = Compare(left, right);
      return order ? Value::Boolean(Satisfies(comparison, *order)) : Value();
    }
    const bool negated = tokens_.Accept("NOT");
    if (!negated && !tokens_.Sees("LIKE") && !tokens_.Sees("IN")) return left;
    TRY_ASSIGN(const Value matches, tokens_.Accept("LIKE") ? Like(left) : In(left));
    return negated ? Negate(matches) : matches;
  }

  Result<Value> Like(const Value& left) {
    TRY_ASSIGN(const Value pattern, Sum());
    if (!left.text || !pattern.text) return Value();
    if (left.text->size() * pattern.text->size() > kMaxLikeSteps) return NotLocal();
    return Value::Boolean(MatchesLike(*left.text, *pattern.text));
  }

  Result<Value> In(const Value& left) {
    if (!tokens_.Accept("IN (")) return NotLocal();
    TRY_ASSIGN(const std::vector<Value> list, Arguments());
    Value found = Value::Boolean(false);
    for (const Value& item : list) {
      const auto order = Compare(left, item);
      found = Logic(found, order ? Value::Boolean(*order == 0) : Value(), true);
    }
    return found;
  }

  Result<Value> Sum() {
    TRY_ASSIGN(Value value, Product());
    while (tokens_.Sees("+") || tokens_.Sees("-")) {
      const char operation = tokens_.Next().text[0];
      TRY_ASSIGN(const Value other, Product());
      TRY_ASSIGN(value, Calculate(value, operation, other));
    }
    return value;
  }

  Result<Value> Product() {
    const bool negative = tokens_.Accept("-");
    TRY_ASSIGN(Value value, Operand());
    while (tokens_.Accept("*")) {
      TRY_ASSIGN(const Value other, Operand());
      TRY_ASSIGN(value, Calculate(value, '*', other));
    }
    return negative ? Calculate(Value::Integer(0), '-', value) : value;
  }

  Result<Value> Operand() {
    TRY_ASSIGN(Value value, Primary());
    operand_bytes_ += value.text ? value.text->size() : 0;
    if (operand_bytes_ > kMaxOperandBytes) return NotLocal();
    return value;
  }

  Result<Value> Primary() {
    if (tokens_.Accept("(")) {
      TRY_ASSIGN(const std::vector<Value> inner, Arguments());
      return inner.size() == 1 ? Result<Value>(inner[0]) : NotLocal();
    }
    const Token& token = tokens_.Next();
    switch (token.kind) {
      case Kind::kNumber: {
        const auto number = Value{token.text}.ToInteger();
        return number ? Result<Value>(Value::Integer(*number)) : NotLocal();
      }
      case Kind::kString:  // Adjacent strings are one, which is not the same as an alias.
        return tokens_.Peek().kind == Kind::kString ? NotLocal() : Result<Value>(Value{token.text});
      case Kind::kUserVariable: {
        const auto found = context_.session.user_variables.find(token.text);
        return found == context_.session.user_variables.end() ? Value() : found->second;
      }
      case Kind::kSystemVariable:
        return SystemVariable(VariableName::Parse(token.text));
      case Kind::kWord:
        return Word(ToUpper(token.text));
      case Kind::kQuotedName:
        return ColumnValue(token.text);
      default:
        return NotLocal();
    }
  }

  Result<Value> SystemVariable(const VariableName& variable) {
    context_.read_relay_state |= IsRelayVariable(variable.name);
    std::optional<std::string> shown = FindVariable(context_, variable);
    if (shown) return AsSelected(variable.name, *std::move(shown));
    // The relay knows every global variable, but not those that only sessions have.
    context_.read_relay_state |= variable.scope == Scope::kGlobal;
    return Status::Server(er::kUnknownVariable,
                          fmt::format("Unknown system variable '{}'", variable.name));
  }

  Result<Value> Word(const std::string& word) {
    if (word == "NULL") return Value();
    if (word == "TRUE" || word == "FALSE") return Value::Boolean(word == "TRUE");
    if (!tokens_.Accept("(")) return ColumnValue(word);
    TRY_ASSIGN(const std::vector<Value> arguments, Arguments());
    return CallFunction(word, arguments, context_);
  }

  Result<Value> ColumnValue(std::string_view name) const {
    for (std::size_t i = 0; scope_ != nullptr && i < scope_->columns.size(); ++i) {
      if (EqualsIgnoreCase(scope_->columns[i].name, name)) return Value{scope_->row[i]};
    }
    return NotLocal();
  }

  // After "(", up to and including ")".
  Result<std::vector<Value>> Arguments() {
    std::vector<Value> values;
    while (!tokens_.Accept(")")) {
      if (!values.empty() && !tokens_.Accept(",")) return NotLocal();
      TRY_ASSIGN(values.emplace_back(), Or());
    }
    return values;
  }

  Tokens& tokens_;
  SqlContext& context_;
  const RowScope* scope_;
  int depth_ = 0;
  std::size_t operand_bytes_ = 0;
};

}  // namespace

Result<Value> Evaluate(Tokens& tokens, SqlContext& context, const RowScope* scope) {
  return Evaluator(tokens, context, scope).Or();
}

// On a mismatch only the last % needs to take one more character, so this never backtracks far.
bool MatchesLike(std::string_view text, std::string_view pattern) {
  std::optional<std::pair<std::string_view, std::string_view>> after_percent;
  while (!text.empty()) {
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      after_percent = {text, pattern};
      continue;
    }
    const std::size_t width = pattern.size() > 1 && pattern[0] == '\\' ? 2 : 1;
    if (!pattern.empty() &&
        (pattern[0] == '_' || ToLower(pattern[width - 1]) == ToLower(text[0]))) {
      pattern.remove_prefix(width);
      text.remove_prefix(1);
      continue;
    }
    if (!after_percent) return false;
    after_percent->first.remove_prefix(1);
    std::tie(text, pattern) = *after_percent;
  }
  return pattern.find_first_not_of('%') == std::string_view::npos;
}

}  // namespace binrelay
