#include "cli/command_line.h"

#include <algorithm>

#include "base/version.h"
#include "cli/commands/output.h"
#include "cli/config/environment.h"
#include "cli/config/url.h"
#include "cli/flags/history_commands.h"
#include "cli/flags/manual_commands.h"
#include "cli/flags/shared_flags.h"

namespace binrelay {
namespace {

using Work = std::function<Status()>;

constexpr const char* kStopTheRelay = "Stop the relay before you run this command.";

void AddServe(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "serve", "Run the relay: fetch, store, serve and apply binlogs",
                 [](const Parsed& p) { return RunServe(p.config); });
  AddConfigFlags(command, parsed.config);
}

void AddCheck(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "check", "Report what would stop replication, and how to fix it",
                 [](const Parsed& p) { return RunCheck(p.config); });
  AddFlagsOfBothSides(command, parsed.config);
  AddSettingFlags(command, parsed.config,
                  {"--start", "--failover", "--peer", "--semi-sync", "--snapshot", "--key-file"});
  AddArchiveFlags(command, parsed.config);
}

// A relay that listens on every address is asked on loopback.
Result<std::string> StatusAddress(const ConfigArguments& arguments) {
  TRY_ASSIGN(Config config, LoadSettings(arguments));
  std::string& host = config.http.host;
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  return config.http.ToString();
}

void AddStatus(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "status", "Show what a running relay is doing",
                                 [](const Parsed& p) -> Status {
                                   StatusArguments arguments = p.status;
                                   TRY_ASSIGN(arguments.http, StatusAddress(p.config));
                                   return RunStatus(arguments);
                                 });
  AddConfigFlags(command, parsed.config, {"--http"});
  command.add_flag("--json", parsed.status.json, "Print the status as JSON, as GET /status does");
}

void AddVerify(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "verify", "Check the stored binlogs and their indexes for damage",
                 [](const Parsed& p) { return RunVerify(p.store); });
  AddHistoryFlags(command, parsed.store);
}

void AddLocate(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "locate", "Find a stored transaction by GTID, time or position",
                 [](const Parsed& p) { return RunLocate(p.store, p.locate); });
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  CLI::Option_group& by = *command.add_option_group("Query");
  by.require_option(1);
  by.add_option("--gtid", parsed.locate.gtid, "Find the transaction with this GTID")
      ->type_name("GTID");
  by.add_option("--time", parsed.locate.time,
                "Find the first transaction at or after this time (UTC, unless it has a zone)")
      ->type_name("TIME");
  by.add_option("--position", parsed.locate.position,
                "Find the transaction at this position, or else the next one")
      ->type_name("FILE:POS");
}

void AddExport(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "export", "Write the stored binlogs out as plain binlog files",
                 [](const Parsed& p) { return RunExport(p.store, p.to_export); });
  AddHistoryFlags(command, parsed.store);
  AddEpochFlag(command, parsed.store);
  command.add_option("--out", parsed.to_export.out, "The folder to write the files to")
      ->type_name("DIR")
      ->required();
  command
      .add_option("BINLOG", parsed.to_export.files,
                  "The names of the binlogs to export (default: all)")
      ->type_name("");
}

void AddRepair(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "repair", "Restore damaged binlogs from the archive or the source",
                 [](const Parsed& p) { return RunRepair(p.config, p.store.name); });
  command.footer(kStopTheRelay);
  AddConfigFlags(command, parsed.config,
                 {"--source", "--password-file", "--failover", "--data-dir", "--key-file"});
  AddArchiveFlags(command, parsed.config);
  AddNameFlag(command, parsed.store);
}

void AddImport(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "import", "Add binlog files from disk to the stored binlogs",
                 [](const Parsed& p) { return RunImport(p.store, p.files); });
  command.footer(kStopTheRelay);
  AddStoreFlags(command, parsed.store);
  command
      .add_option("FILE", parsed.files,
                  "The binlog files, in any order; each may be plain, gzip or zstd")
      ->type_name("")
      ->required();
}

