#include "apply/migrate/import/deferred_indexes.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "apply/dialect/fingerprint.h"
#include "apply/dialect/plan/verify.h"
#include "apply/migrate/import/worker_group.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A name with a line break would hide where an index's line ends. What a generated column's index
// holds can depend on the session that builds it.
bool HasOnlyOrdinaryParts(const schema::Table& table) {
  const auto is_odd_column = [](const schema::Column& column) {
    return column.is_generated() || Contains(column.name, "\n");
  };
  const auto is_odd_index = [](const schema::Index& index) {
    return index.is_functional() || index.is_hashed || Contains(index.name, "\n") ||
           index.kind > schema::Index::Kind::kPlain;
  };
  return table.has_definition() && table.engine == "innodb" &&
         std::ranges::none_of(table.columns, is_odd_column) &&
         std::ranges::none_of(table.indexes, is_odd_index);
}

bool IsNeededMeanwhile(const schema::Index& index, const schema::Table& table) {
  const std::string& first = index.parts.front().column;
  const auto begins_alike = [&first](const schema::ForeignKey& key) {
    return schema::SameName(key.columns.front(), first);
  };
  return index.is_unique() || std::ranges::any_of(table.foreign_keys, begins_alike) ||
         schema::FindNamed(table.columns, first)->auto_increment;
}

// The server's own words for the index, which have options that the model does not keep.
std::string LineOf(const schema::Index& index, std::string_view definition) {
  const std::size_t start = definition.find("\n  KEY " + QuoteName(index.name) + " (");
  if (start == std::string_view::npos) return "";
  std::string_view line = Trim(definition.substr(start, definition.find('\n', start + 1) - start));
  if (line.ends_with(',')) line.remove_suffix(1);
  return std::string(line);
}

// An index that is added goes last. So only the last ones may go, or the order would change.
std::vector<DeferredTable::Index> IndexesToDefer(const schema::Table& table,
                                                 std::string_view definition) {
  std::vector<DeferredTable::Index> deferred;
  for (auto index = table.indexes.rbegin(); index != table.indexes.rend(); ++index) {
    std::string line = LineOf(*index, definition);
    if (line.empty() || IsNeededMeanwhile(*index, table)) break;
    deferred.insert(deferred.begin(), {index->name, std::move(line)});
  }
  return deferred;
}

Result<std::vector<std::string>> ClausesToAdd(Target& target, const DeferredTable& deferred) {
  TRY_ASSIGN(const std::optional<schema::Table> table,
             ReadTable(target.control(), target.dialect().ddl_traits().version, deferred.name));
  std::vector<std::string> clauses;
  for (const DeferredTable::Index& index : deferred.indexes) {
    if (table && !schema::FindNamed(table->indexes, index.name))
      clauses.push_back("ADD " + index.definition);
  }
  return clauses;
}

}  // namespace

// TiDB has no InnoDB, and on Galera the ALTER would hold up the whole cluster.
bool DeferredIndexes::SuitsTarget() const {
  return options_.target.defers_indexes && !target_.dialect().ddl_traits().is_tidb &&
         target_.facts().Get("wsrep_on") != "ON";
}

// The session with the checkpoint's lock drops them, so that no later process can miss a DROP that
// is still under way.
Status DeferredIndexes::Defer(const TableName& table) {
  if (!SuitsTarget()) return Status::Ok();
  ServerSession& session = target_.control();
  TRY_ASSIGN(const std::optional<schema::Table> model,
             ReadTable(session, target_.dialect().ddl_traits().version, table));
  if (!model || !HasOnlyOrdinaryParts(*model)) return Status::Ok();
  TRY_ASSIGN(const std::string definition, DefinitionOf(session, table));
  const DeferredTable deferred{table, IndexesToDefer(*model, definition)};
  if (deferred.indexes.empty()) return Status::Ok();
  TRY(ImportLedger(session, options_.name).WriteDeferred(deferred));

  std::vector<std::string> clauses;
  clauses.reserve(deferred.indexes.size());
  for (const auto& index : deferred.indexes) clauses.push_back("DROP KEY " + QuoteName(index.name));
  Status dropped = Alter(session, table, clauses);
  // Another table's foreign key may need one, or the account may lack ALTER. Then all stay.
  if (dropped.ok() || target_.Classify(dropped) == ErrorClass::kRetryable) return dropped;
  log_.Debug(fmt::format("{} keeps its indexes: {}", table.ToString(), dropped.ToString()));
  return Status::Ok();
}

Status DeferredIndexes::Build(const std::function<void()>& tick) {
  TRY_ASSIGN(const std::vector<DeferredTable> tables,
             ImportLedger(target_.control(), options_.name).ReadDeferred());
  if (tables.empty()) return Status::Ok();
  log_.Info(fmt::format("building the secondary indexes; tables: {}", tables.size()));
  WorkerGroup workers(std::min(options_.target.workers, tables.size()));
  std::atomic<std::size_t> next = 0;
  const auto work = [&](std::size_t worker) {
    TRY_ASSIGN(const auto target,
               Target::Open(workers.waiter(worker), options_.target.endpoint, options_.name));
    for (std::size_t i = next++; i < tables.size(); i = next++)
      TRY(BuildOn(*target, tables[i]).In("building the indexes of " + tables[i].name.ToString()));
    return Status::Ok();
  };
  return workers.Run(target_.waiter(), work, tick);
}

// An earlier process's ALTER may still be running, and this one then fails once that has ended.
Status DeferredIndexes::BuildOn(Target& target, const DeferredTable& table) const {
  TRY_ASSIGN(const std::vector<std::string> clauses, ClausesToAdd(target, table));
  const Status added =
      clauses.empty() ? Status::Ok() : Alter(target.control(), table.name, clauses);
  if (!added.ok() && target.Classify(added) == ErrorClass::kRetryable) return added;
  if (!added.ok()) {
    TRY_ASSIGN(const std::vector<std::string> left, ClausesToAdd(target, table));
    if (!left.empty()) {
      return added.Then(fmt::format(
          "Remove the cause and try again, or run the following statement on the target, adding "
          "ALGORITHM=COPY if the target has no room for sorting: ALTER TABLE {} {}",
          QuoteName(table.name), Join(left, ", ")));
    }
  }
  return ImportLedger(target.control(), options_.name).RemoveDeferred(table.name);
}

Status DeferredIndexes::Alter(ServerSession& session, const TableName& table,
                              const std::vector<std::string>& clauses) const {
  TRY(origin_.BeginDdl(session));
  Status altered =
      session
          .Query(fmt::format("ALTER TABLE {} {}", QuoteName(table), Join(clauses, ", ")),
                 kEndlessPatience)
          .status();
  if (altered.ok() || altered.code() == Status::Code::kServer) TRY(origin_.EndDdl(session));
  return altered;
}

}  // namespace binrelay
