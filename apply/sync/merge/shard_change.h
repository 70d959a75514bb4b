#pragma once

#include <map>
#include <set>
#include <string>

#include "apply/schema/statement.h"

namespace binrelay {

// What one shard's ALTER TABLE, CREATE INDEX or DROP INDEX means for a table that it shares.
struct ShardChange {
  // The same for statements that differ only in spelling, and in how they are to be carried out.
  std::string identity;
  bool changes_columns = false;
  std::map<std::string, std::string> renamed;
  std::set<std::string> dropped;
  // Those dropped whose names are not used again, so that they can stay for the other shards.
  std::set<std::string> retired;
  // The statement less those, and less what is the shard's own affair. Empty if nothing is left.
  std::string shared_sql;
  // Not OK if it would touch the rows of other shards.
  Status objection;
};

// `statement` has the target's names.
ShardChange ReadShardChange(const Statement& statement);

// The words of any statement, in one spelling.
std::string IdentityOf(const Statement& statement);

// Whether it is a RENAME TABLE, or an ALTER TABLE that does nothing else.
bool OnlyRenames(const Statement& statement);

}  // namespace binrelay
