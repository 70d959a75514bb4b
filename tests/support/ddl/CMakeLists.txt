binrelay_library(binrelay_ddl_generator
  SOURCES ddl_generator.cc expander.cc grammar.cc random_rows.cc vocabulary.cc
  PUBLIC binrelay_schema binrelay_support)
