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
  add("--since", "WHEN", filter.since, "Begin with this time, FILE:POS or GTID");
  add("--until", "WHEN", filter.until, "Stop just before this time, FILE:POS or GTID");
  add("--gtid", "SET", filter.gtids, "Only these transactions");
  add_list("--include", "PATTERN", filter.include,
           "Only these tables, such as 'shop.*'; may be repeated");
  add_list("--exclude", "PATTERN", filter.exclude, "Not these tables; may be repeated");
  add_list("--op", "OP", filter.ops, "Only insert, update, delete or ddl; may be repeated")
      ->delimiter(',');
  add_list("--where", "COLUMN=VALUE", filter.where,
           "Only rows that have this value before or after; may be repeated");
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
  command.get_option("--source")->excludes("--data-dir")->excludes("--archive");
  TailArguments& tail = parsed.tail;
  command.add_option("--start", tail.start, "earliest (default), latest, FILE:POS or a GTID set")
      ->type_name("WHERE");
  command.add_flag("--follow", tail.follow, "At the end, wait for more");
  command.add_flag("--names", tail.has_names,
                   "Column names and ENUM and SET labels, whatever the source logs");
  command.add_option("--format", tail.format, "json (default) or sql")
      ->check(CLI::IsMember({"json", "sql"}).description(""))
      ->type_name("FORMAT");
  command
      .add_option("--checkpoint", tail.checkpoint,
                  "Go on from the place in this file, and keep it there")
      ->type_name("FILE");
}

void AddFind(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "find", "List the transactions that match",
                 [](const Parsed& p) { return RunFind(p.store, p.filter, p.find); });
  AddSearchFlags(command, parsed);
  command.add_option("--min-rows", parsed.find.min_rows, "Only those with this many matching rows")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N");
  command.add_flag("--json", parsed.find.json, "Print JSON Lines");
}

void AddUndo(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "undo", "Print the SQL that reverses the matching rows, or run it",
                 [](const Parsed& p) { return RunUndo(p.store, p.filter, p.undo); });
  AddSearchFlags(command, parsed);
  UndoArguments& undo = parsed.undo;
  CLI::Option* const target =
      command.add_option("--target", undo.target, "Run it on this server, in one transaction")
          ->type_name("URL");
  command
      .add_option("--target-password-file", undo.target_password_file,
                  "The target's password, if the URL has none")
      ->type_name("FILE")
      ->needs(target);
  command.add_flag("--overwrite", undo.overwrites, "Also put back rows that have changed since");
}

}  // namespace binrelay