void AddRekey(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "rekey", "Encrypt the stored data so that it needs only the last key",
                 [](const Parsed& p) { return RunRekey(p.store); });
  command.footer(kStopTheRelay);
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
  command.add_option("--skip", replay.skip, "Leave out the transactions with these GTIDs")
      ->type_name("GTIDS");
  CLI::Option_group& way = *command.add_option_group("Destination");
  way.require_option(1);
  CLI::Option* const listen =
      way.add_option("--listen", replay.listen,
                     "Serve replicas on this address, as a primary whose binlog ends at --until")
          ->type_name("HOST:PORT");
  CLI::Option* const target =
      way.add_option("--target", replay.target, "Apply the transactions to this server, then exit")
          ->type_name("URL");
  command.add_option("--user", replay.user, "The user name with which replicas log in")
      ->type_name("NAME")
      ->needs(listen);
  command
      .add_option("--password-file", replay.password_file,
                  "A file that holds the password of --user")
      ->type_name("FILE")
      ->needs(listen);
  command
      .add_option("--target-password-file", replay.target_password_file,
                  "A file that holds the target's password, if the URL has none")
      ->type_name("FILE")
      ->needs(target);
  command
      .add_option(
          "--start", replay.start,
          "Where to begin: earliest, FILE:POS or a GTID set (default: the target's own GTIDs)")
      ->type_name("WHERE")
      ->needs(target);
}

void AddReload(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "reload", "Have a running relay read its configuration again",
                 [](const Parsed& p) { return RunReload(p.store); });
  AddConfigFlags(command, parsed.store.config, {"--data-dir"});
}

void AddAcceptHistory(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "accept-history",
                 "Follow a source whose binlogs do not continue the stored ones",
                 [](const Parsed& p) { return RunAcceptHistory(p.store, p.start); });
  AddStoreFlags(command, parsed.store);
  command
      .add_option(
          "--start", parsed.start,
          "Where to begin in the source's binlogs: earliest, latest, FILE:POS or a GTID set")
      ->type_name("WHERE")
      ->required();
}

void AddApply(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "apply", "Pause or resume a running applier, or get it past an error",
                 [](const Parsed& p) { return RunApply(p.store, p.decision); });
  AddStoreFlags(command, parsed.store);
  command.require_subcommand(1);
  const auto add = [&](const char* name, const char* help, Decision::Kind kind) {
    return command.add_subcommand(name, help)
        ->fallthrough()
        ->footer("This command also takes the options of binrelay apply, such as --config.")
        ->callback([&parsed, kind] { parsed.decision.kind = kind; });
  };
  std::string& argument = parsed.decision.argument;
  add("pause", "Pause the applier between two transactions; the pause outlasts a restart",
      Decision::Kind::kPause);
  add("resume", "Continue after a pause, or retry the transaction that failed",
      Decision::Kind::kResume);
  add("skip", "Skip the transaction at which the applier has stopped", Decision::Kind::kSkip)
      ->add_option("GTID", argument,
                   "Skip the transaction only if it has this GTID, or this FILE:POS")
      ->type_name("");
  add("replace", "Run another statement in place of the statement that failed",
      Decision::Kind::kReplace)
      ->add_option("SQL", argument, "The statement to run")
      ->type_name("")
      ->required();
  add("recopy", "Copy tables from the source again, while the others keep replicating",
      Decision::Kind::kRecopy)
      ->add_option_function<std::vector<std::string>>(
          "PATTERN", [&argument](const auto& patterns) { argument = Join(patterns, "\n"); },
          "The tables, such as 'shop.orders' or 'shop.*'")
      ->type_name("")
      ->required();
}

void AddLoad(CLI::App& app, Parsed& parsed) {
  CLI::App& command = AddCommand(app, parsed, "load", "Load a dump into the target",
                                 [](const Parsed& p) { return RunLoad(p.config, p.load); });
  command
      .add_option("--dump", parsed.load.dump,
                  "A mysqldump file, or a folder that Dumpling, mydumper or MySQL Shell wrote")
      ->type_name("PATH")
      ->required();
  AddConfigFlags(command, parsed.config,
                 {"--target", "--target-password-file", "--workers", "--include", "--exclude",
                  "--start", "--time-zone", "--defer-indexes", "--log-level"});
  command.get_option("--start")->description(
      "The source's position when the dump was taken, as FILE:POS or a GTID set");
  command
      .add_option("--name", parsed.config.only,
                  "The name of the source that was dumped, if there are several")
      ->type_name("NAME");
  DumpFormat& format = parsed.load.format;
  command
      .add_option("--csv-separator", format.csv_separator,
                  "The separator of CSV fields (default: the one in the header line)")
      ->type_name("TEXT");
  command
      .add_option("--csv-null", format.csv_null,
                  "The text that stands for NULL in CSV files (default: \\N)")
      ->type_name("TEXT");
  command.add_flag_callback(
      "--csv-no-header", [&format] { format.csv_has_header = false; },
      "The CSV files have no header line");
  command.add_flag_callback(
      "--no-backslash-escapes", [&format] { format.backslash_escapes = false; },
      "A backslash in the dump is an ordinary character, not an escape");
}

