#include "proxy/sql/variables.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/version.h"
#include "proxy/chain.h"

namespace binrelay {
namespace {

using Variables = std::map<std::string, std::string>;

// Their values include ON and OFF, but they are not switches.
constexpr std::array<std::string_view, 10> kEnumerations = {"gtid_mode",
                                                            "enforce_gtid_consistency",
                                                            "event_scheduler",
                                                            "delay_key_write",
                                                            "query_cache_type",
                                                            "session_track_gtids",
                                                            "ssl_fips_mode",
                                                            "session_track_transaction_info",
                                                            "use_secondary_engine",
                                                            "myisam_recover_options"};

// Without these a replica takes the relay for a source that lacks the plugin, and dumps as usual.
bool IsHidden(std::string_view name) { return name.starts_with("rpl_semi_sync_"); }

Variables OwnVariables(const SqlContext& context, Scope scope) {
  const StoreView& view = *context.view;
  const GtidSet stored = view.End().gtids;
  Variables own = {{"server_id", std::to_string(context.info.identity.server_id)},
                   {"port", std::to_string(context.info.listen.port)},
                   {std::string(kEpochVariable), std::to_string(view.live->epoch().token)},
                   {std::string(kRelayVersionVariable), std::string(Version())}};
  if (context.is_mysql()) {
    own["server_uuid"] = context.info.identity.uuid.ToString();
    own["gtid_executed"] = stored.ToString();
    own["gtid_owned"] = "";
    own["gtid_purged"] = view.Purged(view.NewestLineage()).ToString();
  } else {
    own["gtid_binlog_pos"] = own["gtid_current_pos"] = stored.ToString();
    own["gtid_binlog_state"] = stored.ToMariaDbState();
    own["gtid_slave_pos"] = "";
  }
  if (scope == Scope::kGlobal) return own;
  own["sql_log_bin"] = "ON";
  if (!context.is_mysql()) own["skip_replication"] = "OFF";
  for (const auto& [name, value] : context.session.system_variables) own[name] = value;
  return own;
}

}  // namespace

VariableName VariableName::Parse(std::string_view text) {
  const std::string_view prefix = text.substr(0, text.find('.') + 1);
  if (prefix != "global." && prefix != "session." && prefix != "local.") {
    return {Scope::kSession, std::string(text)};
  }
  return {prefix == "global." ? Scope::kGlobal : Scope::kSession,
          std::string(text.substr(prefix.size()))};
}

Variables ListVariables(const SqlContext& context, Scope scope) {
  Variables all = OwnVariables(context, scope);
  for (const auto& [name, value] : context.profile->variables) {
    if (!IsHidden(name)) all.emplace(name, value);
  }
  return all;
}

std::optional<std::string> FindVariable(const SqlContext& context, const VariableName& variable) {
  const Variables own = OwnVariables(context, variable.scope);
  if (const auto found = own.find(variable.name); found != own.end()) return found->second;
  const auto found = context.profile->variables.find(variable.name);
  if (found == context.profile->variables.end() || IsHidden(variable.name)) return std::nullopt;
  return found->second;
}

Value AsSelected(std::string_view name, std::string shown) {
  if (name == "character_set_results" && shown.empty()) return {};  // Drivers set it to NULL.
  const bool is_enumeration = std::ranges::find(kEnumerations, name) != kEnumerations.end();
  if ((shown == "ON" || shown == "OFF") && !is_enumeration) return Value::Boolean(shown == "ON");
  Value value{std::move(shown)};
  value.is_integer = value.ToInteger().has_value();
  return value;
}

bool IsRelayVariable(std::string_view name) {
  return name == "server_id" || name == "server_uuid" || name == "port" || name == "gtid_purged" ||
         name == kRelayVersionVariable || name == kEpochVariable || IsHidden(name);
}

}  // namespace binrelay
