#pragma once

#include <string>

#include "proxy/source_profile.h"

namespace binrelay {

// MySQL 8 says source and replica where MySQL 5.7 and MariaDB say master and slave. Tools match
// column names and error texts, so the relay speaks as its source does.
enum class Wording { kOld, kNew };

Wording WordingOf(const SourceProfile& profile);

// `text` is in the new wording.
std::string Reword(std::string text, Wording wording);

}  // namespace binrelay
