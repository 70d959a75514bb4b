#include "apply/migrate/compare/table_outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/compare/expression_essence.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/print.h"
#include "base/text.h"

namespace binrelay {
namespace {

// Without binrelay's marks.
std::string CommentEssence(const std::string& comment) {
  return TextEssence(Trim(std::string_view(comment).substr(0, comment.find("binrelay:"))));
}

std::string NamesEssence(const std::vector<std::string>& names) {
  return schema::FoldCase(schema::NameListSql(names));
}

class TableOutliner {
 public:
  TableOutliner(const schema::Table& table, const DdlTraits& target)
      : table_(table), target_(target), flavor_(target.version.flavor) {}

  TableOutline Run(const schema::Table& peer) {
    std::vector<std::string> shared;
    for (const schema::Column& column : table_.columns) {
      AddColumn(column);
      if (schema::FindNamed(peer.columns, column.name)) shared.push_back(column.name);
    }
    Add("the order of the columns", schema::NameListSql(shared), NamesEssence(shared));
    for (const schema::Index& index : table_.indexes) AddIndex(index);
    for (const schema::ForeignKey& key : table_.foreign_keys) AddForeignKey(key);
    for (const schema::Check& check : table_.checks) AddCheck(check.condition, check.is_enforced);
    AddPartitioning();
    Add("the engine", table_.engine, table_.engine);
    // TiDB cannot make every change of it, and the applier spells out each column's.
    if (!target_.is_tidb)
      Add("the default collation", table_.collation, schema::CanonicalCollation(table_.collation));
    return std::move(outline_);
  }

 private:
  void Add(const std::string& name, std::string shown, std::string essence) {
    outline_[schema::FoldCase(name)] = {name, std::move(shown), std::move(essence)};
  }
  // For a part whose name each server chooses in its own way.
  void AddNameless(const std::string& name, const std::string& essence, bool is_optional = false) {
    outline_["~" + essence] = {name, "", "", is_optional};
  }

  void AddColumn(const schema::Column& column) {
    schema::DataType type = column.type;
    std::string collation = schema::CanonicalCollation(column.collation);
    if (type.name == "json" && target_.is_mariadb()) {
      type = {"longtext"};
      collation = "utf8mb4_bin";
    }
    for (std::string& member : type.members) {
      member = TextEssence(member);
      if (target_.is_tidb) std::erase(member, '\\');  // It shows one without its escape.
    }
    // TiDB can add a generated column only as a virtual one.
    const bool is_stored = column.is_stored && !target_.is_tidb;
    if (type.is_zerofill && target_.is_tidb) type.length.reset();
    if (type.family() == schema::DataType::Family::kInteger && !type.is_zerofill)
      type.length.reset();
    const std::string sql = schema::ColumnSql(column, flavor_);
    Add("the column " + column.name, sql.substr(sql.find("` ") + 2),
        fmt::format("{} {} {} {} {} {} {} {} {} {} {}", type.Sql(), collation, column.nullable,
                    DefaultEssence(column), column.updates_itself, column.auto_increment,
                    ExpressionEssence(column.generation), is_stored, column.is_invisible,
                    column.srid.value_or(UINT32_MAX), CommentEssence(column.comment)));
    if (!column.check.empty()) AddCheck(column.check, true);
  }

  void AddIndex(const schema::Index& index) {
    std::string essence = fmt::format("{} {}", static_cast<int>(index.kind), index.is_invisible);
    std::vector<std::string> columns;
    for (const schema::KeyPart& part : index.parts) {
      columns.push_back(part.column);
      const bool has_prefix = index.kind != schema::Index::Kind::kSpatial;
      essence += fmt::format(" ({} {} {} {})", schema::FoldCase(part.column),
                             ExpressionEssence(part.expression), has_prefix ? part.prefix : 0,
                             part.is_descending);
    }
    const auto is_served = [&columns](const schema::ForeignKey& key) {
      return NamesEssence(key.columns) == NamesEssence(columns);
    };
    // A server names the index for a foreign key as it likes, and keeps one for as long as it must.
    if (index.kind == schema::Index::Kind::kPlain &&
        std::ranges::any_of(table_.foreign_keys, is_served)) {
      return AddNameless("the index " + index.name, essence, true);
    }
    Add(index.kind == schema::Index::Kind::kPrimary ? "the primary key" : "the index " + index.name,
        schema::IndexSql(index, flavor_), essence);
  }

  void AddForeignKey(const schema::ForeignKey& key) {
    const auto action = [](const std::string& said) {
      return said == "CASCADE" || said == "SET NULL" ? said : "";
    };
    AddNameless(
        schema::ForeignKeySql(key),
        fmt::format("{} {} {} {}/{}", NamesEssence(key.columns),
                    schema::FoldCase(key.parent).ToString(), NamesEssence(key.parent_columns),
                    action(key.on_delete), action(key.on_update)));
  }

  // MariaDB makes such a check for the type JSON.
  void AddCheck(const schema::Expression& condition, bool is_enforced) {
    const bool is_of_json = target_.is_mariadb() && condition.terms.size() == 4 &&
                            condition.terms.front().Is("JSON_VALID");
    AddNameless(fmt::format("CHECK ({}){}", condition.Sql(), is_enforced ? "" : " NOT ENFORCED"),
                fmt::format("check {} {}", ExpressionEssence(condition), is_enforced), is_of_json);
  }

  void AddPartitioning() {
    const schema::Partitioning& partitioning = table_.partitioning;
    std::string essence;
    for (const schema::PartitionScheme* scheme : {&partitioning.scheme, &partitioning.subscheme})
      essence += fmt::format("{} ({}) ", scheme->method, ExpressionEssence(scheme->arguments));
    for (const schema::Partition& partition : partitioning.partitions)
      essence += schema::FoldCase(partition.name) + " " + ExpressionEssence(partition.bounds);
    Add("the partitioning", partitioning.empty() ? "none" : schema::PartitioningSql(partitioning),
        essence);
  }

  const schema::Table& table_;
  const DdlTraits& target_;
  Flavor flavor_;
  TableOutline outline_;
};

}  // namespace

TableOutline OutlineOf(const schema::Table& table, const schema::Table& peer,
                       const DdlTraits& target) {
  return TableOutliner(table, target).Run(peer);
}

}  // namespace binrelay
