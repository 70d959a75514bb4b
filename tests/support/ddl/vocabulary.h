#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/ddl/ddl_generator.h"
#include "tests/support/ddl/expander.h"

namespace binrelay::test {

// The built-in words of the grammar: names of what the server has, and of what it may get.
class Vocabulary {
 public:
  // Both must outlive it.
  Vocabulary(const DdlRepertoire& repertoire, Dice& dice) : repertoire_(repertoire), dice_(dice) {}

  // The catalogue must last until the statement is written.
  void StartStatement(const schema::Catalogue& catalogue);
  std::optional<std::string> Word(std::string_view name);

  // The rules that a word has asked for as the next statements, the first at the back.
  std::vector<std::string_view>& coming_rules() { return coming_rules_; }

  // Those of the repertoire's databases that are there, or that are not.
  std::vector<std::string> Databases(bool existing) const;
  std::vector<schema::TablePointer> Tables(schema::Table::Kind kind) const;

 private:
  using Names = std::vector<std::string>;

  struct KnownColumn {
    std::string name;
    std::string sort;  // "int", "text", "large", "time", "shape" or "other".
  };

  bool Note(std::string_view name);
  std::optional<std::string> TableWord(std::string_view name);
  std::optional<std::string> ColumnWord(std::string_view name);
  std::optional<std::string> PartWord(std::string_view name);
  std::optional<std::string> Parent();
  std::optional<std::string> OneOf(const Names& names);
  std::string NewColumn(std::string_view sort);
  TableName NewTable();
  void Enter(const schema::TablePointer& table);

  std::string Spell(const std::string& name);
  std::string Spell(const TableName& name);
  std::string InAnyCase(const std::string& name);
  std::string AsStored(const std::string& name) const;

  const DdlRepertoire& repertoire_;
  Dice& dice_;
  const schema::Catalogue* catalogue_ = nullptr;
  std::string database_;  // The session's.
  bool ansi_quotes_ = false;
  std::vector<std::string_view> coming_rules_;
  unsigned bound_ = 0;  // Rises, as the bounds of partitions must.

  // What the statement is about.
  schema::Table table_;
  std::vector<KnownColumn> columns_;
  std::vector<std::string> remembered_;  // The columns or tables that it has named.
};

}  // namespace binrelay::test
