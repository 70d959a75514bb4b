#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protocol/wire/replies.h"
#include "proxy/sql/context.h"

namespace binrelay {

// What to do with one statement.
struct Answer {
  enum class Route {
    kRelay,         // Send `reply`.
    kRelayAtFirst,  // Send `reply`, unless the client is already passed through to the source.
    kSourceFirst,   // Forward it if that is possible, and otherwise send `reply`.
    kSource,        // Forward it, or say why that is not possible.
  };

  Route route = Route::kRelay;
  Result<ResultSet> reply = ResultSet();
  // For a result too large for memory: gives further rows, until it gives none. May block.
  std::function<Result<std::vector<Row>>()> more_rows;

  // The session after the statement, if it changes that.
  std::optional<SqlSession> session;
  // Whether a source connection that is opened later must be sent the statement too.
  bool is_setting = false;
  // What to forward in its place, in the source's own wording.
  std::optional<std::string> forward_as;
};

// May block.
Answer AnswerStatement(std::string_view sql, SqlContext context);

// Ends one of the account's own connections to the relay. With `only_if_busy`, spares an idle one.
Status KillConnection(Clients& clients, const std::string& user, std::uint64_t id,
                      bool only_if_busy);

}  // namespace binrelay
