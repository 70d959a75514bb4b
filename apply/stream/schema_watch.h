#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "apply/stream/changes.h"
#include "apply/stream/stored_events.h"

namespace binrelay {

// The connection that ran a transaction. A replica logs both numbers as its source did.
struct LoggingSession {
  std::uint32_t server_id = 0;
  std::uint32_t id = 0;  // 0 if it is not logged, as for rows on MariaDB.
};

// Is shown a transaction's rows in one database before the stream's handler sees any of the
// transaction, and also if the handler then passes over it.
class SchemaObserver {
 public:
  virtual ~SchemaObserver() = default;

  virtual void OnWatchedRow(const RowChange& change, LoggingSession session) = 0;
  // For every transaction, after those rows. `is_all_watched` if it has some, and nothing else.
  virtual void OnPreviewed(LoggingSession session, bool is_all_watched) = 0;
  // The server has started anew, and numbers its connections from the beginning.
  virtual void OnServerStart(std::uint32_t server_id) = 0;
};

// A change stream's work for a SchemaObserver. Only a transaction that names the database, or is
// compressed, is read an extra time.
class SchemaWatch {
 public:
  SchemaWatch(std::string schema, SchemaObserver& observer)
      : schema_(std::move(schema)), observer_(observer) {}

  // Call Reset() before a transaction, Note() with each of its stored events, and then Preview().
  void Reset();
  void Note(const Event& event);
  Status Preview(const StoredEvents& from, FilePos end);
  // In place of all three, for a break in the history.
  void PreviewGap() { observer_.OnPreviewed({}, false); }

  Status EnterFile(const Segment& file);

 private:
  bool IsWatched(const Event& table_map) const;
  // Returns whether the transaction holds watched rows and nothing else.
  Result<bool> ShowRows(UnpackedEvents events, bool is_mariadb);

  std::string schema_;
  SchemaObserver& observer_;
  LoggingSession session_;
  bool may_have_rows_ = false;
  PayloadReader payload_;
  RowsReader rows_;
};

}  // namespace binrelay
