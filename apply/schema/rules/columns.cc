#include "apply/schema/collations.h"
#include "apply/schema/names.h"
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

class ColumnBuilder {
 public:
  explicit ColumnBuilder(TableBuilder& builder)
      : builder_(builder),
        syntax_(builder.syntax),
        before_(builder.before),
        server_(builder.server) {}

  Status Run() {
    TRY(CheckNamesExist());
    for (std::size_t i = 0; i < before_.columns.size(); ++i) KeepOrReplace(i);
    for (const ColumnClause& clause : syntax_.columns) TRY(Place(clause));
    for (Slot& slot : slots_) {
      if (!slot.origin) Tweak(slot.column);
    }
    FillInTimestamps();
    std::vector<Column>& columns = builder_.table.columns;
    columns.clear();
    for (Slot& slot : slots_) {
      if (FindNamed(columns, slot.column.name)) return Mismatch("column", slot.column.name);
      columns.push_back(std::move(slot.column));
      builder_.origins.push_back(slot.origin);
    }
    for (std::size_t i = 0; i < columns.size(); ++i)
      BindExpressions(columns[i], slots_[i].clause != nullptr);
    return Status::Ok();
  }

 private:
  struct Slot {
    Column column;
    std::optional<std::size_t> origin;
    const ColumnClause* clause = nullptr;  // If the statement defines it.
  };

  Status CheckNamesExist() const {
    const auto has = [this](const std::string& name) {
      const auto adds_it = [&](const ColumnClause& clause) {
        return SameName(clause.column.name, name);
      };
      return FindNamed(before_.columns, name) || std::ranges::any_of(syntax_.columns, adds_it);
    };
    for (const DropClause& drop : syntax_.drops) {
      const bool is_column = drop.what == DropClause::What::kColumn;
      if (is_column && !drop.is_conditional && !has(drop.name))
        return Mismatch("column", drop.name);
    }
    for (const ColumnTweak& tweak : syntax_.column_tweaks) {
      if (!tweak.is_conditional && !has(tweak.name)) return Mismatch("column", tweak.name);
    }
    return Status::Ok();
  }

  void KeepOrReplace(std::size_t index) {
    Column column = before_.columns[index];
    if (builder_.Drops(DropClause::What::kColumn, column.name)) return;
    for (const ColumnClause& clause : syntax_.columns) {
      if (SameName(clause.replaces, column.name))
        return slots_.push_back({Define(clause), index, &clause});
    }
    if (syntax_.convert_to && column.type.has_collation() && column.collation != "binary") {
      const std::uint64_t characters =
          column.type.capacity() / MaxBytesPerCharacter(CharsetOf(column.collation));
      SetColumnCollation(column, ConvertedCollation(), characters);
    }
    Tweak(column);
    slots_.push_back({std::move(column), index});
  }

  void Tweak(Column& column) const {
    const std::string name = column.name;
    for (const ColumnTweak& tweak : syntax_.column_tweaks) {
      if (!SameName(tweak.name, name)) continue;
      column.name = tweak.new_name.value_or(column.name);
      column.is_invisible = tweak.is_invisible.value_or(column.is_invisible);
      if (tweak.initial) SetDefault(column, *tweak.initial);
    }
  }

  // Columns are placed in the order of their clauses, and AFTER goes by the new names.
  Status Place(const ColumnClause& clause) {
    const auto named = [this](const std::string& name) {
      return std::ranges::find_if(
          slots_, [&](const Slot& slot) { return SameName(slot.column.name, name); });
    };
    auto slot = std::ranges::find(slots_, &clause, &Slot::clause);
    if (slot == slots_.end()) {
      const bool adds = clause.replaces.empty();
      // The condition is about the table as it was.
      const bool is_there = FindNamed(before_.columns, clause.column.name) ||
                            named(clause.column.name) != slots_.end();
      if (clause.is_conditional && (!adds || is_there)) {
        builder_.skipped_columns.push_back(clause.column.name);
        return Status::Ok();
      }
      if (!adds) {  // MariaDB can change a column that the same statement adds.
        const auto added = named(clause.replaces);
        if (added == slots_.end() || added->origin) return Mismatch("column", clause.replaces);
        slots_.erase(added);
      }
      slot = slots_.insert(slots_.end(), {Define(clause), std::nullopt, &clause});
    }
    if (!clause.after) return Status::Ok();
    Slot moved = std::move(*slot);
    slots_.erase(slot);
    const auto previous = named(*clause.after);
    if (!clause.after->empty() && previous == slots_.end())
      return Mismatch("column", *clause.after);
    slots_.insert(clause.after->empty() ? slots_.begin() : previous + 1, std::move(moved));
    return Status::Ok();
  }

