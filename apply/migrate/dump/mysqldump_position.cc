#include "apply/migrate/dump/mysqldump_position.h"

#include "apply/migrate/dump/sql_script.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::string_view kTwoPositions =
    "the dump has two positions, so it is not a consistent snapshot";

}  // namespace

Status MysqldumpPosition::Note(std::string_view text, bool follows_tables) {
  if (text.starts_with("CHANGE ")) NotePosition(text);
  if (text.starts_with("Position to start") &&
      (Contains(text, "this replica") || Contains(text, "this slave"))) {
    is_of_primary_ = true;
  }
  // From 5.7.36 on, the mysqldump of 5.7 asks for this set only once it has read all tables.
  const bool is_purged = text.starts_with("SET @@GLOBAL.GTID_PURGED") && !follows_tables;
  return is_purged || text.starts_with("SET GLOBAL gtid_slave_pos") ? NoteGtids(text)
                                                                    : Status::Ok();
}

void MysqldumpPosition::AddTo(Dump& dump) const {
  dump.position = found_;
  if (!found_.position && found_.gtids.empty()) {
    dump.position.objection =
        "the dump has no binlog position, which mysqldump writes with --source-data or "
        "--master-data";
  } else if (is_of_primary_) {
    dump.warnings.emplace_back(
        "the dump was made on a replica, and has the position of that replica's source. Give serve "
        "that server as its source");
  } else if (!found_.position) {
    dump.warnings.emplace_back(
        "the dump was made without --source-data, so its GTID set may be from a different moment "
        "than its rows. Run binrelay diff if the source was written to meanwhile");
  }
}

void MysqldumpPosition::NotePosition(std::string_view text) {
  std::string file;
  std::string offset;
  for (Tokens tokens = LexDumped(text); !tokens.AtEnd(); tokens.Next()) {
    if (tokens.Accept("MASTER_LOG_FILE =") || tokens.Accept("SOURCE_LOG_FILE =")) {
      file = tokens.Peek().text;
    } else if (tokens.Accept("MASTER_LOG_POS =") || tokens.Accept("SOURCE_LOG_POS =")) {
      offset = tokens.Peek().text;
    }
  }
  const std::optional<Position> position = Position::Parse(file + ":" + offset);
  if (!position) return;
  if (found_.position && found_.position != position) found_.objection = kTwoPositions;
  found_.position = position;
}

// The set is the last string. A plus sign may stand before it, or in a string of its own.
Status MysqldumpPosition::NoteGtids(std::string_view text) {
  std::string set;
  for (Tokens tokens = LexDumped(text); !tokens.AtEnd(); tokens.Next()) {
    if (tokens.Peek().kind == Token::Kind::kString) set = tokens.Peek().text;
  }
  const Result<GtidSet> gtids = GtidSet::Parse(set.substr(set.starts_with('+') ? 1 : 0));
  if (!gtids.ok()) return Status::Corrupt(gtids.status().ToString());
  if (!found_.gtids.empty() && found_.gtids != *gtids) found_.objection = kTwoPositions;
  found_.gtids = *gtids;
  return Status::Ok();
}

}  // namespace binrelay
