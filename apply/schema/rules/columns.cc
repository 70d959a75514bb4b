#include <list>
#include <map>
#include <utility>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/reasons.h"
#include "apply/schema/rules/builder.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay::schema {
namespace {

// Gives text its collation, which may change its type: under `binary` it becomes bytes, and what no
// longer fits becomes a larger TEXT. `characters` is how many a TEXT must hold, if that is said.
void SetColumnCollation(Column& column, const std::string& collation, std::uint64_t characters) {
  constexpr std::uint64_t kLongestVarchar = 65'535;
  DataType& type = column.type;
  if (type.has_collation()) column.collation = collation;
  const std::uint64_t width = MaxBytesPerCharacter(CharsetOf(column.collation));
  if (type.capacity() > 0 && characters > 0) type.FitTo(characters * width);
  if (IsAmong(type.name, "varchar varbinary") &&
      type.length.value_or(0) * width > kLongestVarchar) {
    type.FitTo(*type.length * width);
  }
  if (type.capacity() > 0) type.length.reset();
  if (column.collation != "binary" || type.family() != DataType::Family::kText) return;
  column.collation.clear();
  type.name.replace(type.name.size() - 4, 4, type.name.ends_with("char") ? "binary" : "blob");
}

// CONVERT TO leaves the bytes of an ENUM's members as they are, so they may become other text.
Status CheckMembersSurvive(const Column& column, std::string_view charset) {
  const std::string_view old = CharsetOf(column.collation);
  const bool reads_alike =
      old == charset || old == "binary" || (old == "utf8mb3" && charset == "utf8mb4");
  const bool is_ascii = !IsWideCharset(old) && !IsWideCharset(charset) &&
                        std::ranges::all_of(column.type.members, IsAscii);
  if (column.type.members.empty() || reads_alike || is_ascii) return Status::Ok();
  return {kDdlOutcomeUnknown,
          "CONVERT TO may have garbled the ENUM or SET members of the column " + column.name};
}

class ColumnBuilder {
 public:
  explicit ColumnBuilder(TableBuilder& builder)
      : builder_(builder),
        syntax_(builder.syntax),
        before_(builder.before),
        server_(builder.server),
        old_names_(FoldedNames(before_.columns)) {}

  Status Run() {
    TRY(SortClauses());
    for (std::size_t i = 0; i < before_.columns.size(); ++i) TRY(KeepOrReplace(i));
    for (const ColumnClause& clause : syntax_.columns) TRY(Place(clause));
    for (Slot& slot : slots_) {
      if (slot.clause != nullptr) Tweak(slot.column);
    }
    if (builder_.Redefines() && !syntax_.like) FillInDefaults();
    std::vector<Column>& columns = builder_.table.columns;
    columns.clear();
    for (Slot& slot : slots_) {
      if (!builder_.positions.emplace(FoldCase(slot.column.name), columns.size()).second) {
        return Mismatch("column", slot.column.name);
      }
      if (slot.origin) {
        builder_.new_positions[FoldCase(before_.columns[*slot.origin].name)] = columns.size();
      }
      columns.push_back(std::move(slot.column));
      builder_.origins.push_back(slot.origin);
    }
    auto column = columns.begin();
    for (const Slot& slot : slots_) BindExpressions(*column++, slot.clause != nullptr);
    return Status::Ok();
  }

 private:
  struct Slot {
    Column column;
    std::optional<std::size_t> origin;
    const ColumnClause* clause = nullptr;  // If the statement defines it.
  };
  using Slots = std::list<Slot>;