  Column Define(const ColumnClause& clause) const {
    Column column = clause.column;
    std::string collation = ResolveCollation(clause.charset, builder_.table.collation,
                                             builder_.statement.event, server_);
    if (syntax_.convert_to && collation != "binary") collation = ConvertedCollation();
    if (server_.is_mariadb() && column.type.name == "json") {
      column.type.name = "longtext";
      collation = "utf8mb4_bin";
      column.check.terms = {{Term::Kind::kWord, "json_valid"},
                            {Term::Kind::kSymbol, "("},
                            {Term::Kind::kName, column.name},
                            {Term::Kind::kSymbol, ")"}};
    }
    for (const CheckClause& check : syntax_.checks) {
      if (server_.is_mariadb() && SameName(check.of_column, column.name))
        column.check = check.check.condition;
    }
    SetColumnCollation(column, collation, column.type.length.value_or(0));
    for (std::string& member : column.type.members) {
      if (collation != "binary") member.erase(member.find_last_not_of(' ') + 1);
    }
    column.nullable = clause.nullable.value_or(!IsImplicitTimestamp(column));
    SetDefault(column, clause.column.initial);
    return column;
  }

  void SetDefault(Column& column, Default initial) const {
    using enum Default::Kind;
    const std::vector<Term>& terms = initial.value.terms;
    if (initial.kind == kNow) {
      const bool has_fewer_digits = terms.size() == 4 && terms[2].text != "0" &&
                                    ParseUnsigned(terms[2].text) < column.type.scale.value_or(0);
      const bool fits = IsAmong(column.type.name, "datetime timestamp") && !has_fewer_digits;
      initial = fits ? Default{kNow} : Default{kExpression, initial.value};
    } else if (initial.kind == kLiteral) {
      const bool is_null = server_.is_mariadb() &&
                           builder_.has_mode(sql_mode::kEmptyStringIsNull) &&
                           terms.back().text.empty();
      // Outside strict mode MySQL drops it, with a warning.
      if (is_null || (!server_.is_mariadb() && column.type.is_large())) initial = {};
    }
    column.initial = column.auto_increment ? Default() : std::move(initial);
  }

  std::string ConvertedCollation() const {
    if (syntax_.default_charset.empty()) return builder_.table.collation;
    return ResolveCollation(*syntax_.convert_to, builder_.table.collation, builder_.statement.event,
                            server_);
  }

  bool IsImplicitTimestamp(const Column& column) const {
    return !builder_.statement.event.explicit_defaults_for_timestamp.value_or(true) &&
           column.type.name == "timestamp" && !column.is_generated();
  }

  // Without explicit_defaults_for_timestamp the first TIMESTAMP follows the clock, and others are
  // zero.
  void FillInTimestamps() {
    bool is_first = true;
    for (Slot& slot : slots_) {
      Column& column = slot.column;
      if (column.type.name != "timestamp") continue;
      const bool was_first = std::exchange(is_first, false);
      if (!IsImplicitTimestamp(column) || column.nullable ||
          column.initial.kind != Default::Kind::kNone)
        continue;
      if (was_first && !column.updates_itself) {
        column.initial.kind = Default::Kind::kNow;
        column.updates_itself = true;
      } else if (slot.clause != nullptr) {
        column.initial = {Default::Kind::kLiteral,
                          {{{Term::Kind::kString, "0000-00-00 00:00:00"}}}};
      }
    }
  }

  // What was there follows the renamed columns. A literal has no names.
  void BindExpressions(Column& column, bool is_new) const {
    for (Expression* expression : {&column.initial.value, &column.generation, &column.check}) {
      if (expression == &column.initial.value && column.initial.kind != Default::Kind::kExpression)
        continue;
      if (!is_new) {
        expression->RenameColumns([this](const std::string& name) {
          const std::string now = builder_.NameNow(name);
          return now.empty() ? name : now;
        });
      }
      BindToColumns(*expression, builder_.table);
    }
  }

  TableBuilder& builder_;
  const Syntax& syntax_;
  const Table& before_;
  ServerVersion server_;
  std::vector<Slot> slots_;
};

}  // namespace

Status BuildColumns(TableBuilder& builder) { return ColumnBuilder(builder).Run(); }

}  // namespace binrelay::schema
