#include "apply/history/tail_checkpoint.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/text.h"

namespace binrelay {
namespace {

using CheckpointJson = nlohmann::ordered_json;

// The order of a MariaDB state says which server wrote last, and a position would lose the others.
std::string FullText(const GtidSet& gtids, Flavor flavor) {
  return flavor == Flavor::kMySql ? gtids.ToString() : gtids.ToMariaDbState();
}

// Throws if a member is missing, or of another type.
std::optional<TailCheckpoint> CheckpointFrom(const CheckpointJson& json) {
  const auto text = [&json](const char* name) { return json.at(name).get<std::string>(); };
  const Result<GtidSet> gtids = GtidSet::Parse(text("gtid_set"));
  const Result<GtidSet> had = GtidSet::Parse(text("had_gtid_set"));
  const std::optional<Uuid> uuid = Uuid::Parse(text("server_uuid"));
  const std::optional<std::uint64_t> digest = ParseUnsigned(text("file_digest"));
  const std::optional<std::uint64_t> token = ParseUnsigned(text("epoch_token"));
  if (!gtids.ok() || !had.ok() || !uuid || !digest || !token) return std::nullopt;
  const Flavor flavor = text("flavor") == "mariadb" ? Flavor::kMariaDb : Flavor::kMySql;
  const Bookmark mark{.position = {text("file"), FilePos{json.at("position").get<std::uint64_t>()}},
                      .gtids = *gtids,
                      .had = *had,
                      .server = {flavor, *uuid, json.at("server_id").get<std::uint32_t>()},
                      .file_digest = *digest,
                      .epoch_token = *token};
  return TailCheckpoint{mark, json.at("follows_anonymous").get<bool>()};
}

std::optional<TailCheckpoint> ParseCheckpoint(const std::string& text) {
  try {
    return CheckpointFrom(CheckpointJson::parse(text));
  } catch (const CheckpointJson::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Result<std::optional<TailCheckpoint>> TailCheckpoint::Load(FileSystem& fs,
                                                           const std::string& path) {
  const Result<std::string> text = ReadFile(fs, path);
  if (text.status().code() == Status::Code::kNotFound) return std::nullopt;
  TRY(text.status());
  if (text->empty()) return std::nullopt;
  if (std::optional<TailCheckpoint> checkpoint = ParseCheckpoint(*text)) return checkpoint;
  return Status::Invalid(path +
                         " is not a checkpoint of binrelay tail. Name another file, or remove it "
                         "and give --start");
}

// The two 64-bit numbers go as text, since many readers of JSON would round them.
Status TailCheckpoint::Save(FileSystem& fs, const std::string& path) const {
  const Flavor flavor = mark.server.flavor;
  const CheckpointJson json = {{"file", mark.position.file},
                               {"position", mark.position.offset.value},
                               {"gtid_set", FullText(mark.gtids, flavor)},
                               {"had_gtid_set", FullText(mark.had, flavor)},
                               {"follows_anonymous", follows_anonymous},
                               {"flavor", flavor == Flavor::kMariaDb ? "mariadb" : "mysql"},
                               {"server_uuid", mark.server.uuid.ToString()},
                               {"server_id", mark.server.server_id},
                               {"file_digest", std::to_string(mark.file_digest)},
                               {"epoch_token", std::to_string(mark.epoch_token)}};
  const std::string line = json.dump(-1, ' ', false, CheckpointJson::error_handler_t::replace);
  const Status saved =
      ReplaceFile(fs, (std::filesystem::path(".") / path).string(), line + "\n").status();
  return saved.In("cannot save the checkpoint");
}

StartPoint TailCheckpoint::StartOnServer() const {
  StartPoint start{.kind = StartPoint::Kind::kGtids, .gtids = mark.gtids};
  start.gtids.Add(mark.had);
  if (!follows_anonymous && !start.gtids.empty()) return start;
  return {StartPoint::Kind::kPosition, mark.position};
}

}  // namespace binrelay
