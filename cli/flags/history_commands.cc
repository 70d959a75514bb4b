#include "cli/flags/history_commands.h"

namespace binrelay {
namespace {

void AddFilterFlags(CLI::App& command, FilterArguments& filter) {
  const auto add = [&command](const char* flag, const char* type, auto& value, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->group("Filters");
  };
  const auto add_list = [&add](const char* flag, const char* type, std::vector<std::string>& values,
                               const char* help) {
    return add(flag, type, values, help)->allow_extra_args(false);
  };
  add("--since", "WHEN", filter.since, "Begin at this time, FILE:POS or GTID");
  add("--until", "WHEN", filter.until, "Stop just before this time, FILE:POS or GTID");
  add("--gtid", "SET", filter.gtids, "Only the transactions with these GTIDs");
  add_list("--include", "PATTERN", filter.include,
           "Only these tables, such as 'shop.*'; may be repeated");
  add_list("--exclude", "PATTERN", filter.exclude, "Leave out these tables; may be repeated");
  add_list("--op", "insert|update|delete|ddl", filter.ops,
           "Only this kind of change; may be repeated")
      ->delimiter(',');
  add_list("--where", "COLUMN=VALUE", filter.where,
           "Only rows that have this value before or after the change; may be repeated");
}

void AddSearchFlags(CLI::App& command, Parsed& parsed) {
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  AddFilterFlags(command, parsed.filter);
}

}  // namespace

void AddTail(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "tail", "Print changes as JSON Lines or SQL",
                 [](const Parsed& p) { return RunTail(p.store, p.config, p.filter, p.tail); });
  AddSearchFlags(command, parsed);
  AddSettingFlags(command, parsed.config, {"--source", "--password-file"});
  command.get_option("--source")
      ->description("Read from this server, and not from stored binlogs")
      ->excludes("--data-dir")
      ->excludes("--archive");
  TailArguments& tail = parsed.tail;
  command
      .add_option("--start", tail.start,
                  "Where to begin: earliest (default), latest, FILE:POS or a GTID set")
      ->type_name("WHERE");
  command.add_flag("--follow", tail.follow, "At the end of the binlog, wait for more changes");
  command.add_flag(
      "--names", tail.has_names,
      "Print column names and ENUM and SET labels, even if the source does not log them");
  command.add_option("--format", tail.format, "The format of the output (default: json)")
      ->check(CLI::IsMember({"json", "sql"}).description(""))
      ->type_name("json|sql");
  command
      .add_option("--checkpoint", tail.checkpoint,
                  "Resume from the position saved in this file, and keep the file up to date")
      ->type_name("FILE");
}

void AddFind(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "find", "List the stored transactions that match the filters",
                 [](const Parsed& p) { return RunFind(p.store, p.filter, p.find); });
  AddSearchFlags(command, parsed);
  command
      .add_option("--min-rows", parsed.find.min_rows,
                  "Only transactions with at least this many matching rows")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
  command.add_flag("--json", parsed.find.json, "Print JSON Lines");
}

void AddUndo(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "undo", "Print or run the SQL that reverses the matching row changes",
                 [](const Parsed& p) { return RunUndo(p.store, p.filter, p.undo); });
  AddSearchFlags(command, parsed);
  UndoArguments& undo = parsed.undo;
  CLI::Option* const target =
      command
          .add_option("--target", undo.target,
                      "Run the SQL on this server, in one transaction, instead of printing it")
          ->type_name("URL");
  command
      .add_option("--target-password-file", undo.target_password_file,
                  "A file that holds the target's password, if the URL has none")
      ->type_name("FILE")
      ->needs(target);
  command.add_flag("--overwrite", undo.overwrites,
                   "Also restore rows that have been changed again since");
}

}  // namespace binrelay
