#include "tests/harness/paths.h"

#include <cstdlib>
#include <stdexcept>

namespace binrelay::harness {

std::string SourcePath(const std::string& relative) { return BINRELAY_SOURCE_DIR "/" + relative; }

std::string CachePath(const std::string& relative) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return cache + ("/binrelay/" + relative);
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is set");
  return home + ("/.cache/binrelay/" + relative);
}

std::string RelayProgram() {
  const char* other = std::getenv("BINRELAY_TEST_PROGRAM");
  return other != nullptr ? other : BINRELAY_BINARY_DIR "/binrelay";
}

}  // namespace binrelay::harness
