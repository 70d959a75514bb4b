#pragma once

namespace binrelay {

// From now on, a crash or a failed assertion prints its thread's stack to stderr. The process then
// ends by the same signal, so a core dump is still written. A sanitized build keeps its own report.
void PrintTraceOnCrash();

}  // namespace binrelay
