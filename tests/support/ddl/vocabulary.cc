#include "tests/support/ddl/vocabulary.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay::test {
namespace {

// clang-format off
constexpr std::array kColumnNames = {
    "a", "b", "c", "d", "e", "f", "g", "h", "a_2", "Mixed", "day", "date", "year", "text", "comment",
    "key", "primary", "rank", "two words", "back`tick", "quo\"te", "a.b", "Étage", "名前", "1st", "_x",
    "a_name_that_is_as_long_as_the_name_of_any_column_can_ever_be_123",
    "ä_name_that_is_as_long_as_the_name_of_any_column_can_ever_be_123"};
constexpr std::array kTableNames = {
    "t", "t1", "t2", "T1", "Orders", "order",  "my table", "a-b", "Übel", "2t", "x`y"};
constexpr std::array kKeyNames = {
    "k1", "k2", "K3", "k4", "k5", "k6", "a", "b", "a_2", "index", "my key", "Ключ", "t_ibfk_7",
    "t1_ibfk_2", "t_chk_3", "t1_chk_1", "CONSTRAINT_2", "functional_index"};
// clang-format on

std::string SortOf(const schema::DataType& type) {
  using enum schema::DataType::Family;
  if (type.name == "int" && !type.is_unsigned) return "int";
  if (type.family() == kSpatial) return "shape";
  if (type.is_large()) return "large";
  if (type.family() == kText) return "text";
  return schema::IsAmong(type.name, "date datetime") ? "time" : "other";
}

template <class Elements>
std::vector<std::string> NamesIn(const Elements& elements) {
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const auto& element : elements) names.push_back(element.name);
  return names;
}

}  // namespace

void Vocabulary::StartStatement(const schema::Catalogue& catalogue) {
  catalogue_ = &catalogue;
  if (catalogue.CollationOf(AsStored(database_)) == nullptr) database_.clear();
  table_ = {};
  columns_.clear();
  remembered_.clear();
}

std::vector<std::string> Vocabulary::Databases(bool existing) const {
  Names names;
  for (const std::string& name : repertoire_.databases) {
    if ((catalogue_->CollationOf(AsStored(name)) != nullptr) == existing) names.push_back(name);
  }
  return names;
}

std::vector<schema::TablePointer> Vocabulary::Tables(schema::Table::Kind kind) const {
  std::vector<schema::TablePointer> tables;
  for (const std::string& database : repertoire_.databases) {
    for (const auto& [name, table] : catalogue_->tables()) {
      if (name.schema == AsStored(database) && table->kind == kind) tables.push_back(table);
    }
  }
  return tables;
}

std::optional<std::string> Vocabulary::Word(std::string_view name) {
  if (schema::IsAmong(name, "ansi_quotes back_quotes unchecked swappable no_bare_timestamps")) {
    return Note(name) ? std::optional("") : std::nullopt;
  }
  if (name == "newline") return "\n";
  if (name == "bound") return std::to_string(bound_ += 10);
  if (name == "again" || name == "earlier") {
    const std::size_t back = name == "again" ? 1 : 2;
    if (remembered_.size() < back) return std::nullopt;
    return remembered_[remembered_.size() - back];
  }
  if (name.ends_with("database")) {
    const Names names = Databases(name != "new_database");
    if (names.empty()) return std::nullopt;
    const std::string& database = dice_.Pick(names);
    if (name == "used_database") database_ = database;
    return Spell(TableName{database});
  }
  if (name == "parent") return Parent();
  const bool is_table = name.ends_with("table") || name.ends_with("view");
  if (!is_table && !name.ends_with("column")) return PartWord(name);
  const std::optional<std::string> word = is_table ? TableWord(name) : ColumnWord(name);
  if (word) remembered_.push_back(*word);
  return word;
}

// Words that write nothing. Returns false where the statement must not be made.
bool Vocabulary::Note(std::string_view name) {
  if (name.ends_with("_quotes")) ansi_quotes_ = name == "ansi_quotes";
  if (name == "unchecked") coming_rules_ = {"recheck", "unchecked_statement"};
  // Outside MySQL 8, InnoDB mixes up the columns of a table's foreign keys to itself.
  if (name == "swappable" && !repertoire_.server.IsMySql(80000)) {
    return std::ranges::count(table_.foreign_keys, table_.name, &schema::ForeignKey::parent) == 0;
  }
  // The binlog does not say whether a later ALTER gives such a column a default.
  const auto has_bare_timestamp = [](const schema::TablePointer& table) {
    return std::ranges::any_of(table->columns, [](const schema::Column& column) {
      return column.type.name == "timestamp" && !column.nullable &&
             column.initial.kind == schema::Default::Kind::kNone;
    });
  };
  return name != "no_bare_timestamps" ||
         std::ranges::none_of(Tables(schema::Table::Kind::kTable), has_bare_timestamp);
}

// All but `other_table` become what the statement is about.
std::optional<std::string> Vocabulary::TableWord(std::string_view name) {
  using Kind = schema::Table::Kind;
  if (name == "new_table") {
    const TableName made = NewTable();
    if (table_.name.table.empty()) table_.name = made;
    return Spell(made);
  }
  auto tables = Tables(name == "view" ? Kind::kView : Kind::kTable);
  std::erase_if(tables, [&](const schema::TablePointer& table) {
    // When MariaDB copies and renames a table with another name, it leaves the old one behind.
    const bool is_plain =
        std::ranges::all_of(table->name.table, [](char c) { return IsLetter(c) || IsDigit(c); });
    if (name == "plain_table") return !is_plain && repertoire_.server.is_mariadb();
    return name == "partitioned_table" && table->partitioning.empty();
  });
  if (tables.empty()) return std::nullopt;
  const schema::TablePointer& table = dice_.Pick(tables);
  if (name != "other_table") Enter(table);
  return Spell(table->name);
}

