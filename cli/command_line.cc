#include "cli/command_line.h"

#include <algorithm>

#include "base/version.h"
#include "cli/commands/output.h"
#include "cli/config/url.h"
#include "cli/flags/history_commands.h"
#include "cli/flags/shared_flags.h"

namespace binrelay {
namespace {

using Work = std::function<Status()>;

void AddServe(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "serve", "Follow a source, store and serve its binlogs",
                 [](const Parsed& p) { return RunServe(p.config); });
  AddConfigFlags(command, parsed.config);
}

void AddCheck(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "check", "Say what would stop replication, and how to fix it",
                 [](const Parsed& p) { return RunCheck(p.config); });
  AddFlagsOfBothSides(command, parsed.config);
  AddSettingFlags(command, parsed.config,
                  {"--start", "--failover", "--peer", "--semi-sync", "--snapshot", "--key-file"});
  AddArchiveFlags(command, parsed.config);
}

void AddStatus(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "status", "Show what a running relay is doing",
                                 [](const Parsed& p) { return RunStatus(p.status); });
  command.add_option("--http", parsed.status.http, "Its HTTP address (default: 127.0.0.1:8307)")
      ->type_name("HOST:PORT");
  command.add_flag("--json", parsed.status.json, "Print the JSON of GET /status");
}

void AddVerify(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "verify", "Check every stored byte and index entry",
                                 [](const Parsed& p) { return RunVerify(p.store); });
  AddHistoryFlags(command, parsed.store);
}

void AddLocate(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "locate", "Find a stored transaction",
                                 [](const Parsed& p) { return RunLocate(p.store, p.locate); });
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  CLI::Option_group& by = *command.add_option_group("Query");
  by.require_option(1);
  by.add_option("--gtid", parsed.locate.gtid, "The one with this GTID")->type_name("GTID");
  by.add_option("--time", parsed.locate.time, "The first at or after this time; UTC by default")
      ->type_name("TIME");
  by.add_option("--position", parsed.locate.position, "The one at this position, or the next")
      ->type_name("FILE:POS");
}

void AddExport(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "export", "Write plain binlog files",
                                 [](const Parsed& p) { return RunExport(p.store, p.to_export); });
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  command.add_option("--out", parsed.to_export.out, "Where they go")->type_name("DIR")->required();
  command.add_option("FILE", parsed.to_export.files, "Their names (default: all)")->type_name("");
}

void AddRepair(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "repair", "Fetch damaged files again, with the relay stopped",
                 [](const Parsed& p) { return RunRepair(p.config, p.store.name); });
  AddConfigFlags(command, parsed.config,
                 {"--source", "--password-file", "--failover", "--data-dir", "--key-file"});
  AddArchiveFlags(command, parsed.config);
  AddNameFlag(command, parsed.store);
}

void AddImport(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "import", "Take binlog files from disk, with the relay stopped",
                 [](const Parsed& p) { return RunImport(p.store, p.files); });
  AddStoreFlags(command, parsed.store);
  command.add_option("FILE", parsed.files, "Plain, gzip or zstd, in any order")
      ->type_name("")
      ->required();
}

void AddRekey(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(
      app, parsed, "rekey", "Put all that is stored under the last key, with the relay stopped",
      [](const Parsed& p) { return RunRekey(p.store); });
  AddStoreFlags(command, parsed.store);
  AddArchiveFlags(command, parsed.store.config);
}

void AddReplay(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "replay", "Bring a restored backup up to a point in time",
                 [](const Parsed& p) { return RunReplay(p.store, p.replay); });
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  ReplayArguments& replay = parsed.replay;
  command.add_option("--until", replay.until, "Stop just before this time, FILE:POS or GTID")
      ->type_name("WHEN");
  command.add_option("--skip", replay.skip, "Leave these transactions out")->type_name("GTIDS");
  CLI::Option_group& way = *command.add_option_group("Way");
  way.require_option(1);
  CLI::Option* const listen =
      way.add_option("--listen", replay.listen, "Be a primary whose history ends there")
          ->type_name("HOST:PORT");
  CLI::Option* const target =
      way.add_option("--target", replay.target, "Apply to this server, and exit")->type_name("URL");
  command.add_option("--user", replay.user, "Who may log in")->type_name("NAME")->needs(listen);
  command.add_option("--password-file", replay.password_file, "That user's password")
      ->type_name("FILE")
      ->needs(listen);
  command
      .add_option("--target-password-file", replay.target_password_file,
                  "The target's password, if the URL has none")
      ->type_name("FILE")
      ->needs(target);
  command
      .add_option("--start", replay.start,
                  "earliest, FILE:POS or a GTID set (default: the target's own GTIDs)")
      ->type_name("WHERE")
      ->needs(target);
}

void AddAcceptHistory(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(
      app, parsed, "accept-history", "Go on with a source that does not continue what is stored",
      [](const Parsed& p) { return RunAcceptHistory(p.store, p.start); });
  AddStoreFlags(command, parsed.store);
  command.add_option("--start", parsed.start, "earliest, latest, FILE:POS or a GTID set")
      ->type_name("WHERE")
      ->required();
}

