// The S3 client against a real MinIO, with faults from a proxy.

#include <atomic>
#include <future>

#include "base/crypto.h"
#include "base/text.h"
#include "bucket/s3/upload.h"
#include "tests/e2e/recovery/s3_fixture.h"
#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;
using Clock = std::chrono::steady_clock;

std::string Between(const std::string& text, const std::string& before, const std::string& after) {
  if (!Contains(text, before)) throw std::runtime_error("no " + before + " in " + text);
  const std::size_t start = text.find(before) + before.size();
  return text.substr(start, text.find(after, start) - start);
}

class S3BucketTest : public MinioTest {
 protected:
  // Just too large for one request.
  static const std::string& TwoParts() {
    static const std::string bytes = RandomBytes(s3::PartSize(0) + 1000);
    return bytes;
  }

  std::string Read(const std::string& key) { return ValueOf(bucket().Get(key)).bytes; }
  std::vector<std::string> Names() { return ValueOf(bucket().List("")); }

  std::vector<std::string> Uploads(const std::string& folder = "") {
    std::vector<std::string> keys;
    EXPECT_TRUE(Succeeded(bucket().AbortUploads(folder, [&](const std::string& key) {
      keys.push_back(key);
      return false;
    })));
    std::ranges::sort(keys);
    return keys;
  }

  // Leaves an upload behind, as a killed relay does.
  void Abandon(const BucketLocation& location, const std::string& key) {
    const auto dying = MustOpenS3(location, Options());
    EXPECT_FALSE(dying
                     ->Put(key, TwoParts().size(),
                           [&](std::uint64_t, std::size_t) -> Result<std::string> {
                             dying->Cancel();
                             return Status::Io("killed");
                           })
                     .ok());
  }

  void DropHeader(const std::string& name) {
    proxy().Intercept({}, [this, name](HttpRequest request) {
      request.headers.erase(name);
      return ForwardChanged(std::move(request));
    });
  }

  void ExpectRanges() {
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 0, 3)), "012");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 4, 2)), "45");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 7, 3)), "789");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 7, 100)), "789");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 8, SIZE_MAX)), "89");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 10, 1)), "");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", UINT64_MAX, 5)), "");
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 3, 0)), "");
    EXPECT_EQ(bucket().GetRange("missing", 0, 1).status().code(), Status::Code::kNotFound);
  }
};

