#include "apply/migrate/check/migration_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "apply/migrate/check/definition_check.h"
#include "apply/migrate/copy/source_lock.h"
#include "apply/migrate/import/reasons.h"
#include "apply/schema/sql_text.h"
#include "apply/server/own_table.h"
#include "apply/server/target_table.h"
#include "base/text.h"
#include "protocol/wire/server_version.h"

namespace binrelay {
namespace {

using Kind = SourceObject::Kind;

// A table that is missing, or that the account may not read, shows none.
Result<bool> ShowsRows(Target& target, const TableName& table) {
  Result<bool> has_rows = HasRows(target.control(), table);
  return has_rows.status().code() == Status::Code::kServer ? false : has_rows;
}

class MigrationCheck {
 public:
  MigrationCheck(ExaminedSource& source, Target& target, const Rules& rules, Rights rights,
                 bool will_copy, bool is_first_copy)
      : source_(source),
        target_(target),
        rules_(rules),
        rights_(std::move(rights)),
        will_copy_(will_copy),
        is_first_copy_(is_first_copy),
        definitions_(source, target, rules, will_copy, found_) {}

  Result<MigrationFindings> Run() {
    CheckServer();
    TRY_ASSIGN(std::vector<SourceObject> objects, source_.reader.ListObjects());
    std::erase_if(objects,
                  [this](const SourceObject& object) { return !rules_.Includes(object.name); });
    if (std::ranges::count(objects, Kind::kTable, &SourceObject::kind) == 0) {
      const std::string text = "the account cannot see any included table, so no table was checked";
      found_.source.push_back(
          source_.rights.Missing({"SELECT"}, "").empty()
              ? Advice(text, {"-- Check include and exclude."})
              : SnapshotFault(text, {source_.rights.Grant({"SELECT", "SHOW VIEW"})}));
    }
    std::set<std::string> schemas = {std::string(kOwnDatabase)};
    for (const SourceObject& object : objects)
      schemas.insert(rules_.Destination(object.name).schema);
    for (const std::string& schema : schemas) CheckRights(schema);
    for (const SourceObject& object : objects) TRY(CheckObject(object).In(object.name.ToString()));
    if (will_copy_) TRY(TryLocks(objects));
    return found_;
  }

 private:
  Finding SnapshotFault(std::string text, std::vector<std::string> fix) const {
    return (will_copy_ ? Fault : Advice)(std::move(text), std::move(fix));
  }

  void CheckServer() {
    const ServerFacts& facts = target_.facts();
    const auto is_shared = [&](const char* name) {
      return facts.Get(name) == source_.facts.Get(name);
    };
    if (std::ranges::all_of(std::array{"server_uuid", "hostname", "port", "datadir"}, is_shared)) {
      found_.target.push_back(
          Fault("the target is the same server as the source", {"-- Give another --target."}));
    }
    const bool is_exempt = facts.Get("super_read_only") != "ON" &&
                           (rights_.Missing({"SUPER"}, "").empty() ||
                            rights_.Missing({"CONNECTION_ADMIN"}, "").empty() ||
                            rights_.Missing({"READ_ONLY ADMIN"}, "").empty());
    if (facts.Get("read_only") == "ON" && !is_exempt) {
      found_.target.push_back(Fault("the target is read-only", {"SET GLOBAL read_only = OFF"}));
    }
    const std::string_view largest = source_.facts.Get("max_allowed_packet");
    if (ParseUnsigned(facts.Get("max_allowed_packet")) < ParseUnsigned(largest)) {
      found_.target.push_back(Advice(
          "max_allowed_packet is lower than on the source, so the target may refuse a large row",
          {fmt::format("SET GLOBAL max_allowed_packet = {}", largest)}));
    }
  }

  // As a snapshot takes them.
  Status TryLocks(const std::vector<SourceObject>& objects) {
    std::vector<TableName> with_snapshots, others;
    for (const SourceObject& object : objects) {
      if (object.kind != Kind::kTable) continue;
      (IsTransactionalEngine(object.engine) ? with_snapshots : others).push_back(object.name);
    }
    TRY(TryLock(with_snapshots, LockPurpose::kFirstSnapshot));
    return TryLock(others, LockPurpose::kWholeRead);
  }

  Status TryLock(const std::vector<TableName>& tables, LockPurpose purpose) {
    if (tables.empty()) return Status::Ok();
    ServerSession& session = source_.reader.session();
    const Status taken = LockSource(session, tables, purpose);
    TRY(session.Execute("UNLOCK TABLES"));
    TRY(session.Execute("SET SESSION autocommit = 1"));
    if (taken.Is(kSourceLockBusy)) {
      found_.source.push_back(Advice("a snapshot would be " + taken.ToString(),
                                     {"-- The snapshot keeps trying until it gets the lock."}));
    } else if (taken.Is(kSourceLockDenied)) {
      found_.source.push_back(Fault("a snapshot needs a lock, but " + taken.ToString(),
                                    {source_.rights.Grant({"LOCK TABLES"})}));
    }
    return taken.code() == Status::Code::kIo && !taken.Is(kSourceLockBusy) ? taken : Status::Ok();
  }

  void CheckRights(const std::string& schema) {
    std::vector<std::string> wanted = {"SELECT", "INSERT", "UPDATE", "DELETE",
                                       "CREATE", "DROP",   "ALTER",  "INDEX"};
    if (schema != kOwnDatabase)
      wanted.insert(wanted.end(), {"REFERENCES", "CREATE VIEW", "SHOW VIEW", "TRIGGER"});
    const std::vector<std::string> missing = rights_.Missing(wanted, schema);
    if (missing.empty()) return;
    found_.target.push_back(
        Fault(fmt::format("the account lacks privileges on the database {}", schema),
              {rights_.Grant(missing, schema)}));
  }