  // By the column that each is about, which must be there.
  Status SortClauses() {
    std::set<std::string> names = old_names_;
    for (const ColumnClause& clause : syntax_.columns) {
      names.insert(FoldCase(clause.column.name));
      if (!clause.replaces.empty()) replacements_.emplace(FoldCase(clause.replaces), &clause);
    }
    for (const DropClause& drop : syntax_.drops) {
      const bool is_needed = drop.what == DropClause::What::kColumn && !drop.is_conditional;
      if (is_needed && !names.contains(FoldCase(drop.name))) return Mismatch("column", drop.name);
    }
    for (const ColumnTweak& tweak : syntax_.column_tweaks) {
      const std::string name = FoldCase(tweak.name);
      if (!tweak.is_conditional && !names.contains(name)) return Mismatch("column", tweak.name);
      tweaks_.emplace(name, &tweak);
    }
    return Status::Ok();
  }

  Slots::iterator Append(Slot slot) {
    const auto added = slots_.insert(slots_.end(), std::move(slot));
    by_name_.emplace(FoldCase(added->column.name), added);
    if (added->clause != nullptr) by_clause_[added->clause] = added;
    return added;
  }

  Slots::iterator Named(const std::string& name) {
    const auto found = by_name_.find(FoldCase(name));
    return found == by_name_.end() ? slots_.end() : found->second;
  }

  Status KeepOrReplace(std::size_t index) {
    Column column = before_.columns[index];
    if (builder_.Drops(DropClause::What::kColumn, column.name)) return Status::Ok();
    if (const auto found = replacements_.find(FoldCase(column.name));
        found != replacements_.end()) {
      Append({Define(*found->second), index, found->second});
      return Status::Ok();
    }
    if (syntax_.convert_to && column.type.has_collation() && column.collation != "binary") {
      TRY(CheckMembersSurvive(column, CharsetOf(builder_.converted_collation)));
      const std::uint64_t characters =
          column.type.capacity() / MaxBytesPerCharacter(CharsetOf(column.collation));
      SetColumnCollation(column, builder_.converted_collation, characters);
    }
    Tweak(column);
    Append({std::move(column), index});
    return Status::Ok();
  }

  // Each is used once, so that it does not reach a new column of the same name.
  void Tweak(Column& column) {
    const auto [first, last] = tweaks_.equal_range(FoldCase(column.name));
    for (auto at = first; at != last; at = tweaks_.erase(at)) {
      const ColumnTweak& tweak = *at->second;
      column.name = tweak.new_name.value_or(column.name);
      column.is_invisible = tweak.is_invisible.value_or(column.is_invisible);
      if (!tweak.initial) continue;
      // MariaDB forgets ON UPDATE along with a default of CURRENT_TIMESTAMP.
      if (server_.is_mariadb() && column.initial.kind == Default::Kind::kNow)
        column.updates_itself = false;
      SetDefault(column, *tweak.initial, DefaultClause::kAlterColumn, builder_);
    }
  }

  // Columns are placed in the order of their clauses, and AFTER goes by the new names.
  Status Place(const ColumnClause& clause) {
    if (!by_clause_.contains(&clause)) {
      if (IsSkipped(clause)) return Status::Ok();
      if (!clause.replaces.empty()) {  // MariaDB can change a column that the statement adds.
        const auto added = Named(clause.replaces);
        if (added == slots_.end() || added->origin) return Mismatch("column", clause.replaces);
        by_name_.erase(FoldCase(clause.replaces));
        slots_.erase(added);
      }
      Append({Define(clause), std::nullopt, &clause});
    }
    if (!clause.after) return Status::Ok();
    const auto previous = Named(*clause.after);
    if (!clause.after->empty() && previous == slots_.end()) {
      return Mismatch("column", *clause.after);
    }
    slots_.splice(clause.after->empty() ? slots_.begin() : std::next(previous), slots_,
                  by_clause_.at(&clause));
    return Status::Ok();
  }

  // The condition is about the table as it was.
  bool IsSkipped(const ColumnClause& clause) {
    if (!clause.is_conditional) return false;
    return !clause.replaces.empty() || old_names_.contains(FoldCase(clause.column.name)) ||
           Named(clause.column.name) != slots_.end();
  }

