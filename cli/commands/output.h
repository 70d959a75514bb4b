#pragma once

#include <cstdio>
#include <string_view>

#include "base/status.h"
#include "base/text.h"

namespace binrelay {

// A failure to write is noticed once, when the program ends.
inline void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

// For long output, so that the work ends with its reader, as in `| head`.
inline Status PrintChecked(std::string_view text) {
  Print(text);
  return std::ferror(stdout) == 0 ? Status::Ok() : Status::Io("cannot write to standard output");
}

// These escape control characters, since the text may come from a peer.
inline void PrintLine(std::string_view text) { Print(Printable(text) + "\n"); }

inline void PrintError(std::string_view text) {
  std::fflush(stdout);
  std::fputs(("binrelay: " + Printable(text) + "\n").c_str(), stderr);
}

inline void PrintWarning(std::string_view text) { PrintError("warning: " + std::string(text)); }

}  // namespace binrelay
