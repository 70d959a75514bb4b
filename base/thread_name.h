#pragma once

#include <string_view>

namespace binrelay {

// Names the calling thread for top, debuggers and crash traces. Linux keeps the first 15 bytes.
void NameThisThread(std::string_view name);

}  // namespace binrelay
