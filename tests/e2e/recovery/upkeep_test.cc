// Keys, damage and mistakes, with an archive in a folder, where a test can see every byte.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/operate/observing.h"
#include "tests/e2e/recovery/archive_rig.h"
#include "tests/e2e/writes.h"
#include "tests/harness/fixture.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// It does not compress, so a plain frame holds it as it is.
constexpr std::string_view kSecretRow = "q7Zp0Lx9Vw3Kd8Rb";

class UpkeepTest : public SharedTest<Server> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    StartAfresh(world());
    start_ = world().Status();
    name_ = testing::UnitTest::GetInstance()->current_test_info()->name();
    table_ = CreateTable(world(), name_);
  }

  std::string bucket() const { return dir_ / "bucket"; }
  Arguments Alone() const { return {"--archive", "file://" + bucket()}; }
  Arguments Keys(const std::string& digits) const {
    return {"--key-file", WriteKeys(dir_, digits)};
  }
  RelayOptions Archiving(const Arguments& more) const {
    return {world().endpoint().Url(), Concat(ArchivingAtOnce("file://" + bucket()), more)};
  }
  Outcome Serve(const Relay& relay, const Arguments& flags) const {
    return relay.Run("serve", Concat({"--source", world().endpoint().Url(), "--listen",
                                      "127.0.0.1:0", "--http", "127.0.0.1:0"},
                                     flags));
  }

  // Closes two files, and leaves a row in the journal.
  void WriteSecrets(Relay& relay) const {
    for (int file = 0; file < 3; ++file) {
      if (file > 0) world().Rotate();
      InsertRows(world(), table_, 1, 50'000);
      world().Execute("CREATE TABLE IF NOT EXISTS " + table_ + "2 (t TEXT)");
      world().Execute("INSERT INTO " + table_ + "2 VALUES ('" + std::string(kSecretRow) + "')");
    }
    WaitUntilArchived(relay, world());
  }

  std::vector<std::string> FilesWithSecrets(const Relay& relay) const {
    auto files = ReadTree(relay.data_dir());
    files.merge(ReadTree(bucket()));
    std::vector<std::string> found;
    for (const auto& [path, bytes] : files) {
      if (bytes.find(kSecretRow) != std::string::npos || bytes.find(name_) != std::string::npos)
        found.push_back(path);
    }
    return found;
  }

  // The one object whose name starts so.
  std::string Object(const std::string& start) const {
    for (const auto& entry : fs::directory_iterator(bucket() + "/default/objects")) {
      if (entry.path().filename().string().starts_with(start)) return entry.path();
    }
    throw std::runtime_error("no object starts with " + start);
  }

  void ExpectHasAll(const Arguments& flags) const {
    EXPECT_TRUE(ExportsBinlogsOf(world(), start_.file, flags));
  }
  const BinlogStatus& start() const { return start_; }
  const std::string& table() const { return table_; }

 private:
  TempDir dir_;
  BinlogStatus start_;
  std::string name_;
  std::string table_;
};

TEST_F(UpkeepTest, NothingIsReadableWithoutTheKey) {
  Relay relay(Archiving(Keys("1")));
  WriteSecrets(relay);
  relay.Kill();
  EXPECT_THAT(FilesWithSecrets(relay), IsEmpty());
  EXPECT_THAT(CheckedOutput(relay.Run("tail", Keys("1"))), HasSubstr(kSecretRow));
  ExpectHasAll(Concat(Alone(), Keys("1")));

  const auto folder = ReadTree(relay.data_dir()), objects = ReadTree(bucket());
  const Arguments source = {"--source", world().endpoint().Url()};
  for (const auto& [keys, words] :
       {std::pair(Arguments(), "give --key-file"), std::pair(Keys("2"), "keys-2 lacks")}) {
    for (const Outcome& outcome :
         {Serve(relay, Concat(Alone(), keys)), relay.Run("verify", keys), relay.Run("tail", keys),
          relay.Run("repair", Concat(source, keys)),
          RunBinrelay(Concat(Concat({"verify"}, Alone()), keys))}) {
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr(words));
      EXPECT_EQ(std::ranges::count(outcome.out + outcome.err, '\n'), 1)
          << outcome.out << outcome.err;
    }
  }
  const Arguments check = Concat(Concat({"check"}, source), Alone());
  EXPECT_THAT(RunBinrelay(check).out,
              HasSubstr("fault: file://" + bucket() + "/default: the data is encrypted"));
  EXPECT_THAT(RunBinrelay(Concat(check, Keys("1"))).out, HasSubstr("bucket: nothing to change"));
  EXPECT_TRUE(ReadTree(relay.data_dir()) == folder && ReadTree(bucket()) == objects);
}