void AddDiff(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "diff", "List the rows in which source and target differ",
                 [](const Parsed& p) { return RunDiff(p.config, p.diff); });
  AddFlagsOfBothSides(command, parsed.config);
  command.add_flag("--schema", parsed.diff.counts_schema,
                   "Also count differences in table and object definitions");
  command
      .add_option("--fix", parsed.diff.fix,
                  "Write SQL to this file that makes the target's rows equal the source's")
      ->type_name("FILE");
}

void AddCutover(CLI::App& app, Parsed& parsed) {
  CLI::App& command =
      AddCommand(app, parsed, "cutover",
                 "Wait for the target to catch up, and raise its AUTO_INCREMENT counters",
                 [](const Parsed& p) { return RunCutover(p.config, p.cutover); });
  AddFlagsOfBothSides(command, parsed.config);
  command
      .add_option("--patience", parsed.cutover.patience,
                  "Give up if the applier makes no progress for this long (default: 60s)")
      ->type_name("TIME");
  CLI::Option* const finish = command.add_flag(
      "--finish", parsed.cutover.finishes,
      "Stop the applier for good, and create routines, triggers and events on the target");
  command
      .add_flag("--allow-writable-source", parsed.cutover.allows_writable_source,
                "Finish even if the source is not read-only")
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
    const std::string hidden = HidePassword(argument);
    if (hidden == argument) continue;
    for (std::size_t at = 0; (at = message.find(argument, at)) != std::string::npos;)
      message.replace(at, argument.size(), hidden);
  }
  return Status::Invalid(message + "; see binrelay --help");
}

void DefineCommands(CLI::App& app, Parsed& parsed) {
  app.name("binrelay")->description("A MySQL binlog relay");
  app.footer(
      "binrelay stores a primary's binlogs, serves them to replicas, and applies them to a "
      "target.\n"
      "Run binrelay COMMAND --help for a command's flags. Every key of the configuration file can\n"
      "also come from an environment variable, such as BINRELAY_DATA_DIR or BINRELAY_SOURCE_URL.");
  app.set_version_flag("--version", "binrelay " + std::string(Version()),
                       "Print the version and exit");
  app.require_subcommand(0, 1);
  for (const auto add :
       {AddServe,  AddCheck,  AddStatus, AddReload, AddVerify,        AddLocate,      AddExport,
        AddRepair, AddImport, AddRekey,  AddReplay, AddAcceptHistory, AddApply,       AddTail,
        AddFind,   AddUndo,   AddLoad,   AddDiff,   AddCutover,       AddCompletions, AddManual}) {
    add(app, parsed);
  }
}

void AddEnvironment(ConfigArguments& config) {
  config.variables = ReadVariables();
  const auto file = config.variables.find(kConfigVariable);
  if (config.file.empty() && file != config.variables.end()) config.file = file->second;
}

}  // namespace

CommandDoc DescribeCommandLine() {
  Parsed unused;
  CLI::App app;
  DefineCommands(app, unused);
  return DescribeApp(app);
}

Result<Work> ParseCommandLine(const std::vector<std::string>& arguments) {
  Parsed parsed;
  CLI::App app;
  DefineCommands(app, parsed);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return Printing(app.help());
  } catch (const CLI::CallForVersion&) {
    return Printing(app.version() + "\n");
  } catch (const CLI::ParseError& error) {
    if (!arguments.empty() && arguments.front().starts_with("--config"))
      return UsageError("the command comes first, as in binrelay status --config FILE", arguments);
    return UsageError(error.what(), arguments);
  }
  if (parsed.run == nullptr) return UsageError("a command is needed", {});
  AddEnvironment(parsed.config);
  AddEnvironment(parsed.store.config);
  return Work([parsed] { return parsed.run(parsed); });
}

}  // namespace binrelay