TEST_F(S3BucketTest, WritesReadsAndRemoves) {
  EXPECT_EQ(bucket().Get("a/b").status().code(), Status::Code::kNotFound);
  // Content that looks like an error of S3 is still content.
  for (const std::string& bytes : {RandomBytes(100'000), std::string(),
                                   std::string("<Error><Code>NoSuchKey</Code></Error>")}) {
    ASSERT_TRUE(Succeeded(PutBytes(bucket(), "a/b", bytes)));
    EXPECT_EQ(Read("a/b"), bytes);
    EXPECT_EQ(ValueOf(bucket().GetRange("a/b", 0, 200'000)), bytes);
  }
  EXPECT_TRUE(FileExists(minio().data_dir() + "/" + Prefix() + "/a/b"));
  EXPECT_TRUE(Succeeded(bucket().Remove("a/b")));
  EXPECT_TRUE(Succeeded(bucket().Remove("a/b")));
  EXPECT_EQ(bucket().Get("a/b").status().code(), Status::Code::kNotFound);
}

TEST_F(S3BucketTest, ReadsRangesAlsoFromAServerThatIgnoresThem) {
  ASSERT_TRUE(Succeeded(PutBytes(bucket(), "digits", "0123456789")));
  const std::string large = RandomBytes(2 << 20);
  ASSERT_TRUE(Succeeded(PutBytes(bucket(), "large", large)));
  ExpectRanges();
  DropHeader("range");
  ExpectRanges();
  EXPECT_TRUE(ValueOf(bucket().GetRange("large", 700'001, 600'000)) ==
              large.substr(700'001, 600'000));
}

TEST_F(S3BucketTest, NeverReturnsTheWrongOrPartOfTheBytes) {
  ASSERT_TRUE(Succeeded(PutBytes(bucket(), "digits", "0123456789")));
  const std::vector<HttpReply> spoiled = {
      HttpReply::With(206, "012", "ETag: x\r\nContent-Range: bytes 0-2/10\r\n"),
      HttpReply::With(206, "45", "ETag: x\r\nContent-Range: bytes 4-5/10\r\n"),
      HttpReply::With(200, "<html>Sign in to this network</html>"),
      {"HTTP/1.1 200 OK\r\nETag: x\r\n\r\n01234", true},
      {"HTTP/1.1 200 OK\r\nETag: x\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n01234\r\n", true},
      {"HTTP/1.1 200 OK\r\nETag: x\r\nContent-Le", true}};
  for (const HttpReply& reply : spoiled) {
    SCOPED_TRACE(reply.bytes);
    proxy().Intercept({.times = 2}, [&](const HttpRequest&) { return reply; });
    EXPECT_EQ(ValueOf(bucket().GetRange("digits", 4, 3)), "456");
    proxy().Intercept({.times = 2}, [&](const HttpRequest&) { return reply; });
    EXPECT_EQ(Read("digits"), "0123456789");
  }
  proxy().TruncateReply();
  EXPECT_TRUE(Failed(bucket().Get("digits").status(), kArchiveUnreachable, "digits"));
  EXPECT_TRUE(Failed(bucket().GetRange("digits", 2, 6).status(), kArchiveUnreachable, "digits"));
  EXPECT_TRUE(Failed(bucket().List("").status(), kArchiveUnreachable, "listing"));
}

TEST_F(S3BucketTest, ListsOddKeysOverManyPages) {
  BucketLocation location = Location();
  location.url += "/ré lay+1&x=%41//";
  const auto odd = MustOpenS3(location, Options());
  std::vector<std::string> names = {" lead",  "100%",      "%2F",       "a b",
                                    "a+b",    "a&b=c?d#e", "<tag>\"'",  "~._-*",
                                    "日本語", "ctl\x01\t", "sub dir+/", "z/"};
  for (const std::string& name : names) {
    const std::string key = "in/" + name + (name.ends_with('/') ? "deep/er" : "");
    ASSERT_TRUE(Succeeded(PutBytes(*odd, key, name)));
    EXPECT_EQ(ValueOf(odd->Get(key)).bytes, name);
  }
  ASSERT_TRUE(Succeeded(PutBytes(*odd, "inside", "")));
  proxy().Intercept({.containing = "list-type"}, [this](HttpRequest request) {
    request.target += "&max-keys=3";
    return ForwardChanged(std::move(request));
  });
  std::ranges::sort(names);
  EXPECT_THAT(ValueOf(odd->List("in/")), ElementsAreArray(names));
  EXPECT_GE(proxy().requests({.containing = "continuation-token"}), 3);
  EXPECT_THAT(ValueOf(odd->List("")), ElementsAre("in/", "inside"));
  EXPECT_THAT(ValueOf(odd->List("none/")), IsEmpty());
  EXPECT_THAT(Names(), ElementsAre("ré lay+1&x=%41/"));
}

TEST_F(S3BucketTest, RefusesAListingThatNeverEnds) {
  proxy().Intercept({}, [](const HttpRequest&) {
    return HttpReply::With(200,
                           "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>");
  });
  EXPECT_TRUE(Failed(bucket().List("").status(), kArchiveRefused, "more pages"));
}

TEST_F(S3BucketTest, UploadsInPartsThroughFaults) {
  proxy().Refuse(503, "SlowDown", {.containing = "partNumber=2", .times = 2});
  const Requests complete{.method = "POST", .containing = "uploadId", .times = 1};
  proxy().Intercept(complete, [](const HttpRequest&) {
    return HttpReply::With(
        200, "<?xml version=\"1.0\"?>\n  \n<Error><Code>InternalError</Code></Error>");
  });
  proxy().Intercept(complete, [](const HttpRequest&) { return HttpReply::With(200, "  \n"); });
  proxy().LoseReply(complete);
  ASSERT_TRUE(Succeeded(PutBytes(bucket(), "large", TwoParts())));
  EXPECT_EQ(proxy().requests(complete), 4);
  EXPECT_EQ(proxy().requests({.containing = "partNumber=1"}), 1);
  EXPECT_TRUE(Read("large") == TwoParts());
  EXPECT_THAT(Uploads(), IsEmpty());
}

TEST_F(S3BucketTest, AbortsAnUploadThatFails) {
  proxy().Refuse(200, "InvalidPart", {.method = "POST", .containing = "uploadId"});
  EXPECT_TRUE(Failed(PutBytes(bucket(), "large", TwoParts()), kArchiveRefused, "InvalidPart"));
  const Status unreadable = bucket().Put(
      "large", TwoParts().size(),
      [](std::uint64_t, std::size_t) { return Result<std::string>(Status::Corrupt("bad frame")); });
  EXPECT_EQ(unreadable.code(), Status::Code::kCorrupt);
  EXPECT_FALSE(bucket().Put("short", 5, [](std::uint64_t, std::size_t) { return "four"; }).ok());
  EXPECT_EQ(proxy().requests({.method = "DELETE", .containing = "uploadId"}), 2);
  EXPECT_THAT(Uploads(), IsEmpty());
  EXPECT_THAT(Names(), IsEmpty());
}

TEST_F(S3BucketTest, DoesNotTakeAnOlderObjectForAnUploadThatWasAborted) {
  ASSERT_TRUE(Succeeded(PutBytes(bucket(), "large", "older")));
  proxy().Refuse(404, "NoSuchUpload", {.method = "POST", .containing = "uploadId"});
  EXPECT_TRUE(Failed(PutBytes(bucket(), "large", TwoParts()), kArchiveUnreachable, "aborted"));
}

TEST_F(S3BucketTest, AbortsOnlyTheSelectedUploads) {
  for (const char* key : {"a/old one+", "a/kept", "b/old"}) Abandon(Location(), key);
  BucketLocation neighbour = Location();
  neighbour.url += "2";
  Abandon(neighbour, "a/old");
  EXPECT_THAT(Uploads(), ElementsAre("a/kept", "a/old one+", "b/old"));
  EXPECT_TRUE(Succeeded(
      bucket().AbortUploads("a/", [](const std::string& key) { return Contains(key, "old"); })));
  EXPECT_THAT(Uploads(), ElementsAre("a/kept", "b/old"));
  EXPECT_EQ(proxy().requests({.method = "DELETE"}), 1);
}

// MinIO has no pages for this, so these are written after S3's documentation.
TEST_F(S3BucketTest, FollowsPagesOfUploads) {
  proxy().Intercept({.method = "GET"}, [](const HttpRequest& request) {
    const bool is_second = Contains(request.target, "key-marker=" + Prefix() + "%2Fa&") &&
                           Contains(request.target, "upload-id-marker=1&");
    const std::string key = Prefix() + (is_second ? "/b" : "/a");
    return HttpReply::With(
        200, "<ListMultipartUploadsResult><NextKeyMarker>" + key +
                 "</NextKeyMarker><NextUploadIdMarker>1</NextUploadIdMarker><IsTruncated>" +
                 (is_second ? "false" : "true") + "</IsTruncated><Upload><Key>" + key +
                 "</Key><UploadId>1</UploadId></Upload></ListMultipartUploadsResult>");
  });
  EXPECT_THAT(Uploads(), ElementsAre("a", "b"));
}

TEST_F(S3BucketTest, ReplacesOnlyTheExpectedVersion) {
  const std::string first = ValueOf(bucket().Replace("manifest", "1", std::nullopt));
  EXPECT_EQ(ValueOf(bucket().Get("manifest")).version, first);
  // Equal bytes do not make another write ours.
  EXPECT_TRUE(Failed(bucket().Replace("manifest", "1", {}).status(), kArchiveConflict, "exists"));
  const std::string second = ValueOf(bucket().Replace("manifest", "2", first));
  for (const std::string& stale : {first, std::string()}) {
    EXPECT_TRUE(Failed(bucket().Replace("manifest", "3", stale).status(), kArchiveConflict, ""));
  }
  EXPECT_EQ(Read("manifest"), "2");
  const int probing = proxy().requests({.containing = ".probe-"});
  ASSERT_TRUE(Succeeded(bucket().Remove("manifest")));
  EXPECT_TRUE(Failed(bucket().Replace("manifest", "3", second).status(), kArchiveConflict, ""));
  EXPECT_THAT(Names(), IsEmpty());
  EXPECT_EQ(proxy().requests({.containing = ".probe-"}), probing);
}

// AWS answers this way, where MinIO writes the object.
TEST_F(S3BucketTest, TakesNoSuchKeyForAConflict) {
  proxy().Intercept({.method = "PUT"}, [this](const HttpRequest& request) {
    const bool is_missing = !FileExists(minio().data_dir() + "/.." + request.target);
    return is_missing && request.headers.contains("if-match") ? S3ErrorReply(404, "NoSuchKey")
                                                              : proxy().Forward(request);
  });
  EXPECT_TRUE(Failed(bucket().Replace("manifest", "1", "\"x\"").status(), kArchiveConflict, ""));
  EXPECT_EQ(proxy().requests({.method = "GET"}), 0);
  EXPECT_THAT(Names(), IsEmpty());
}

TEST_F(S3BucketTest, FindsOutThatAWriteLandedWhoseReplyWasLost) {
  ValueOf(bucket().Replace("probed", "", std::nullopt));
  std::optional<std::string> version;
  for (const char* bytes : {"created", "replaced"}) {
    proxy().Refuse(409, "ConditionalRequestConflict", {.method = "PUT", .times = 1});
    proxy().LoseReply({.method = "PUT", .times = 1});
    version = ValueOf(bucket().Replace("manifest", bytes, version));
    EXPECT_EQ(Read("manifest"), bytes);
    EXPECT_EQ(ValueOf(bucket().Get("manifest")).version, version);
  }
  EXPECT_EQ(proxy().requests({.method = "PUT", .containing = "manifest"}), 6);
}

TEST_F(S3BucketTest, LetsOneOfManyWritersWin) {
  std::vector<std::unique_ptr<Bucket>> writers(4);
  for (auto& writer : writers) writer = MustOpenS3(Location(), Options());
  std::optional<std::string> version;
  for (int round = 0; round < 5; ++round) {
    std::vector<std::future<Result<std::string>>> writes;
    writes.reserve(writers.size());
    for (const auto& writer : writers) {
      writes.push_back(std::async(std::launch::async, [&writer, round, version] {
        return writer->Replace("manifest", std::to_string(round), version);
      }));
    }
    int winners = 0;
    for (auto& write : writes) {
      const Result<std::string> written = write.get();
      if (written.ok()) version = *written;
      winners += written.ok() ? 1 : 0;
      EXPECT_TRUE(written.ok() || written.status().Is(kArchiveConflict));
    }
    EXPECT_EQ(winners, 1);
  }
}

TEST_F(S3BucketTest, RefusesAStoreWithoutConditionalWrites) {
  const auto replace = [&] { return bucket().Replace("manifest", "1", std::nullopt).status(); };
  DropHeader("if-match");
  EXPECT_TRUE(Failed(replace(), kArchiveRefused, "ignores If-Match"));
  proxy().Heal();
  DropHeader("if-none-match");
  EXPECT_TRUE(Failed(replace(), kArchiveRefused, "ignores If-None-Match"));
  proxy().Heal();
  proxy().Intercept({}, [this](const HttpRequest& request) {
    return request.headers.contains("if-match") ? S3ErrorReply(501, "NotImplemented")
                                                : proxy().Forward(request);
  });
  EXPECT_TRUE(Failed(replace(), kArchiveRefused, "does not implement"));
  EXPECT_THAT(Names(), IsEmpty());
  proxy().Heal();
  EXPECT_TRUE(Succeeded(replace()));
}

TEST_F(S3BucketTest, RetriesWhatMayPassAndNothingElse) {
  for (const auto& [status, code] : std::map<int, std::string>{{400, "RequestTimeout"},
                                                               {409, "OperationAborted"},
                                                               {429, "TooManyRequests"},
                                                               {500, "InternalError"},
                                                               {503, "SlowDown"}}) {
    proxy().Refuse(status, code, {.times = 2});
    proxy().Cut({.times = 2});
    EXPECT_TRUE(Succeeded(PutBytes(bucket(), "key", code)));
    EXPECT_EQ(Read("key"), code);
  }
  proxy().Refuse(503, "SlowDown", {.containing = "busy"});
  EXPECT_TRUE(Failed(bucket().Get("busy").status(), kArchiveUnreachable, "503 SlowDown"));
  EXPECT_EQ(proxy().requests({.containing = "busy"}), 5);
  proxy().Refuse(403, "AccessDenied", {.containing = "denied"});
  EXPECT_TRUE(Failed(bucket().Get("denied").status(), kArchiveRefused, "s3:ListBucket"));
  EXPECT_EQ(proxy().requests({.containing = "denied"}), 1);
}

TEST_F(S3BucketTest, NeverTakesARefusalForAMissingObject) {
  const auto expect_refused = [](Bucket& refusing, const std::string& part) {
    for (const Status& status :
         {refusing.Get("key").status(), refusing.GetRange("key", 0, 1).status(),
          refusing.List("").status(), refusing.Remove("key"), PutBytes(refusing, "key", "x"),
          refusing.Replace("key", "x", "\"1\"").status()}) {
      EXPECT_TRUE(Failed(status, kArchiveRefused, part));
      EXPECT_FALSE(Contains(status.message(), "wrong-secret"));
    }
  };
  expect_refused(*MustOpenS3({"s3://no-such-bucket", proxy().endpoint()}, Options()),
                 "NoSuchBucket");
  const Arguments wrong = Concat(minio().Environment(), {"AWS_SECRET_ACCESS_KEY=wrong-secret"});
  expect_refused(*MustOpenS3(Location(), S3OptionsWith(wrong)), "Check the credentials from AWS_");
  proxy().Intercept({.times = 6}, [](const HttpRequest&) {
    return S3ErrorReply(403, "AccessDenied", "<Message>one\ntwo wrong-secret</Message>");
  });
  expect_refused(*MustOpenS3(Location(), S3OptionsWith(wrong)), "need s3:");
  proxy().Intercept({}, [](const HttpRequest&) { return HttpReply::With(404, "<h1>Not Found"); });
  expect_refused(bucket(), "endpoint");
}

TEST_F(S3BucketTest, GivesUpOnASilentServerAndWaitsForASlowOne) {
  S3Options options = Options();
  options.stall_timeout = 900ms;
  const auto impatient = MustOpenS3(Location(), options);
  proxy().Intercept({.containing = "half"}, [](const HttpRequest&) {
    return HttpReply{"HTTP/1.1 200 OK\r\nETag: x\r\nContent-Length: 10\r\n\r\n01234"};
  });
  proxy().Stall({.containing = "silent"});
  proxy().Delay(1500ms, {.containing = "slow"});
  const Clock::time_point start = Clock::now();
  auto half = std::async(std::launch::async, [&] { return impatient->Get("half").status(); });
  auto slow = std::async(std::launch::async, [&] { return impatient->Remove("slow"); });
  EXPECT_TRUE(Failed(impatient->Get("silent").status(), kArchiveUnreachable, "was silent"));
  EXPECT_TRUE(Failed(half.get(), kArchiveUnreachable, "was silent"));
  EXPECT_TRUE(Succeeded(slow.get()));
  EXPECT_EQ(proxy().requests({.containing = "silent"}), 2);
  EXPECT_LT(Clock::now() - start, 10s);
}

TEST_F(S3BucketTest, CancelEndsCallsUnderWayAndLaterOnes) {
  S3Options options = Options();
  options.stall_timeout = options.first_backoff = 100s;
  const auto patient = MustOpenS3(Location(), options);
  proxy().Stall({.method = "GET"});
  proxy().Refuse(503, "SlowDown");
  auto stalled = std::async(std::launch::async, [&] { return patient->Get("key").status(); });
  auto pausing = std::async(std::launch::async, [&] { return patient->Remove("key"); });
  WaitUntil("both have come", [&] { return proxy().requests() == 2; });
  const Clock::time_point start = Clock::now();
  patient->Cancel();
  EXPECT_TRUE(Failed(stalled.get(), kArchiveUnreachable, "cancelled"));
  EXPECT_TRUE(Failed(pausing.get(), kArchiveUnreachable, "cancelled"));
  EXPECT_TRUE(Failed(patient->List("").status(), kArchiveUnreachable, "cancelled"));
  EXPECT_LT(Clock::now() - start, 5s);
  EXPECT_EQ(proxy().requests(), 2);
}

TEST_F(S3BucketTest, AdoptsTheServersTime) {
  std::atomic<Duration> skew{};
  S3Options options = Options();
  options.clock = [&] { return WallClockNow() + skew.load(); };
  const auto skewed = MustOpenS3(Location(), options);
  for (const Duration wrong_by : {3h, -48h, 0h}) {
    skew = wrong_by;
    const int before = proxy().requests();
    EXPECT_TRUE(Succeeded(PutBytes(*skewed, "key", "x")));
    EXPECT_TRUE(Succeeded(skewed->Get("key").status()));
    EXPECT_EQ(proxy().requests() - before, 3);
  }
}

// Without the proxy, the refusal comes while the body is still being sent.
TEST_F(S3BucketTest, LearnsFromTheRefusalOfALargeBody) {
  S3Options options = Options();
  options.clock = [] { return WallClockNow() - 1h; };
  const auto direct = MustOpenS3({Location().url, minio().endpoint()}, options);
  EXPECT_TRUE(Succeeded(PutBytes(*direct, "key", Bytes(TwoParts()).substr(0, s3::PartSize(0)))));
}

TEST_F(S3BucketTest, NeedsOnlyThePolicyOfTheManual) {
  const std::string page = ReadFile(SourcePath("docs/s3.md"));
  const std::string session = CheckedOutput(
      RunCommand({{"curl", "-q", "-sS", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:sts",
                   "--user", std::string(Minio::kAccessKey) + ":" + Minio::kSecretKey, "--data",
                   "Action=AssumeRole&Version=2011-06-15", "--data-urlencode",
                   "Policy=" + Between(page, "```json", "```"), minio().endpoint() + "/"}}));
  const S3Options options =
      S3OptionsWith({"AWS_ACCESS_KEY_ID=" + Between(session, "<AccessKeyId>", "<"),
                     "AWS_SECRET_ACCESS_KEY=" + Between(session, "<SecretAccessKey>", "<"),
                     "AWS_SESSION_TOKEN=" + Between(session, "<SessionToken>", "<")});
  const BucketLocation shop{Minio::Url("shop"), proxy().endpoint()};
  const auto limited = MustOpenS3(shop, options);
  EXPECT_EQ(limited->Get("manifest").status().code(), Status::Code::kNotFound);
  ValueOf(limited->Replace("manifest", "2", ValueOf(limited->Replace("manifest", "1", {}))));
  EXPECT_TRUE(Succeeded(PutBytes(*limited, "large", TwoParts())));
  EXPECT_TRUE(Succeeded(limited->Remove("large")));
  Abandon(shop, "left");
  EXPECT_TRUE(Succeeded(limited->AbortUploads("", [](const std::string&) { return true; })));
  EXPECT_EQ(proxy().requests({.method = "DELETE", .containing = "uploadId"}), 1);
  EXPECT_THAT(ValueOf(limited->List("")), ElementsAre("manifest"));
  EXPECT_TRUE(Failed(PutBytes(*MustOpenS3(Location(), options), "outside", "x"), kArchiveRefused,
                     "need s3:PutObject"));
}

TEST_F(S3BucketTest, FollowsARedirectToTheRightRegion) {
  proxy().Intercept({}, [this](const HttpRequest& request) {
    if (Contains(request.Header("authorization"), "/ap-south-1/")) return proxy().Forward(request);
    return S3ErrorReply(301, "PermanentRedirect", "", "x-amz-bucket-region: ap-south-1\r\n");
  });
  EXPECT_TRUE(Succeeded(PutBytes(bucket(), "key", "x")));
  EXPECT_EQ(Read("key"), "x");
  EXPECT_EQ(proxy().requests(), 3);
}

TEST_F(S3BucketTest, LearnsTheRegionOfAServerAndOutlivesItsRestart) {
  Minio regional({"MINIO_SITE_REGION=eu-west-3"});
  const auto direct = MustOpenS3({Minio::Url("")}, S3OptionsWith(regional.Environment()));
  ASSERT_TRUE(Succeeded(PutBytes(*direct, "key", "x")));
  regional.Stop();
  EXPECT_TRUE(Failed(direct->Get("key").status(), kArchiveUnreachable, "127.0.0.1"));
  regional.Start();
  EXPECT_THAT(ValueOf(direct->List("")), ElementsAre("key"));
}

TEST_F(S3BucketTest, PutsTheBucketInTheHostName) {
  BucketLocation location = Location();
  location.endpoint = "http://localhost:" + std::to_string(proxy().port());
  location.address_style = BucketLocation::AddressStyle::kVirtualHost;
  const auto hosted = MustOpenS3(location, Options());
  ASSERT_TRUE(Succeeded(PutBytes(*hosted, "key", "x")));
  EXPECT_THAT(ValueOf(hosted->List("")), ElementsAre("key"));
  EXPECT_EQ(proxy().requests({.containing = Minio::kBucket}), 0);
  EXPECT_EQ(Read("key"), "x");
}

TEST_F(S3BucketTest, ThreadsShareAFewConnections) {
  std::vector<std::jthread> threads;
  for (const std::string key : {"a", "b", "c", "d"}) {
    threads.emplace_back([this, key] {
      for (int i = 0; i < 10; ++i) {
        EXPECT_TRUE(Succeeded(PutBytes(bucket(), key, key + std::to_string(i))));
        EXPECT_EQ(Read(key), key + std::to_string(i));
      }
    });
  }
  threads.clear();
  EXPECT_LE(proxy().connections(), 4);
}

}  // namespace
}  // namespace binrelay::harness
