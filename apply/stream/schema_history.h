#pragma once

// Each table's definition through time, for the history in one store.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "apply/schema/catalogue.h"
#include "apply/schema/statement.h"
#include "apply/stream/schemas/server_schema.h"
#include "apply/stream/schemas/triggers.h"
#include "relaystore/read/reader.h"
#include "relaystore/view.h"

namespace binrelay {

// What is known of the table behind a Table_map.
struct TableDescription {
  // Both have the signs and character sets. `named` also has the columns' names and the members of
  // ENUMs and SETs; `typed` has those only if the source logged them. Neither is ever null.
  std::shared_ptr<const TableMap> typed;
  std::shared_ptr<const TableMap> named;
  // Null if it is unknown. Its columns are the map's first; any after them the server hides. A
  // text column has no collation if it has inherited that from a database of which nothing is
  // known.
  schema::TablePointer definition;
  // The columns of the primary key, or else of a unique key without NULLs. Empty if there is none,
  // or if the definition is unknown.
  std::vector<std::size_t> key;
  std::string why_unknown;  // Without a definition: a clause such as "its CREATE TABLE is ...".
  // The description also holds for the same Table_map from `from` to just before `until`.
  Place from;
  Place until;

  bool HoldsAt(Place place) const { return from <= place && place < until; }
};

// A statement that created, changed, renamed, emptied or dropped a table.
struct LoggedDdl {
  Place place;  // Of its transaction.
  Position position;
  StatementKind kind = StatementKind::kUnknown;
  std::string excerpt;
};

// A foreign key whose ON DELETE or ON UPDATE changes the rows of `child`.
struct Cascade {
  TableName child;
  schema::ForeignKey key;
};

// Thread-safe. A Place is that of a transaction, or any inside it, in the view last caught up with.
class SchemaHistory {
 public:
  // With what the relay has saved in the folder. If that is missing or damaged, it knows nothing.
  explicit SchemaHistory(const StoreFolder& folder);
  // One that knows nothing yet.
  SchemaHistory();
  ~SchemaHistory();

  // Reads the DDL in whatever part of `view` it has not seen. Call it before the first question,
  // and with each later view. It blocks, and writes nothing. What cannot be read makes the
  // definitions unknown; only an error that may pass, as of the network, is returned.
  Status CatchUp(const std::shared_ptr<StoreReader>& reader,
                 const std::shared_ptr<const StoreView>& view);

  // What a live server is to the history.
  enum class Server {
    kSource,  // Its definitions count once CatchUp() has come to its present binlog position.
    kTarget,  // It is taken to have the tables as they are at the end of the last view.
  };
  // Learns the definitions that it lacks from a server, without locks, and in memory only. Call it
  // after CatchUp(). An account that may see nothing is no error. `wants` limits the tables.
  Status Seed(const QueryFunction& query, Server server,
              const std::function<bool(const TableName&)>& wants = nullptr);

  // It copies the map, so keep the answer for as long as it holds. DescriptionCache does.
  TableDescription Describe(const std::shared_ptr<const TableMap>& logged, Place place) const;

  // Oldest first, from `from` to just before `until`. DROP DATABASE counts, and so do a statement
  // that is not understood and a break in the history, both of StatementKind::kUnknown.
  std::vector<LoggedDdl> DdlOn(const TableName& table, Place from, Place until) const;
  // These two tell as much as is known. Triggers are those at the end of the history.
  std::vector<Cascade> CascadesFrom(const TableName& parent, Place place) const;
  std::vector<Trigger> TriggersOn(const TableName& table) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One thread's answers from a history, cheap enough to ask for with every row.
class DescriptionCache {
 public:
  // `history` must outlive it.
  explicit DescriptionCache(const SchemaHistory& history) : history_(history) {}

  // Valid until the next call. Its maps stay the same objects for as long as nothing about the
  // table changes, so they can key a cache.
  const TableDescription& Describe(const std::shared_ptr<const TableMap>& logged, Place place);

 private:
  const SchemaHistory& history_;
  std::map<std::shared_ptr<const TableMap>, TableDescription> known_;
};

}  // namespace binrelay
