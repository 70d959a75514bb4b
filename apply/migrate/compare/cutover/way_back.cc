#include "apply/migrate/compare/cutover/way_back.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/migrate/check/account.h"
#include "apply/migrate/programs/source_programs.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

using Words = std::vector<std::string>;

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return IsLetter(c) || IsDigit(c) || Contains("-_./:@=%+,", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string ShellCommand(const std::vector<Words>& parts) {
  std::string command = "  binrelay";
  for (const Words& words : parts) {
    for (const std::string& word : words) command += " " + ShellWord(word);
  }
  return command;
}

std::string PatternText(const TableName& parts) {
  const auto quote = [](const std::string& part) {
    return Contains(part, ".") ? "`" + part + "`" : part;
  };
  return quote(parts.schema) + "." + quote(parts.table);
}

// The way back from one source's tables, name for name.
class WayBack {
 public:
  WayBack(Sides& sides, const WayBackOptions& options, const Transcript& transcript)
      : target_(sides.target()),
        source_(sides.sources().front()),
        options_(options),
        transcript_(transcript) {}

  Status Print(const std::string& start) {
    transcript_.Say(
        "to allow a fallback, set up a way back. It replicates from the new primary to the old "
        "one, starting at " +
        start);
    if (transcript_.faults() > 0)
      transcript_.Say("fix the faults above first, while the old primary still has its triggers");
    TRY_ASSIGN(const Words on_old, StatementsForOldPrimary());
    PrintStatements("run on the old primary, and leave it read-only:", on_old);
    TRY_ASSIGN(const Words on_new, StatementsForNewPrimary());
    PrintStatements("run on the new primary:", on_new);
    if (target_.facts().Get("binlog_format") != "ROW")
      transcript_.Say("the new primary needs binlog_format = ROW before the application writes");
    return PrintCommands(start);
  }

 private:
  void PrintStatements(const std::string& heading, const Words& statements) const {
    if (!statements.empty()) transcript_.Say(heading);
    for (const std::string& statement : statements) transcript_.Sql(statement);
  }

  // The name is this migration's own, so that the checkpoint of an earlier fallback is not found.
  Status PrintCommands(const std::string& start) {
    Checkpoint checkpoint(target_, source_.name);
    TRY(checkpoint.Peek());
    const std::string name = fmt::format("back-{:08x}", checkpoint.generation());
    Words common = {"--name", name};
    AddServer(options_.new_primary, "--source", "--password-file", common);
    AddServer(options_.old_primary, "--target", "--target-password-file", common);
    TRY(AddPatterns(common));
    // The finished relay may still have the usual ports. No replica needs to find this one.
    constexpr std::uint64_t kFirstPort = 18'000, kPorts = 2'000;
    const std::string http =
        fmt::format("127.0.0.1:{}", kFirstPort + checkpoint.generation() % kPorts);
    const Words own = {"--start",  start,         "--data-dir", "binrelay-" + name,
                       "--listen", "127.0.0.1:0", "--http",     http};
    transcript_.Say("then start the way back:");
    transcript_.Say(ShellCommand({{"serve"}, common, own}));
    transcript_.Say("to fall back, stop the writers, make the new primary read-only, and run:");
    transcript_.Say(ShellCommand({{"cutover", "--finish"}, common}));
    return Status::Ok();
  }

  void AddServer(const WayBackOptions::Server& server, const char* flag, const char* file_flag,
                 Words& words) const {
    words.insert(words.end(), {flag, server.url});
    if (!server.password_file.empty()) words.insert(words.end(), {file_flag, server.password_file});
    if (server.must_write_file) {
      transcript_.Say(
          fmt::format("put the password for {} in the file {}", server.url, server.password_file));
    }
  }

  // The target's other databases have no place on the old primary. An account that cannot see them
  // all names the source's instead.
  Status AddPatterns(Words& words) {
    const Rules& rules = source_.rules;
    for (const TablePattern& pattern : rules.include)
      words.insert(words.end(), {"--include", PatternText(pattern.parts)});
    for (const TablePattern& pattern : rules.exclude)
      words.insert(words.end(), {"--exclude", PatternText(pattern.parts)});
    const Words own = source_.Databases();
    TRY_ASSIGN(const Rights rights, Rights::Read(target_.control()));
    if (rules.include.empty() && rights.Missing({"SELECT", "SHOW DATABASES"}, "").size() == 2) {
      for (const std::string& name : own)
        words.insert(words.end(), {"--include", PatternText({name, "*"})});
      return Status::Ok();
    }
    TRY_ASSIGN(const ResultSet databases, target_.control().Query("SHOW DATABASES"));
    for (const Row& row : databases.rows) {
      const std::string name = row.front().value_or("");
      const auto is_it = [&name](const std::string& each) { return schema::SameName(each, name); };
      if (rules.Includes({name}) && std::ranges::none_of(own, is_it))
        words.insert(words.end(), {"--exclude", PatternText({name, "*"})});
    }
    return Status::Ok();
  }

  // The rows that come back include what the new primary's triggers and events have done.
  Result<Words> StatementsForOldPrimary() {
    Words statements;
    if (source_.facts.Get("super_read_only") == "ON")
      statements.emplace_back("SET GLOBAL super_read_only = OFF");
    TRY(AddGrantsForOldPrimary(statements));
    TRY_ASSIGN(const std::vector<Program> programs, ListPrograms(source_.reader.session()));
    for (const Program& program : programs) {
      if (!source_.rules.Includes({program.name.schema, program.table})) continue;
      if (program.kind == Program::Kind::kTrigger) {
        statements.push_back("DROP TRIGGER " + QuoteName(program.name));
      } else if (program.kind == Program::Kind::kEvent &&
                 program.state == Program::State::kEnabled) {
        statements.push_back(fmt::format(
            "ALTER DEFINER = {} EVENT {} {}", program.definer.Sql(), QuoteName(program.name),
            EventStateSql(Program::State::kDisabledOnReplica, source_.version())));
      }
    }
    for (const SourceObject& object : source_.objects) {
      if (object.kind == SourceObject::Kind::kTable && source_.rules.Includes(object.name) &&
          !IsTransactionalEngine(object.engine)) {
        statements.push_back(fmt::format("ALTER TABLE {} ENGINE = InnoDB", QuoteName(object.name)));
      }
    }
    return statements;
  }

  // To apply under read_only, and to finish.
  Status AddGrantsForOldPrimary(Words& statements) {
    TRY_ASSIGN(const Rights rights, Rights::Read(source_.reader.session()));
    const auto grant = [&](const Words& wanted, const std::string& database) {
      const Words missing = rights.Missing(wanted, database);
      if (!missing.empty()) statements.push_back(rights.Grant(missing, database));
    };
    const schema::ServerVersion version = source_.version();
    Words global = {"SUPER"};
    if (version.IsMariaDb(100502)) global.insert(global.end(), {"READ_ONLY ADMIN", "SET USER"});
    if (version.IsMySql(80016)) global.emplace_back("SYSTEM_USER");
    if (version.IsMySql(80200)) global.emplace_back("SET_ANY_DEFINER");
    global.emplace_back(version.IsMariaDb(100502) ? "BINLOG MONITOR" : "REPLICATION CLIENT");
    grant(global, "");
    grant({"SELECT"}, "mysql");
    Words databases = source_.Databases();
    databases.emplace_back(kOwnDatabase);
    for (const std::string& database : databases) {
      grant({"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "INDEX",
             "REFERENCES", "CREATE VIEW", "SHOW VIEW", "TRIGGER", "EVENT", "EXECUTE",
             "CREATE ROUTINE", "ALTER ROUTINE", "LOCK TABLES"},
            database);
    }
    return Status::Ok();
  }

  // To be a source.
  Result<Words> StatementsForNewPrimary() {
    TRY_ASSIGN(const Rights rights, Rights::Read(target_.control()));
    const schema::ServerVersion version = target_.dialect().ddl_traits().version;
    const Words missing =
        rights.Missing({"SELECT", "TRIGGER", "EVENT", "REPLICATION SLAVE",
                        version.IsMariaDb(100502) ? "BINLOG MONITOR" : "REPLICATION CLIENT"},
                       "");
    return missing.empty() ? Words() : Words{rights.Grant(missing)};
  }

  Target& target_;
  Sides::Source& source_;
  const WayBackOptions& options_;
  const Transcript& transcript_;
};

bool HasMergedTables(Sides& sides) {
  return sides.sources().front().rules.sources > 1 ||
         std::ranges::any_of(sides.tables(),
                             [](const auto& table) { return table.second.size() > 1; });
}

bool HasMovedTables(Sides& sides) {
  return std::ranges::any_of(sides.tables(), [](const auto& table) {
    return table.second.front().table.name != table.first;
  });
}

}  // namespace

