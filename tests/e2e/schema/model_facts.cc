#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "apply/schema/names.h"
#include "base/text.h"
#include "tests/e2e/schema/facts.h"

namespace binrelay::test {
namespace {

std::string ColumnFact(std::size_t position, const schema::Column& column) {
  constexpr std::array kDefaults = {"none", "literal", "now", "expression"};
  return fmt::format("column {} {}: {}{} [{}] {} default {}{}{}{}{} srid {} '{}'", position,
                     column.name, column.type.Sql(), column.is_compressed ? " compressed" : "",
                     column.collation, column.nullable ? "null" : "not null",
                     kDefaults[static_cast<std::size_t>(column.initial.kind)],
                     column.updates_itself ? " updates" : "",
                     column.auto_increment ? " counts" : "",
                     column.is_virtual() ? " virtual"
                     : column.is_stored  ? " stored"
                                         : "",
                     column.is_invisible ? " invisible" : "",
                     column.srid ? std::to_string(*column.srid) : "NULL", column.comment);
}

void AddIndexFacts(const schema::Index& index, Facts& facts) {
  constexpr std::array kKinds = {"unique", "unique", "plain", "FULLTEXT", "SPATIAL"};
  for (std::size_t i = 0; i < index.parts.size(); ++i) {
    const schema::KeyPart& part = index.parts[i];
    facts.insert(fmt::format("index {} part {}: {} {}({}){}{}{} '{}'", index.name, i + 1,
                             kKinds[static_cast<std::size_t>(index.kind)], part.column, part.prefix,
                             part.is_descending ? " descending" : "",
                             index.is_invisible ? " invisible" : "",
                             index.is_hashed ? " hashed" : "", index.comment));
  }
}

void AddForeignKeyFacts(const schema::ForeignKey& key, Facts& facts) {
  const auto action = [](const std::string& said) {
    return said.empty() || said == "NO ACTION" ? "RESTRICT" : said;
  };
  facts.insert(fmt::format("foreign key {}: on delete {} on update {}", key.name,
                           action(key.on_delete), action(key.on_update)));
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    facts.insert(fmt::format("foreign key {} part {}: {} to {} ({})", key.name, i + 1,
                             schema::FoldCase(key.columns[i]), key.parent.ToString(),
                             schema::FoldCase(key.parent_columns.at(i))));
  }
}

void AddPartitionFacts(const schema::Partitioning& partitioning, Facts& facts) {
  const schema::PartitionScheme& inner = partitioning.subscheme;
  for (std::size_t i = 0; i < partitioning.partitions.size(); ++i) {
    const schema::Partition& partition = partitioning.partitions[i];
    std::vector<std::string> names = partition.subpartitions;
    while (names.size() < std::max(inner.count, 1U) && partition.subpartitions.empty()) {
      names.push_back(inner.method.empty() ? "NULL"
                                           : fmt::format("{}sp{}", partition.name, names.size()));
    }
    for (const std::string& name : names) {
      facts.insert(fmt::format("partition {} {}: {} {} {}", i + 1, partition.name,
                               partitioning.scheme.method,
                               inner.method.empty() ? "NULL" : inner.method, name));
    }
  }
}

}  // namespace

Facts FactsOf(const schema::Table& table) {
  if (!table.is_known) return {"unknown"};
  if (table.kind != schema::Table::Kind::kTable) {
    return {table.kind == schema::Table::Kind::kView ? "VIEW" : "SEQUENCE"};
  }
  Facts facts = {fmt::format("table: {} {}", table.engine, table.collation)};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    facts.insert(ColumnFact(i + 1, table.columns[i]));
    if (!table.columns[i].check.empty()) facts.insert("checks of columns");
  }
  for (const schema::Index& index : table.indexes) AddIndexFacts(index, facts);
  if (const schema::Index* const key = table.ClusteredKey()) {
    for (const schema::KeyPart& part : key->parts) facts.insert("clustered by " + part.column);
  }
  for (const schema::ForeignKey& key : table.foreign_keys) AddForeignKeyFacts(key, facts);
  for (const schema::Check& check : table.checks) {
    facts.insert(fmt::format("check {}: {}", check.name, check.is_enforced ? "YES" : "NO"));
  }
  AddPartitionFacts(table.partitioning, facts);
  return facts;
}

std::string Difference(const Facts& expected, const Facts& actual) {
  std::string text;
  for (const std::string& line : expected) {
    if (!actual.contains(line)) text += "  expected " + line + "\n";
  }
  for (const std::string& line : actual) {
    if (!expected.contains(line)) text += "  but got  " + line + "\n";
  }
  return text;
}

}  // namespace binrelay::test
