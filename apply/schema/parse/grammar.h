#pragma once

// The parts of the grammar, which the files of this folder share. Each adds to the reader's syntax.

#include "apply/schema/parse/reader.h"

namespace binrelay::schema {

// types.cc
void ReadDataType(Reader& in, ColumnClause& clause);
// Returns false if no character set or collation comes next.
bool AcceptCharset(Reader& in, CharsetClause& clause);

// columns.cc: all after the column's name.
void ReadColumn(Reader& in, ColumnClause clause);
Default ReadDefault(Reader& in);

// keys.cc
bool SeesKeyOrConstraint(const Reader& in);
void ReadKeyOrConstraint(Reader& in);
// The parts of a key and its options.
void ReadKeyBody(Reader& in, Index& index);
void SkipIndexType(Reader& in);
// All after REFERENCES, and all after CHECK.
void ReadReferences(Reader& in, KeyClause& clause);
Check ReadCheck(Reader& in);

// options.cc
bool AcceptTableOption(Reader& in);
// All after PARTITION BY.
Partitioning ReadPartitioning(Reader& in);
std::vector<Partition> ReadPartitionList(Reader& in);

// tables.cc: all after the table's name. An ALTER returns the other tables that it changes.
void ReadCreateTable(Reader& in);
std::vector<NamedObject> ReadAlterTable(Reader& in);

// views.cc: all after the view's name.
void ReadViewBody(Reader& in);

}  // namespace binrelay::schema
