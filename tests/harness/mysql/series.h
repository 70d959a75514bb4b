// The server releases that tests run, and where scripts/setup puts their programs.
#pragma once

#include <array>
#include <iosfwd>
#include <string>

namespace binrelay::harness {

enum class Series { kMySql57, kMySql80, kMySql84, kMySql96, kMariaDb };

inline constexpr std::array kAllSeries = {Series::kMySql57, Series::kMySql80, Series::kMySql84,
                                          Series::kMySql96, Series::kMariaDb};

// Such as "mysql84": fit to be part of a test's name.
std::string NameOf(Series series);
std::ostream& operator<<(std::ostream& out, Series series);

bool IsInstalled(Series series);

// For tests that need no particular series: MySQL 8.4, or MariaDB for a user who lacks that.
Series DefaultSeries();

// Whether this run is CI's, in which nothing may be skipped.
bool InCi();

// Whether the series says "source" and "replica" rather than "master" and "slave".
bool HasNewWording(Series series);

std::string BaseDir(Series series);
std::string ServerProgram(Series series);
std::string ClientProgram(Series series);
std::string BinlogProgram(Series series);

}  // namespace binrelay::harness
