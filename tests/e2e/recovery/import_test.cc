// binrelay import takes real servers' binlog files into a store, or names why it cannot.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::size_t kFlagsByte = 21;  // Of the first event, where the in-use flag is.

std::string NameAt(int number) { return fmt::format("binlog.{:06}", number); }

// Copies of a server's files, as they are now.
class Copies {
 public:
  explicit Copies(Server& server) {
    for (const std::string& name : server.Binlogs()) {
      WriteFile(dir_ / name, ReadFile(server.PathOf(name)));
    }
  }

  std::string operator[](int number) const { return dir_ / NameAt(number); }
  Arguments Range(int first, int last) const {
    Arguments paths;
    for (int number = first; number <= last; ++number) paths.push_back((*this)[number]);
    return paths;
  }

 private:
  TempDir dir_;
};

// Every file of a folder, hidden ones too.
std::map<std::string, std::string> Snapshot(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry.path());
  }
  return files;
}

Outcome Import(const std::string& data_dir, const Arguments& arguments) {
  return RunBinrelay(Concat({"import", "--data-dir", data_dir}, arguments));
}

void ExpectRefused(const std::string& data_dir, const Arguments& files, const std::string& text) {
  const auto before = Snapshot(data_dir);
  const Outcome outcome = Import(data_dir, files);
  EXPECT_EQ(outcome.status, 1) << text;
  EXPECT_THAT(outcome.err, HasSubstr(text));
  auto after = Snapshot(data_dir);
  if (before.empty()) after.erase(data_dir + "/.lock");
  EXPECT_TRUE(after == before) << text;
}

void ExpectExports(const std::string& data_dir, const Arguments& originals,
                   const Arguments& flags = {}) {
  const TempDir out;
  CheckedOutput(
      RunBinrelay(Concat({"export", "--data-dir", data_dir, "--out", out.path()}, flags)));
  for (const std::string& path : originals) {
    std::string bytes = ReadFile(path);
    bytes[kFlagsByte] = 0;
    WriteFile(out / "original", bytes);
    EXPECT_TRUE(SameFile(out / "original", out / std::filesystem::path(path).filename()));
  }
}

void Empty(Relay& relay) {
  relay.Stop();
  std::filesystem::remove_all(relay.data_dir());
}