TEST_F(UpkeepTest, RekeyEncryptsWhatIsPlainAndLetsAnOldKeyGo) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  for (const char* digits : {"1", "12"}) {
    relay.Kill();
    relay.options() = Archiving(Keys(digits));
    relay.Start();
    WriteSecrets(relay);
  }
  relay.Stop();
  EXPECT_THAT(FilesWithSecrets(relay), Not(IsEmpty()));
  EXPECT_EQ(relay.Run("verify", Keys("2")).status, 2);

  EXPECT_THAT(CheckedOutput(relay.Run("rekey", Keys("12"))), HasSubstr("needs only the last key"));
  EXPECT_THAT(FilesWithSecrets(relay), IsEmpty());
  EXPECT_THAT(CheckedOutput(relay.Run("rekey", Keys("2"))), Not(HasSubstr("encrypted binlog")));
  EXPECT_EQ(RunBinrelay(Concat(Concat({"verify"}, Alone()), Keys("1"))).status, 2);
  relay.options() = Archiving(Keys("2"));
  relay.Start();
  WriteSecrets(relay);
  CheckedOutput(relay.Run("verify", Keys("2")));
  ExpectHasAll(Concat(Alone(), Keys("2")));
  ExpectHasAll(Concat({"--data-dir", relay.data_dir()}, Keys("2")));
}

TEST_F(UpkeepTest, FolderAndArchiveMendEachOther) {
  Relay relay(Archiving(Keys("1")));
  WriteSecrets(relay);
  WriteSecrets(relay);
  relay.Stop();
  DamageFile(relay.SegmentPath(1), 20'000);
  fs::remove(relay.SegmentPath(2));
  fs::remove(fs::path(relay.SegmentPath(2)).replace_extension("idx"));
  DamageFile(Object("0000000003.seg"), 20'000);
  fs::remove(Object("0000000004.idx"));
  DamageFile(Object("0000000005.seg"), 20'000);
  const Outcome damaged = relay.Run("verify", Keys("1"));
  EXPECT_EQ(damaged.status, 1);
  EXPECT_THAT(damaged.out, HasSubstr("data/default is damaged"));
  EXPECT_THAT(damaged.out, HasSubstr("bucket/default is damaged"));
  const TempDir out;
  CheckedOutput(relay.Run("export", Concat({"--out", out.path(), start().file}, Keys("1"))));

  EXPECT_THAT(CheckedOutput(relay.Run("repair", Concat(Alone(), Keys("1")))),
              HasSubstr("from the archive"));
  CheckedOutput(relay.Run("verify", Keys("1")));
  ExpectHasAll(Concat(Alone(), Keys("1")));
}

TEST_F(UpkeepTest, TheCatalogHasASpare) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  relay.Stop();
  const auto expect_mended = [&] {
    ExpectHasAll(Alone());
    EXPECT_EQ(relay.Run("verify").status, 1);
    CheckedOutput(relay.Run("repair", Alone()));
    CheckedOutput(relay.Run("verify"));
  };
  for (const char* name : {"page", "manifest"}) {
    DamageFile(Object(name), 30);
    expect_mended();
  }
  DamageFile(bucket() + "/default/manifest", 30);
  expect_mended();
  fs::remove(bucket() + "/default/manifest");
  expect_mended();

  fs::remove(bucket() + "/default/manifest");
  fs::remove(Object("manifest"));
  const auto objects = ReadTree(bucket());
  relay.Start();
  WaitForArchiveError(relay, "archive_incomplete");
  EXPECT_TRUE(ReadTree(bucket()) == objects);
}

TEST_F(UpkeepTest, AFileThatIsOnlyInTheArchiveIsFetchedAgain) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  DamageFile(Object("0000000001.seg"), 20'000);
  EXPECT_THAT(ErrorOf([&] { DumpTransactions(relay.endpoint(), DumpRequest::At(start())); }).what(),
              HasSubstr("damaged"));
  relay.Stop();
  fs::remove(fs::path(relay.SegmentPath(2)).replace_extension("archived"));

  CheckedOutput(relay.Run("repair", {"--source", world().endpoint().Url()}));
  EXPECT_FALSE(FileExists(relay.SegmentPath(1)));
  ExpectHasAll(Alone());
  ExpectHasAll({"--data-dir", relay.data_dir()});
}

TEST_F(UpkeepTest, AnImportInFrontIsArchivedToo) {
  WriteBinlogs(world(), table(), 2);
  const std::vector<std::string> older = world().Binlogs();
  Relay relay(Archiving(Concat(Concat(KeepingLittle(), Keys("1")), {"--start", "latest"})));
  relay.WaitUntilCaughtUp(world());
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  relay.Stop();

  CheckedOutput(
      relay.Run("import", Concat(Keys("1"), {world().PathOf(older[0]), world().PathOf(older[1])})));
  relay.Start();
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  EXPECT_THAT(FilesWithSecrets(relay), IsEmpty());
  ExpectHasAll(Concat(Alone(), Keys("1")));
  CheckedOutput(relay.Run("verify", Keys("1")));
}

TEST_F(UpkeepTest, RescuedBinlogsExtendTheArchiveOfALostFolder) {
  // The archive's first file is not the first that the relay has had.
  WriteBinlogs(world(), table(), 2);
  Relay relay({world().endpoint().Url(), KeepingLittle()});
  relay.WaitUntilCaughtUp(world());
  WaitUntilLocalFilesAre(relay, 1);
  relay.Stop();
  const std::string first = world().Status().file;
  relay.options() = Archiving(Keys("1"));
  relay.Start();
  WriteSecrets(relay);
  relay.Stop();
  fs::remove_all(relay.data_dir());

  const std::string last = world().Status().file;
  WriteBinlogs(world(), table(), 1);
  const TempDir dir;
  WriteFile(dir / "config", fmt::format("data_dir = '{}'\n[archive]\nurl = 'file://{}'\n",
                                        relay.data_dir(), bucket()));
  const Arguments import = Concat({"import", "--config", dir / "config"}, Keys("1"));
  CheckedOutput(
      RunBinrelay(Concat(import, {world().PathOf(last), world().PathOf(world().Status().file)})));
  const std::vector<std::string> all = world().Binlogs();
  EXPECT_THAT(RunBinrelay(Concat(import, {world().PathOf(all[1])})).err,
              HasSubstr("another relay wrote last"));
  relay.Start();
  WaitUntilArchived(relay, world());
  EXPECT_TRUE(ExportsBinlogsOf(world(), first, Concat(Alone(), Keys("1"))));
  EXPECT_THAT(FilesWithSecrets(relay), IsEmpty());
  CheckedOutput(relay.Run("verify", Keys("1")));
}

TEST_F(UpkeepTest, ADamagedOpenFileAndALostStubCostNothing) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  relay.Stop();
  fs::remove(Object("0000000003.seg"));
  fs::remove_all(relay.data_dir());
  fs::create_directories(bucket() + "/lost+found");
  fs::create_directories(bucket() + "/other/things");
  relay.Start();
  WaitUntilArchived(relay, world());
  EXPECT_THAT(relay.Log(), HasSubstr("the rest must come from the source"));
  relay.Stop();

  fs::remove(fs::path(relay.SegmentPath(1)).replace_extension("archived"));
  EXPECT_THAT(relay.Run("verify").out, HasSubstr("has lost track of " + start().file));
  CheckedOutput(relay.Run("repair", Alone()));
  ExpectHasAll({"--data-dir", relay.data_dir()});
  ExpectHasAll(Alone());
}

TEST_F(UpkeepTest, NothingIsPurgedForAnArchiveThatHasVanished) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  fs::rename(bucket() + "/default", bucket() + "/away");
  fs::create_directories(bucket() + "/default");
  WriteBinlogs(world(), table(), 2);
  relay.WaitUntilCaughtUp(world());
  WaitForArchiveError(relay, "archive_incomplete");
  EXPECT_EQ(SourceJson(relay)["store"]["local_files"], 3);

  fs::rename(bucket() + "/default", bucket() + "/.strays");
  fs::rename(bucket() + "/away", bucket() + "/default");
  WaitUntilArchived(relay, world());
  ExpectHasAll(Alone());
}

