#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/checksum.h"
#include "relaystore/format/record.h"
#include "relaystore/storage.h"
#include "relaystore/verify.h"
#include "tests/unit/store/rig.h"

namespace binrelay::test {
namespace {

using Code = Status::Code;

// A key of 64 times each digit.
StorageOptions KeysOf(std::string_view digits) {
  std::string text;
  for (const char digit : digits) text.append(64, digit).push_back('\n');
  return {.keys = Must(MasterKeys::Parse(text, "keys"))};
}

class EncryptedRig : public StoreRig {
 public:
  using StoreRig::StoreRig;

  // Leaves transactions in the journal too.
  void Write(const StorageOptions& storage) {
    folder = Must(PrepareStoreFolder(bare, storage));
    Grow(20);
    source.Rotate();
    source.Add(Shape::kRows);
    Must(Open());
    FeedAll();
    Sync();
    Kill();
  }

  const StoreFolder bare = folder;
};

TEST(KeyFileTest, IsReadAsPeopleSaveIt) {
  const std::string first(64, 'a'), second(64, 'b');
  const Cipher clean = Must(MasterKeys::Parse(first + "\n" + second + "\n", "keys")).cipher;
  for (const std::string& text :
       {first + "\r\n" + second, "# 2024\n\n " + first + " \n" + ToUpper(second) + "  # new\n\n"}) {
    const Cipher cipher = Must(MasterKeys::Parse(text, "keys")).cipher;
    EXPECT_TRUE(cipher.current() == clean.current());
    EXPECT_EQ(Must(cipher.Decrypt(clean.Encrypt("rows", "here"), "here")), "rows");
  }
}

TEST(KeyFileTest, AMistakeNamesItsLineAndNoDigit) {
  const Result<MasterKeys> keys =
      MasterKeys::Parse(fmt::format("{:a<64}\n{:7<63}", "", ""), "keys");
  EXPECT_TRUE(Fails(keys, Code::kInvalid, "line 2 of keys is not 64 hex digits"));
  EXPECT_FALSE(Contains(keys.status().message(), "777"));
  EXPECT_TRUE(Fails(MasterKeys::Parse("\n# none\n", "keys"), Code::kInvalid, "keys has no key"));
}

TEST(CipherTest, AnyChangeOrOtherPlaceIsRefused) {
  const Cipher cipher = KeysOf("1").keys->cipher;
  const std::string message = cipher.Encrypt("some rows", "here");
  EXPECT_NE(message.substr(8), cipher.Encrypt("some rows", "here").substr(8));
  EXPECT_TRUE(Fails(cipher.Decrypt(message, "there"), Code::kCorrupt));
  for (std::size_t i = 0; i < message.size(); ++i) {
    std::string changed = message;
    changed[i] ^= 1;
    EXPECT_FALSE(cipher.Decrypt(changed, "here").ok()) << i;
    EXPECT_FALSE(cipher.Decrypt(message.substr(0, i), "here").ok()) << i;
  }
}

TEST(EncryptedStoreTest, TurnsOnForAPlainStoreAndRotates) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    EncryptedRig rig(seed);
    for (const StorageOptions& storage : {StorageOptions(), KeysOf("1"), KeysOf("12")}) {
      rig.Write(storage);
      rig.ExpectComplete();
    }
    EXPECT_TRUE(OpenStoreFolder(rig.bare, KeysOf("2")).status().Is(kMissingKey));

    Keyring keyring = Must(Keyring::Load(rig.bare));
    Must(keyring.Rewrap(*KeysOf("12").keys));
    Must(keyring.Save(rig.bare));
    EXPECT_TRUE(OpenStoreFolder(rig.bare, KeysOf("1")).status().Is(kMissingKey));
    rig.folder = Must(OpenStoreFolder(rig.bare, KeysOf("2")));
    rig.ExpectComplete();
  }
}

TEST(EncryptedStoreTest, AMissingKeyChangesNothing) {
  EncryptedRig rig(1);
  rig.Write(KeysOf("1"));
  const auto files = rig.disk.Snapshot();
  EXPECT_TRUE(Fails(StartStoreFolder(rig.bare, {}, Log()), Code::kInvalid,
                    "the data is encrypted; give --key-file"));
  EXPECT_TRUE(Fails(StartStoreFolder(rig.bare, KeysOf("2"), Log()), Code::kInvalid,
                    "a key that keys lacks"));
  rig.folder = rig.bare;
  EXPECT_TRUE(rig.Open().Is(kMissingKey));
  EXPECT_TRUE(VerifyStore(rig.bare).status().Is(kMissingKey));
  EXPECT_TRUE(files == rig.disk.Snapshot());
}

TEST(EncryptedStoreTest, OneCopyOfTheKeyringIsEnough) {
  EncryptedRig rig(1);
  rig.Write(KeysOf("1"));
  rig.disk.Put(rig.bare.PathOf("keyring"), "damaged");
  EXPECT_EQ(Must(VerifyStore(Must(OpenStoreFolder(rig.bare, KeysOf("1"))))).faults.size(), 1U);
  rig.Write(KeysOf("1"));
  rig.ExpectComplete();

  rig.disk.Erase(rig.bare.PathOf("keyring"));
  rig.disk.Erase(rig.bare.PathOf("keyring.copy"));
  EXPECT_TRUE(
      Fails(PrepareStoreFolder(rig.bare, KeysOf("1")), Code::kInvalid, "its keyring is gone"));
}

// The checksum is made right again, so only the cipher can tell.
TEST(EncryptedStoreTest, AForgedRecordIsDamage) {
  EncryptedRig rig(2);
  rig.Write(KeysOf("1"));
  for (const std::string& path :
       {rig.bare.IndexPath({1}), rig.bare.SegmentPath({1}), rig.bare.JournalPath()}) {
    const std::string sound = rig.disk.Snapshot().at(path);
    std::string forged = sound;
    const std::size_t second = kRecordHeaderBytes + Load<std::uint32_t>(&sound[12]);
    const std::size_t size = kRecordHeaderBytes + Load<std::uint32_t>(&sound.at(second + 12));
    forged[second + size - 20] ^= 1;
    Overwrite(&forged[second], Xxh3(Bytes(forged).substr(second + 8, size - 8)));
    rig.disk.Put(path, forged);
    const Verification report = Must(VerifyStore(rig.folder));
    ASSERT_FALSE(report.faults.empty()) << path;
    EXPECT_TRUE(Fails(report.faults[0], Code::kCorrupt, "changed after it was encrypted"));
    rig.disk.Put(path, sound);
  }
}

}  // namespace
}  // namespace binrelay::test