  Status CheckObject(const SourceObject& object) {
    const Result<std::string> definition = source_.reader.DefinitionOf(object);
    if (definition.status().code() == Status::Code::kServer) {
      found_.source.push_back(
          SnapshotFault(fmt::format("{} was not checked: {}", object.name.ToString(),
                                    definition.status().ToString()),
                        {source_.rights.Grant({"SELECT", "SHOW VIEW"}, object.name.schema)}));
      return Status::Ok();
    }
    TRY(definition.status());
    TRY(definitions_.Check(object, *definition));
    if (object.kind != Kind::kTable) return Status::Ok();
    TRY(CheckSourceTable(object, *definition));
    return CheckTargetTable(rules_.Destination(object.name));
  }

  Status CheckSourceTable(const SourceObject& object, const std::string& definition) {
    const std::string name = object.name.ToString();
    const std::vector<std::string> to_innodb = {"ALTER TABLE " + QuoteName(object.name) +
                                                " ENGINE = InnoDB"};
    if (schema::LacksRollback(ToLower(object.engine))) {
      found_.source.push_back(
          Advice(fmt::format("{} has the engine {}, so its writers wait while it is copied", name,
                             object.engine),
                 to_innodb));
    } else if (!IsTransactionalEngine(object.engine)) {
      found_.source.push_back(SnapshotFault(
          fmt::format("{} has the engine {}, which a snapshot cannot copy", name, object.engine),
          to_innodb));
    }
    TRY_ASSIGN(const TargetTable table,
               TargetTable::Describe(source_.reader.session(), object.name));
    if (!table.Key().empty()) return Status::Ok();
    found_.source.push_back(
        Advice(name + " has no key, so each update or delete scans the whole table on the target",
               KeyFix(table, definition)));
    return Status::Ok();
  }

  std::vector<std::string> KeyFix(const TargetTable& table, const std::string& definition) const {
    if (std::ranges::any_of(table.columns, &TargetColumn::counts_up) || table.Find("row_id") ||
        Contains(definition, "PARTITION BY")) {
      return {"-- Add a primary key on columns that identify each row."};
    }
    const bool can_hide =
        source_.facts.is_mariadb() || VersionNumber(source_.facts.Get("version")) >= 80023;
    return {
        "-- Run this before the snapshot or dump. If you run it later, the applier stops, because "
        "the target could number the rows differently.",
        fmt::format("ALTER TABLE {} ADD COLUMN row_id BIGINT UNSIGNED{} AUTO_INCREMENT PRIMARY KEY",
                    QuoteName(table.name), can_hide ? " INVISIBLE" : "")};
  }

  Status CheckTargetTable(const TableName& name) {
    if (!checked_.insert(name).second) return Status::Ok();
    TRY_ASSIGN(const auto obstacle, TargetTable{name}.FindObstacle(target_.control()));
    if (obstacle)
      found_.target.push_back(Fault(name.ToString() + ": " + obstacle->what, {obstacle->fix}));
    TRY_ASSIGN(const bool is_in_the_way, is_first_copy_ ? ShowsRows(target_, name) : false);
    if (is_in_the_way) {
      found_.target.push_back(
          Fault(name.ToString() + " has rows, but a snapshot needs an empty table",
                {"-- Empty the table, or skip it with --exclude."}));
    }
    return Status::Ok();
  }

  ExaminedSource& source_;
  Target& target_;
  const Rules& rules_;
  Rights rights_;       // On the target.
  bool will_copy_;      // Whether a snapshot is still to begin.
  bool is_first_copy_;  // Whether no source has written to the target yet.
  std::set<TableName> checked_;
  MigrationFindings found_;
  DefinitionCheck definitions_;
};

}  // namespace

Result<MigrationFindings> CheckMigration(ExaminedSource& source, Target& target, const Rules& rules,
                                         const SourceUse& use) {
  TRY_ASSIGN(Rights rights, Rights::Read(target.control()));
  bool will_copy = use.is_copied;
  bool is_first_copy = use.is_copied;
  for (const char* state : {"checkpoint", "imported"}) {
    const TableName table{std::string(kOwnDatabase), state};
    TRY_ASSIGN(const bool has_any_begun, ShowsRows(target, table));
    if (!has_any_begun) continue;
    is_first_copy = false;
    TRY_ASSIGN(const ResultSet own,
               target.control().Query(fmt::format("SELECT 1 FROM {} WHERE name = {} LIMIT 1",
                                                  QuoteName(table), Quoted(use.name))));
    will_copy = will_copy && own.rows.empty();
  }
  const Rules of_source =
      rules.ForSource(source.facts.Get("lower_case_table_names") == "0" ? 0 : 1);
  return MigrationCheck(source, target, of_source, std::move(rights), will_copy, is_first_copy)
      .Run();
}

Findings CheckKindOfKeys(const Target& target, bool has_clustered_keys) {
  if (!has_clustered_keys || !target.dialect().ddl_traits().is_tidb) return {};
  return {
      Advice("new tables get clustered primary keys, which are faster and smaller, but cannot be "
             "altered. If the source alters a primary key, the applier will stop",
             {"-- If primary keys may change during the migration, set clustered_keys = false "
              "under [target]."})};
}

}  // namespace binrelay