TEST_F(UpkeepTest, AStandbyOutlastsARotationAndADrillIsNotInTheWay) {
  Relay first(Archiving(Keys("1")));
  WriteSecrets(first);
  first.Stop();
  const Port no_source;
  Relay second({Endpoint{no_source.number()}.Url(), Archiving(Keys("12")).flags});
  WaitUntil("the drill has looked", [&] { return SourceJson(second)["archive"]["files"] == 3; });
  first.options() = Archiving(Keys("12"));
  first.Start();
  WriteSecrets(first);

  first.Stop();
  second.Stop();
  second.options() = Archiving(Keys("12"));
  second.Start();
  WriteSecrets(second);
  ExpectHasAll(Concat(Alone(), Keys("12")));
}

TEST_F(UpkeepTest, AnArchiveIsNotLeftByMistake) {
  Relay relay(Archiving(KeepingLittle()));
  WriteSecrets(relay);
  WaitUntilLocalFilesAre(relay, 1);
  relay.Stop();
  EXPECT_THAT(Serve(relay, {}).err, HasSubstr("which is not configured"));
  EXPECT_THAT(Serve(relay, {"--archive", "file://" + bucket() + "-typo"}).err,
              HasSubstr("the archive lacks " + start().file));

  fs::rename(bucket(), bucket() + "-moved");
  relay.Start();
  WaitForArchiveError(relay, "archive_incomplete");
  relay.Stop();
  relay.options().flags = ArchivingAtOnce("file://" + bucket() + "-moved");
  relay.Start();
  WaitUntilArchived(relay, world());
  ExpectHasAll({"--data-dir", relay.data_dir()});
  relay.Stop();

  fs::remove(relay.data_dir() + "/default/archive");
  relay.options().flags = {};
  relay.Start();
  EXPECT_EQ(SourceJson(relay)["oldest"]["file"], world().Status().file);
  CheckedOutput(relay.Run("verify"));
}

}  // namespace
}  // namespace binrelay::harness
