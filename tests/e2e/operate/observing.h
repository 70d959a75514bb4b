// What an operator sees of a running relay, and does to it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tests/harness/relay.h"

namespace binrelay::harness {

// The whole reply, with its status line and headers.
std::string RawHttpReply(const Relay& relay, const std::string& method, const std::string& path);

// The first source's part of GET /status.
nlohmann::json SourceJson(const Relay& relay);

// The value of a sample such as binrelay_replicas{source="default"}, or NaN if there is none.
double Metric(const Relay& relay, const std::string& name, const std::string& more_labels = "");

// Sends SIGHUP, and returns the line with which the relay answers.
std::string Reload(Relay& relay);

// The file that the harness has written for a relay with TOML in its options.
inline std::string ConfigPath(const Relay& relay) { return relay.data_dir() + "/../binrelay.toml"; }
void ReplaceInConfig(const Relay& relay, const std::string& from, const std::string& to);

}  // namespace binrelay::harness