  Column Define(const ColumnClause& clause) const {
    Column column = clause.column;
    std::string collation = ResolveCollation(clause.charset, builder_.table.collation,
                                             builder_.statement.event, server_);
    if (syntax_.convert_to && collation != "binary") {
      collation = ResolveCollation({.is_binary = clause.charset.is_binary},
                                   builder_.converted_collation, builder_.statement.event, server_);
    }
    if (server_.is_mariadb() && column.type.name == "json") {
      column.type.name = "longtext";
      collation = syntax_.convert_to ? builder_.converted_collation : "utf8mb4_bin";
      column.check.terms = {{Term::Kind::kWord, "json_valid"},
                            {Term::Kind::kSymbol, "("},
                            {Term::Kind::kName, column.name},
                            {Term::Kind::kSymbol, ")"}};
    }
    if (!server_.is_mariadb()) {
      column.check = {};
    } else if (!clause.column.check.empty()) {
      column.check = clause.column.check;
    }
    if (column.type.capacity() > 0 && column.type.length == 0 && server_.IsMySql(80000)) {
      column.type.FitTo(0);
    }
    SetColumnCollation(column, collation, column.type.length.value_or(0));
    for (std::string& member : column.type.members) {
      if (collation != "binary") member.erase(member.find_last_not_of(' ') + 1);
    }
    column.nullable = clause.nullable.value_or(!IsImplicitTimestamp(column));
    SetDefault(column, clause.column.initial, DefaultClause::kDefinition, builder_);
    return column;
  }

  bool IsImplicitTimestamp(const Column& column) const {
    const bool is_mysql57 = !server_.is_mariadb() && !server_.IsMySql(80000);
    return !builder_.statement.event.explicit_defaults_for_timestamp.value_or(true) &&
           column.type.name == "timestamp" && (!column.is_generated() || is_mysql57);
  }

  // Without explicit_defaults_for_timestamp the first TIMESTAMP follows the clock, and others are
  // zero. MariaDB also gives a default to what has only ON UPDATE, or is compressed.
  //
  // Whether that also befalls a TIMESTAMP that the statement leaves alone is not always logged. No
  // row depends on it, so the column then stays as it is.
  void FillInDefaults() {
    bool is_first = true;
    for (Slot& slot : slots_) {
      Column& column = slot.column;
      const bool was_first = column.type.name == "timestamp" && std::exchange(is_first, false);
      const bool is_defined = slot.clause != nullptr;
      if (column.nullable || column.initial.kind != Default::Kind::kNone) continue;
      if (column.is_generated() || (server_.is_mariadb() && !is_defined)) continue;
      if (IsImplicitTimestamp(column) && was_first && !column.updates_itself) {
        if (is_defined) column.initial.kind = Default::Kind::kNow;
        column.updates_itself = true;
      } else if (is_defined &&
                 (IsImplicitTimestamp(column) || (server_.is_mariadb() && column.updates_itself))) {
        column.initial = StringDefault(kZeroTime);
      } else if (column.is_compressed) {
        column.initial = StringDefault("");
      }
    }
  }

  // What was there follows the renamed columns. A literal has no names.
  void BindExpressions(Column& column, bool is_new) const {
    for (Expression* expression : {&column.initial.value, &column.generation, &column.check}) {
      if (expression == &column.initial.value && column.initial.kind != Default::Kind::kExpression)
        continue;
      is_new ? builder_.Bind(*expression) : builder_.Rebind(*expression);
    }
  }

  TableBuilder& builder_;
  const Syntax& syntax_;
  const Table& before_;
  ServerVersion server_;
  Slots slots_;
  // Names are in lower case.
  std::set<std::string> old_names_;
  std::map<std::string, const ColumnClause*> replacements_;
  std::multimap<std::string, const ColumnTweak*> tweaks_;
  std::map<std::string, Slots::iterator> by_name_;
  std::map<const ColumnClause*, Slots::iterator> by_clause_;
};

}  // namespace

Status BuildColumns(TableBuilder& builder) { return ColumnBuilder(builder).Run(); }

}  // namespace binrelay::schema