Status PrintWayBack(Sides& sides, const WayBackOptions& options, const Transcript& transcript) {
  TRY_ASSIGN(const ApplierState state, sides.ReadApplierState(sides.sources().front().name));
  const std::string& place = state.finished_at;
  Target& target = sides.target();
  if (target.dialect().ddl_traits().is_tidb) {
    transcript.Say(fmt::format(
        "there is no way back through binrelay, since TiDB writes no binlog. A TiCDC changefeed to "
        "the old primary can start at the TSO {}, until TiDB's garbage collection passes that TSO",
        place.substr(place.rfind(':') + 1)));
  } else if (place.empty()) {
    transcript.Say(
        "there is no way back, since the target wrote no binlog when the migration was finished");
  } else if (HasMergedTables(sides)) {
    transcript.Say(fmt::format(
        "there is no way back through binrelay, since it cannot divide rows among shards. The "
        "application's changes are in the target's binlog from {}",
        place));
  } else if (HasMovedTables(sides)) {
    transcript.Say(fmt::format(
        "for a way back, drop the old primary's triggers, disable its events, and run binrelay "
        "serve with the two servers swapped, each route reversed, and --start {}",
        place));
  } else {
    return WayBack(sides, options, transcript).Print(place);
  }
  return Status::Ok();
}

}  // namespace binrelay