// Five files: ended by a rotation, a shutdown, a crash and a rotation, and an open one.
std::string WriteFiveFiles(Server& server) {
  std::string table = CreateTable(server, "t");
  InsertRows(server, table, 3, 500'000);
  server.Rotate();
  InsertRows(server, table, 2);
  server.Stop();
  server.Start();
  InsertRows(server, table, 2);
  server.Kill();
  server.Start();
  InsertRows(server, table, 2);
  server.Rotate();
  InsertRows(server, table, 2);
  return table;
}

class BinlogImportTest : public SeriesTest {};

TEST_P(BinlogImportTest, FilesAreServedAndFollowedOn) {
  Server primary(GetParam());
  const std::string table = WriteFiveFiles(primary);
  const Copies copies(primary);
  InsertRows(primary, table, 2);
  Relay relay(primary.endpoint());
  Empty(relay);

  // Into an empty store: shuffled, compressed, and with the last file copied in mid-write.
  const TempDir dir;
  CheckedOutput(RunCommand({{"zstd", copies[1], "-o", dir / (NameAt(1) + ".zst")}}));
  WriteFile(dir / NameAt(2), CheckedOutput(RunCommand({{"gzip", "-c", copies[2]}})));
  WriteFile(dir / (NameAt(3) + ".gz"), ReadFile(copies[3]));
  WriteFile(dir / NameAt(5),
            ReadFile(primary.PathOf(NameAt(5))).substr(0, FileSize(copies[5]) + 90));
  const Arguments given = {dir / NameAt(5),
                           copies[4],
                           dir / (NameAt(1) + ".zst"),
                           primary.PathOf("binlog.index"),
                           dir / (NameAt(3) + ".gz"),
                           dir / NameAt(2),
                           copies[1]};
  EXPECT_THAT(CheckedOutput(relay.Run("import", given)), HasSubstr("without its unfinished"));
  ExpectExports(relay.data_dir(), copies.Range(1, 5));
  const auto imported = Snapshot(relay.data_dir());
  EXPECT_THAT(CheckedOutput(relay.Run("import", given)), Not(HasSubstr("imported ")));
  EXPECT_TRUE(Snapshot(relay.data_dir()) == imported);
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  EXPECT_THAT(relay.HttpGet("/status"), testing::ContainsRegex("\"epoch\": ?1"));
  EXPECT_THAT(relay.Run("import", given).err, HasSubstr("is locked"));

  // In two batches, up to where the source's own files begin.
  primary.PurgeBefore(NameAt(5));
  Empty(relay);
  CheckedOutput(relay.Run("import", copies.Range(1, 3)));
  relay.Start();
  EXPECT_THAT(relay.WaitForState("stopped").error, HasSubstr("purged"));
  relay.Stop();
  CheckedOutput(relay.Run("import", {copies[4]}));
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  ExpectExports(relay.data_dir(), copies.Range(1, 4));

  // In front of what a relay has fetched.
  Empty(relay);
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  const std::string identity = Client(relay.endpoint()).Value("SELECT @@server_id");
  relay.Stop();
  ExpectRefused(relay.data_dir(), copies.Range(1, 3), NameAt(4) + " is missing");
  EXPECT_THAT(CheckedOutput(relay.Run("import", copies.Range(1, 5))),
              HasSubstr("already stored: " + copies[5]));
  InsertRows(primary, table, 2);
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  EXPECT_EQ(Client(relay.endpoint()).Value("SELECT @@server_id"), identity);
  ExpectExports(relay.data_dir(), Concat(copies.Range(1, 4), {primary.PathOf(NameAt(5))}));
  Replica replica(GetParam());
  replica.FollowByGtid(relay.endpoint());
  replica.WaitUntilCaughtUp(primary);
  EXPECT_TRUE(SameContents(primary, replica));
}

INSTANTIATE_TEST_SUITE_P(, BinlogImportTest,
                         testing::Values(Series::kMySql57, Series::kMySql84, Series::kMariaDb),
                         testing::PrintToStringParamName());

class BinlogImportEdgesTest : public testing::Test {
 protected:
  static constexpr Series kSeries = Series::kMySql57;  // It starts fastest.

  void SetUp() override { REQUIRE_SERIES(kSeries); }

  static void Rotate(Server& server, const std::string& table, int files, std::size_t rows = 2) {
    for (int i = 0; i < files; ++i) {
      InsertRows(server, table, rows);
      server.Rotate();
    }
  }

  // A file with these bytes, under the name of binlog `number`.
  std::string Forged(int number, std::string_view bytes) {
    WriteFile(forged_ / NameAt(number), bytes);
    return forged_ / NameAt(number);
  }

  std::string data_dir() const { return data_.path(); }

 private:
  TempDir data_;
  TempDir forged_;
};

TEST_F(BinlogImportEdgesTest, WhatDoesNotJoinIsNamedAndChangesNothing) {
  Server primary(kSeries);
  const std::string table = CreateTable(primary, "t");
  const BinlogStatus middle = InsertRows(primary, table, 1).back();
  Rotate(primary, table, 4);
  const Copies ours(primary);
  Replica other(kSeries);
  other.FollowByGtid(primary.endpoint());
  other.WaitUntilCaughtUp(primary);
  other.StopReplication();
  const std::string relay_log = other.PathOf(other.ReplicaStatus().at("Relay_Log_File"));
  Rotate(other, table, 2);
  primary.Execute("RESET MASTER");
  Rotate(primary, table, 4, 1);
  const Copies reset(primary);

  const auto refuses = [this](const Arguments& files, const std::string& text) {
    ExpectRefused(data_dir(), files, text);
  };
  const std::string first = ReadFile(ours[1]);
  std::string damaged = first;
  damaged[middle.position - 40] ^= 1;
  refuses({ours[1], ours[3]}, NameAt(2) + " is missing");
  refuses({ours[1], other.PathOf(NameAt(2))}, "of another history");
  refuses({ours[1], reset[2]}, "follows the transactions");
  refuses({ours[1], reset[1]}, "they differ at position");
  refuses({Forged(1, first.substr(0, middle.position + 30))},
          NameAt(1) + ": the file is truncated");
  refuses({Forged(1, first.substr(0, middle.position)), ours[2]}, "is cut short");
  refuses({Forged(1, damaged)}, "fails its CRC32");
  refuses({Forged(1, CheckedOutput(RunCommand({{"gzip", "-c", ours[1]}})).substr(0, 300))},
          "truncated");
  refuses({Forged(7, first)}, "renamed");
  refuses({Forged(1, "\375bin" + first.substr(4))}, "encrypted");
  refuses({Forged(1, "-- MySQL dump")}, "not a binlog");
  refuses({Forged(1, "")}, "the file is empty");
  refuses({relay_log}, "relay log");

  CheckedOutput(Import(data_dir(), ours.Range(3, 4)));
  refuses(reset.Range(1, 2), "the stored " + NameAt(3) + " does not follow");
  refuses({ours[1], ours[2], reset[3]}, "they differ at position");
  refuses({other.PathOf(NameAt(2))}, "of another history");
  refuses({reset[5]}, "does not follow the stored " + NameAt(4));
}

TEST_F(BinlogImportEdgesTest, WithoutGtidsTimesTellHistoriesApart) {
  Server primary(kSeries, {"--gtid-mode=OFF", "--binlog-checksum=NONE"});
  const std::string table = CreateTable(primary, "t");
  Rotate(primary, table, 2);
  const Copies earlier(primary);
  primary.Execute("SET timestamp = UNIX_TIMESTAMP() - 3600");
  primary.Execute("RESET MASTER");
  Rotate(primary, table, 2);
  const Copies later(primary);
  ExpectRefused(data_dir(), {earlier[1], later[2]}, "the later file was begun at");
  ExpectRefused(data_dir(), {later[1], earlier[2]}, "the later file was begun at");

  Relay relay(primary.endpoint());
  Empty(relay);
  CheckedOutput(relay.Run("import", later.Range(1, 3)));
  InsertRows(primary, table, 2);
  relay.Start();
  relay.WaitUntilCaughtUp(primary);
  EXPECT_THAT(relay.HttpGet("/status"), testing::ContainsRegex("\"epoch\": ?1"));

  // The server writes on and crashes, so no closing event shows where its file ends.
  relay.Stop();
  const Copies stale(primary);
  InsertRows(primary, table, 2);
  primary.Kill();
  primary.Start();
  const Copies whole(primary);
  ExpectRefused(data_dir(), {stale[3], whole[4]}, "the server's own copy");
  ExpectRefused(relay.data_dir(), {whole[4]}, "the server's own copy");
  ExpectRefused(relay.data_dir(), {stale[3], whole[4]}, "the server's own copy");
  CheckedOutput(Import(data_dir(), {whole[3]}));
  CheckedOutput(Import(data_dir(), whole.Range(3, 4)));

  primary.PurgeBefore(NameAt(4));
  relay.Start();
  EXPECT_THAT(relay.WaitForState("stopped").error, HasSubstr("purged"));
  relay.Stop();
  CheckedOutput(relay.Run("import", whole.Range(3, 4)));
  ExpectExports(relay.data_dir(), whole.Range(3, 4));
}

TEST_F(BinlogImportEdgesTest, TheUuidInGtidsIsOnlyAHint) {
  const auto inject = [](Server& server) {
    for (const char* sql : {"SET gtid_next = 'aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1'", "BEGIN",
                            "COMMIT", "SET gtid_next = 'AUTOMATIC'"}) {
      server.Execute(sql);
    }
  };
  Server primary(kSeries);
  inject(primary);
  const Copies copies(primary);
  Relay relay(primary.endpoint());
  const auto expect_epoch = [&](Server& source, const std::string& epoch) {
    Empty(relay);
    CheckedOutput(relay.Run("import", {copies[1]}));
    CreateTable(source, "t");
    relay.options().source = source.endpoint().Url();
    relay.Start();
    relay.WaitUntilCaughtUp(source);
    EXPECT_THAT(relay.HttpGet("/status"), testing::ContainsRegex("\"epoch\": ?" + epoch));
  };
  expect_epoch(primary, "1");

  Server namesake(kSeries, {fmt::format("--server-id={}", primary.port())});
  namesake.Rotate();
  inject(namesake);
  expect_epoch(namesake, "2");
}

TEST_F(BinlogImportEdgesTest, AnEncryptedStoreKeepsItsEpochs) {
  Server primary(kSeries);
  Replica standby(kSeries, {"--read-only"});
  standby.FollowByGtid(primary.endpoint());
  const std::string table = CreateTable(primary, "t");
  InsertRows(primary, table, 1, 60'000);
  Rotate(primary, table, 2);
  const TempDir keys;
  WriteFile(keys / "keys", std::string(64, 'a') + "\n");
  std::filesystem::permissions(keys / "keys", std::filesystem::perms::owner_read);
  const Arguments key = {"--key-file", keys / "keys"};
  Relay relay({.source = primary.endpoint().Url(),
               .flags = Concat(key, {"--start", "latest", "--failover",
                                     fmt::format("127.0.0.1:{}", standby.port())})});
  relay.WaitUntilCaughtUp(primary);
  standby.WaitUntilCaughtUp(primary);
  const Copies old(primary);
  primary.Kill();
  standby.StopReplication();
  standby.Execute("SET GLOBAL read_only = OFF");
  InsertRows(standby, table, 2);
  relay.WaitUntilCaughtUp(standby);
  relay.Stop();

  EXPECT_THAT(relay.Run("import", old.Range(1, 3)).err, HasSubstr("key"));
  CheckedOutput(relay.Run("import", Concat(key, old.Range(1, 3))));
  CheckedOutput(Import(data_dir(), old.Range(1, 3)));
  const auto shows_row = [row = ReadFile(old[1]).substr(30'000, 32)](const std::string& folder) {
    return std::ranges::any_of(Snapshot(folder), [&row](const auto& file) {
      return file.second.find(row) != std::string::npos;
    });
  };
  EXPECT_TRUE(shows_row(data_dir()));
  EXPECT_FALSE(shows_row(relay.data_dir()));
  ExpectExports(relay.data_dir(), old.Range(1, 3), Concat(key, {"--epoch", "1"}));
  InsertRows(standby, table, 2);
  relay.Start();
  relay.WaitUntilCaughtUp(standby);
  EXPECT_THAT(relay.HttpGet("/status"), testing::ContainsRegex("\"epoch\": ?2"));
  EXPECT_EQ(GtidsOf(DumpTransactions(relay.endpoint(), DumpRequest::After({}))),
            GtidsOf(DumpTransactions(standby.endpoint(), DumpRequest::After({}))));
}

TEST_F(BinlogImportEdgesTest, AStoreRemembersTheEpochsThatItHasPurged) {
  Server first(kSeries);
  Replica second(kSeries, {"--read-only"});
  second.FollowByGtid(first.endpoint());
  const std::string table = CreateTable(first, "t");
  Relay relay({.source = first.endpoint().Url(),
               .flags = {"--failover", fmt::format("127.0.0.1:{}", second.port())}});
  relay.WaitUntilCaughtUp(first);
  second.WaitUntilCaughtUp(first);
  first.Kill();
  second.StopReplication();
  second.Execute("SET GLOBAL read_only = OFF");
  const DumpRequest rest = DumpRequest::After(relay.WaitUntilCaughtUp(second).stored);
  Rotate(second, table, 3);
  relay.WaitUntilCaughtUp(second);
  relay.Stop();
  const Arguments flags = relay.options().flags;
  relay.options().flags = Concat(flags, {"--max-size", "1B", "--reconnect-grace", "1ms"});
  relay.Start();
  WaitUntil("old files are purged", [&] { return !FileExists(relay.SegmentPath(4)); });
  relay.Stop();

  const Copies copies(second);
  CheckedOutput(relay.Run("import", copies.Range(1, 3)));
  ExpectExports(relay.data_dir(), copies.Range(1, 4));
  relay.options().flags = flags;
  relay.Start();
  relay.WaitUntilCaughtUp(second);
  const SqlError refusal =
      ErrorOf([&] { DumpTransactions(relay.endpoint(), {.file = NameAt(1)}); });
  EXPECT_THAT(refusal.what(), HasSubstr("ambiguous"));
  EXPECT_EQ(GtidsOf(DumpTransactions(relay.endpoint(), rest)),
            GtidsOf(DumpTransactions(second.endpoint(), rest)));
}

class MariaDbImportTest : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_SERIES(Series::kMariaDb); }
};

// MariaDB keeps the whole events of the transaction that a crash cut off, and sends them.
TEST_F(MariaDbImportTest, ACrashedFileIsStoredAsTheServerSendsIt) {
  Server primary(Series::kMariaDb);
  const std::string table = CreateTable(primary, "t");
  const std::vector<BinlogStatus> places = InsertRows(primary, table, 2);
  primary.Kill();
  std::filesystem::resize_file(primary.PathOf(NameAt(1)), places.back().position - 10);
  primary.Start();
  InsertRows(primary, table, 2);
  primary.Rotate();
  Relay relay(primary.endpoint());
  relay.WaitUntilCaughtUp(primary);
  const TempDir fetched;
  CheckedOutput(relay.Run("export", {"--out", fetched.path()}));
  ASSERT_GT(FileSize(fetched / NameAt(1)), places[1].position);

  const TempDir data;
  const Copies copies(primary);
  CheckedOutput(Import(data.path(), copies.Range(1, 3)));
  ExpectExports(data.path(), {fetched / NameAt(1), fetched / NameAt(2)});
}

}  // namespace
}  // namespace binrelay::harness
