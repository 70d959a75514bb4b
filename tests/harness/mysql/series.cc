#include "tests/harness/mysql/series.h"

#include <cstdlib>
#include <ostream>
#include <string_view>

#include "tests/harness/os/files.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

struct Release {
  const char* name;
  const char* cache_folder;
};

// In the order of Series.
constexpr std::array<Release, kAllSeries.size()> kReleases = {{{"mysql57", "mysql-5.7.20"},
                                                               {"mysql80", "mysql-8.0.33"},
                                                               {"mysql84", "mysql-8.4.2"},
                                                               {"mysql96", "mysql-9.6.0"},
                                                               {"mariadb", "mariadb"}}};

const Release& ReleaseOf(Series series) { return kReleases.at(static_cast<std::size_t>(series)); }

std::string Cached(Series series, const std::string& relative) {
  return CachePath(ReleaseOf(series).cache_folder + relative);
}

}  // namespace

std::string NameOf(Series series) { return ReleaseOf(series).name; }

std::ostream& operator<<(std::ostream& out, Series series) { return out << NameOf(series); }

bool IsInstalled(Series series) {
  return FileExists(Cached(series, "/.complete")) && FileExists(ServerProgram(series));
}

Series DefaultSeries() {
  return InCi() || IsInstalled(Series::kMySql84) ? Series::kMySql84 : Series::kMariaDb;
}

bool InCi() {
  const char* ci = std::getenv("CI");
  return ci != nullptr && std::string_view(ci) == "true";
}

bool HasNewWording(Series series) {
  return series != Series::kMySql57 && series != Series::kMariaDb;
}

std::string BaseDir(Series series) {
  return series == Series::kMariaDb ? "/usr" : Cached(series, "");
}

std::string ServerProgram(Series series) {
  return BaseDir(series) + (series == Series::kMariaDb ? "/sbin/mariadbd" : "/bin/mysqld");
}

std::string ClientProgram(Series series) {
  return BaseDir(series) + (series == Series::kMariaDb ? "/bin/mariadb" : "/bin/mysql");
}

std::string BinlogProgram(Series series) {
  return Cached(series, series == Series::kMariaDb ? "/bin/mariadb-binlog" : "/bin/mysqlbinlog");
}

}  // namespace binrelay::harness
