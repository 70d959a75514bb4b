#pragma once

// What the schema history keeps: the DDL in a run of binlog files, and the definitions that were
// read from a server. Everything else is worked out from these, by SchemaTimeline.

#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apply/schema/interpret.h"
#include "apply/stream/schemas/triggers.h"
#include "relaystore/format/place.h"
#include "relaystore/store_folder.h"

namespace binrelay {

inline constexpr Place kEndOfHistory{{std::numeric_limits<std::uint64_t>::max()}, {}};

struct SchemaEvent {
  enum class Kind : std::uint8_t {
    kStatement,
    kBreak,   // A gap or an incident, after which any table may be different.
    kUnread,  // A break too, until the binlog from here to `until` can be read.
  };

  Kind kind = Kind::kStatement;
  Place place;  // Of the transaction.
  Place until;
  Flavor flavor = Flavor::kMySql;
  StatementEvent statement;
};

// Definitions as they were just before `place`.
struct SchemaSeed {
  Place place;
  std::map<std::string, std::string> databases;  // With their default collations.
  std::vector<schema::TablePointer> tables;      // One that is not known only exists.
  TriggerMap triggers;
  // Where a table that the history has not heard of does not exist: everywhere, or in these.
  bool is_complete = false;
  std::set<std::string> complete_databases;

  bool empty() const {
    return databases.empty() && tables.empty() && triggers.empty() && !is_complete &&
           complete_databases.empty();
  }
};

// A seed that was read while the source's binlog grew from `from` to `until`. It waits for the
// store to get there, since DDL in between may have come before or after any part of it.
struct PendingSeed {
  std::uint64_t epoch_token = 0;
  Position from;
  Position until;
  SchemaSeed seed;
};

// A file's id holds in one store only. Its token and name find it in any other.
struct CoveredFile {
  SegmentId id;
  std::uint64_t epoch_token = 0;
  std::string name;
  FilePos end = kFirstEventPos;  // How far it has been read.
};

struct SchemaLog {
  std::optional<schema::ServerRules> rules;  // Nothing until the source has told them.
  std::vector<CoveredFile> files;            // These three are in order of place.
  std::vector<SchemaEvent> events;
  std::vector<SchemaSeed> seeds;
  std::optional<PendingSeed> pending;

  Place begin() const { return files.empty() ? Place() : Place{files[0].id, kFirstEventPos}; }
  Place end() const { return files.empty() ? Place() : Place{files.back().id, files.back().end}; }
  // Null if it is not covered.
  const CoveredFile* FindFile(std::uint64_t epoch_token, std::string_view name) const;
  Position PositionOf(Place place) const;

  static Result<SchemaLog> Load(const StoreFolder& folder);
  Status Save(const StoreFolder& folder) const;
};

}  // namespace binrelay