void AddApply(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "apply", "Steer a running applier",
                                 [](const Parsed& p) { return RunApply(p.store, p.decision); });
  AddStoreFlags(command, parsed.store);
  command.require_subcommand(1);
  const auto add = [&](const char* name, const char* help, Decision::Kind kind) {
    return command.add_subcommand(name, help)->fallthrough()->callback([&parsed, kind] {
      parsed.decision.kind = kind;
    });
  };
  std::string& argument = parsed.decision.argument;
  add("pause", "Hold it between two transactions, also through a restart", Decision::Kind::kPause);
  add("resume", "Go on after a pause, or try the transaction again", Decision::Kind::kResume);
  add("skip", "Leave the transaction out", Decision::Kind::kSkip)
      ->add_option("GTID", argument, "Only if it is this one; FILE:POS will do too");
  add("replace", "Run one statement in place of the one that failed", Decision::Kind::kReplace)
      ->add_option("SQL", argument, "The statement")
      ->required();
  add("recopy", "Copy tables again while the rest go on", Decision::Kind::kRecopy)
      ->add_option_function<std::vector<std::string>>(
          "PATTERN", [&argument](const auto& patterns) { argument = Join(patterns, "\n"); },
          "Such as 'shop.orders' or 'shop.*'")
      ->required();
}

void AddLoad(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "load", "Import a dump",
                                 [](const Parsed& p) { return RunLoad(p.config, p.load); });
  command
      .add_option("--dump", parsed.load.dump,
                  "A mysqldump file, or a folder of Dumpling, mydumper or MySQL Shell")
      ->type_name("PATH")
      ->required();
  AddConfigFlags(command, parsed.config,
                 {"--target", "--target-password-file", "--workers", "--include", "--exclude",
                  "--start", "--time-zone", "--log-level"});
  command.get_option("--start")->description("The dump's place, as FILE:POS or a GTID set");
  command
      .add_option("--name", parsed.config.only, "Whose dump it is, if there are several sources")
      ->type_name("NAME");
  DumpFormat& format = parsed.load.format;
  command.add_option("--csv-separator", format.csv_separator, "Default: the header's")
      ->type_name("TEXT");
  command.add_option("--csv-null", format.csv_null, "What stands for NULL (default: \\N)")
      ->type_name("TEXT");
  command.add_flag_callback(
      "--csv-no-header", [&format] { format.csv_has_header = false; },
      "CSV files do not name their columns");
  command.add_flag_callback(
      "--no-backslash-escapes", [&format] { format.backslash_escapes = false; },
      "A backslash stands for itself");
}

void AddDiff(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "diff", "List the rows in which source and target differ",
                 [](const Parsed& p) { return RunDiff(p.config, p.diff); });
  AddFlagsOfBothSides(command, parsed.config);
  command.add_flag("--schema", parsed.diff.counts_schema, "Differences in definitions count too");
  command.add_option("--fix", parsed.diff.fix, "Write the SQL that makes the target's rows equal")
      ->type_name("FILE");
}

void AddCutover(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "cutover",
                                 "Wait until the target has everything, and raise its counters",
                                 [](const Parsed& p) { return RunCutover(p.config, p.cutover); });
  AddFlagsOfBothSides(command, parsed.config);
  command
      .add_option("--patience", parsed.cutover.patience,
                  "How long the applier may stand still (default: 60s)")
      ->type_name("TIME");
  CLI::Option* const finish =
      command.add_flag("--finish", parsed.cutover.finishes,
                       "End the applier for good, and install routines, triggers and events");
  command
      .add_flag("--allow-writable-source", parsed.cutover.allows_writable_source,
                "Finish although the source is not read-only")
      ->needs(finish);
}

Work Printing(std::string text) {
  return [text = std::move(text)] {
    Print(text);
    return Status::Ok();
  };
}

bool LooksLikePasswordFlag(std::string_view argument) {
  const std::string_view name = argument.substr(0, argument.find('='));
  return name.starts_with("-p") || (name.starts_with("--") && name.ends_with("password"));
}

// The library's messages quote the arguments.
Status UsageError(std::string message, const std::vector<std::string>& arguments) {
  if (std::ranges::any_of(arguments, LooksLikePasswordFlag)) {
    return Status::Invalid(
        "no flag takes a password; use --password-file or --target-password-file");
  }
  for (const std::string& argument : arguments) {
    const std::size_t at = message.find(argument);
    if (at != std::string::npos) message.replace(at, argument.size(), HidePassword(argument));
  }
  return Status::Invalid(message + "; see binrelay --help");
}

}  // namespace

Result<Work> ParseCommandLine(const std::vector<std::string>& arguments) {
  Parsed parsed;
  CLI::App app("A MySQL binlog relay", "binrelay");
  app.set_version_flag("--version", "binrelay " + std::string(Version()));
  app.require_subcommand(0, 1);
  for (const auto add : {AddServe, AddCheck, AddStatus, AddVerify, AddLocate, AddExport, AddRepair,
                         AddImport, AddRekey, AddReplay, AddAcceptHistory, AddApply, AddTail,
                         AddFind, AddUndo, AddLoad, AddDiff, AddCutover}) {
    add(app, parsed);
  }

  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return Printing(app.help());
  } catch (const CLI::CallForVersion&) {
    return Printing(app.version() + "\n");
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what(), arguments);
  }
  if (parsed.run == nullptr) return UsageError("a command is needed", {});
  return Work([parsed] { return parsed.run(parsed); });
}

}  // namespace binrelay
