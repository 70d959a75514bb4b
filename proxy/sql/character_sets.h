#pragma once

// A session's character set variables. Drivers read them to decide whether to send SET NAMES, so
// they must be what a connection to the source will have.

#include <cstdint>
#include <string_view>

#include "proxy/sql/sql_session.h"

namespace binrelay {

// As a server does at login. An unknown collation leaves the source's defaults.
void UseLoginCollation(std::uint8_t id, const SourceProfile& profile, SqlSession& session);

// As SET NAMES does. Without a `collation`, the character set's default one is meant.
void UseCharacterSet(std::string_view name, std::string_view collation,
                     const SourceProfile& profile, SqlSession& session);

}  // namespace binrelay