void Vocabulary::Enter(const schema::TablePointer& table) {
  table_ = *table;
  columns_.clear();
  for (const schema::Column& column : table->columns) {
    columns_.push_back({column.name, SortOf(column.type)});
  }
}

TableName Vocabulary::NewTable() {
  const Names databases = Databases(true);
  TableName name;
  do {
    name.schema = dice_.OneIn(3) ? dice_.Pick(databases) : databases.front();
    name.table = dice_.Pick(kTableNames);
    // MySQL 5.7 can lose the foreign keys of a table whose name is not ASCII.
    if (name.table == "Übel" && repertoire_.server.number < 80000) name.table = "Ubel";
  } while (catalogue_->Find({AsStored(name.schema), AsStored(name.table)}) && !dice_.OneIn(8));
  return name;
}

// Such as `column`, `int_column`, `new_text_column`, and `keyable_column`, which needs no prefix.
std::optional<std::string> Vocabulary::ColumnWord(std::string_view name) {
  const bool is_new = name.starts_with("new_");
  if (is_new) name.remove_prefix(4);
  const std::string_view sort = name.substr(0, name.find('_'));
  if (is_new) return NewColumn(sort);
  const schema::Index* const primary = table_.ClusteredKey();
  Names names;
  for (const KnownColumn& column : columns_) {
    const bool is_keyable = column.sort != "large" && column.sort != "shape";
    // MySQL hides the expression that ALTER COLUMN gives to a column of the primary key.
    const bool is_loose =
        column.sort == "int" && (primary == nullptr || !primary->Uses(column.name));
    if (sort == "column" || sort == column.sort || (sort == "keyable" && is_keyable) ||
        (sort == "loose" && is_loose)) {
      names.push_back(column.name);
    }
  }
  return OneOf(names);
}

std::string Vocabulary::NewColumn(std::string_view sort) {
  constexpr std::size_t kPlainNames = 9;
  std::string name = sort == "id" ? "id" : "";
  while (name.empty() || (schema::FindNamed(columns_, name) && !dice_.OneIn(30))) {
    name = kColumnNames[dice_.Below(dice_.OneIn(2) ? kPlainNames : kColumnNames.size())];
  }
  columns_.push_back({name, std::string(sort == "id" ? "int" : sort)});
  return Spell(name);
}

std::optional<std::string> Vocabulary::PartWord(std::string_view name) {
  if (name == "name") return Spell(std::string(dice_.Pick(kKeyNames)));
  if (name == "index") return OneOf(NamesIn(table_.indexes));
  if (name == "foreign_key") return OneOf(NamesIn(table_.foreign_keys));
  if (name == "check") return OneOf(NamesIn(table_.checks));
  if (name == "partition") return OneOf(NamesIn(table_.partitioning.partitions));
  if (name == "new_partition") return Spell("P" + std::to_string(bound_ += 10));
  throw std::logic_error("the grammar has no rule " + std::string(name));
}

// A table, perhaps the statement's own, and an INT column that leads one of its keys.
std::optional<std::string> Vocabulary::Parent() {
  std::vector<std::pair<TableName, std::string>> choices;
  if (table_.columns.empty() && schema::FindNamed(columns_, "id")) {
    choices.emplace_back(table_.name, "id");
  }
  for (const schema::TablePointer& table : Tables(schema::Table::Kind::kTable)) {
    if (table->engine != "innodb" || !table->partitioning.empty()) continue;
    for (const schema::Index& index : table->indexes) {
      const schema::Column* column = schema::FindNamed(table->columns, index.parts[0].column);
      if (column != nullptr && SortOf(column->type) == "int" && index.is_unique()) {
        choices.emplace_back(table->name, column->name);
      }
    }
  }
  if (choices.empty()) return std::nullopt;
  const auto& [table, column] = dice_.Pick(choices);
  const std::string spelled = Spell(table);
  const bool may_omit = repertoire_.server.IsMySql(90000) || repertoire_.server.is_mariadb();
  if (may_omit && dice_.OneIn(8)) return spelled;
  return spelled + " (" + Spell(InAnyCase(column)) + ")";
}

std::optional<std::string> Vocabulary::OneOf(const Names& names) {
  if (names.empty()) return std::nullopt;
  return Spell(InAnyCase(dice_.Pick(names)));
}

std::string Vocabulary::Spell(const std::string& name) {
  const bool needs_quotes = name.find_first_of(" `\".-") != std::string::npos ||
                            schema::IsAmong(name, "key primary rank order index 2t");
  if (!needs_quotes && !dice_.OneIn(3)) return name;
  if (!ansi_quotes_ || dice_.OneIn(3)) return QuoteName(name);
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string Vocabulary::Spell(const TableName& name) {
  const auto part = [this](const std::string& text) {
    return Spell(repertoire_.folds_names ? InAnyCase(text) : text);
  };
  if (name.table.empty()) return part(name.schema);
  const bool is_here = AsStored(name.schema) == AsStored(database_);
  const std::string qualifier = is_here && !dice_.OneIn(3) ? "" : part(name.schema) + ".";
  return qualifier + part(name.table);
}

std::string Vocabulary::InAnyCase(const std::string& name) {
  if (!dice_.OneIn(6)) return name;
  return dice_.OneIn(2) ? ToUpper(name) : schema::FoldCase(name);
}

std::string Vocabulary::AsStored(const std::string& name) const {
  return repertoire_.folds_names ? schema::FoldCase(name) : name;
}

}  // namespace binrelay::test
