#pragma once

// The model as SQL, in UTF-8, with every name quoted and nothing left to a default. It is for a
// session with backslash escapes, PIPES_AS_CONCAT and explicit_defaults_for_timestamp.

#include <string>
#include <vector>

#include "apply/schema/table.h"
#include "protocol/binlog/gtid.h"

namespace binrelay::schema {

std::string CollationSql(const std::string& collation);
// What follows DEFAULT. The column must have one.
std::string DefaultSql(const Column& column);
std::string ColumnSql(const Column& column, Flavor flavor);
std::string IndexSql(const Index& index, Flavor flavor);
std::string ForeignKeySql(const ForeignKey& key);
std::string CheckSql(const Check& check);
std::string PartitionListSql(const std::vector<Partition>& partitions);
std::string PartitioningSql(const Partitioning& partitioning);
std::string NameListSql(const std::vector<std::string>& names);

// All of CREATE TABLE after the name. `more_options` come after the table's own.
std::string TableBodySql(const Table& table, Flavor flavor, const std::string& more_options = "");

}  // namespace binrelay::schema
