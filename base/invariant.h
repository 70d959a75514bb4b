#pragma once

namespace binrelay {

[[noreturn]] void FailInvariant(const char* condition, const char* file, int line);

}  // namespace binrelay

// Aborts unless the condition holds, in release builds too: going on could damage stored data. It
// is for bugs, and never for anything that a peer, a disk or a user can cause.
#define BINRELAY_ASSERT(condition) \
  ((condition) ? void() : ::binrelay::FailInvariant(#condition, __FILE__, __LINE__))
