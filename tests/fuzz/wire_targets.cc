// Targets for what a peer sends: each parser alone, and then a whole server and a whole follower.

#include <array>
#include <deque>
#include <tuple>

#include "base/text.h"
#include "protocol/login/client_login.h"
#include "protocol/login/server_login.h"
#include "protocol/wire/reply_tracker.h"
#include "proxy/chain.h"
#include "proxy/relay.h"
#include "proxy/server/server.h"
#include "proxy/sql/answer.h"
#include "proxy/sql/guard.h"
#include "proxy/upstream/first_file.h"
#include "relaystore/recovery.h"
#include "tests/fuzz/targets.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/sim_scheduler.h"

namespace binrelay::test {
namespace {

constexpr std::string_view kNonce = "01234567890123456789";
constexpr std::string_view kPassword = "secret";
constexpr std::uint32_t kAllCapabilities = ~0U;

constexpr std::array kStatements = {
    "SELECT UNIX_TIMESTAMP(), VERSION() AS v, @@GLOBAL.SERVER_ID, @a, 'x' `y` FROM DUAL LIMIT 1",
    "select DATABASE(), USER(), CONNECTION_ID(), uuid(), -1, NULL, TRUE, @@session.sql_mode",
    "SELECT GTID_SUBTRACT(@@global.gtid_executed, ''), GTID_SUBSET('', @@gtid_purged)",
    "SELECT binlog_gtid_pos('binlog.000001', 256), CONCAT('a', \"b\\n\"), (1 = 2)",
    "SET @master_binlog_checksum= @@global.binlog_checksum, @master_heartbeat_period := 1000",
    "SET NAMES 'utf8mb4' COLLATE utf8mb4_bin",
    "SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES', autocommit = 0, @@wait_timeout = DEFAULT",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "SHOW GLOBAL VARIABLES LIKE 'gtid\\_%'",
    "SHOW VARIABLES WHERE Variable_name IN ('server_id', 'log_bin') OR Value = 'ON'",
    "SHOW SESSION STATUS LIKE 'Ssl_version'",
    "SHOW BINARY LOG STATUS",
    "SHOW MASTER LOGS; ",
    "SHOW BINLOG EVENTS IN 'binlog.000002' FROM 4 LIMIT 1, 5",
    "SHOW REPLICAS",
    "SHOW SLAVE STATUS",
    "SHOW FULL PROCESSLIST",
    "SHOW BINRELAY FILES",
    "KILL QUERY 7",
    "USE `shop`",
    "/*!80000 RESET */ /*M!100000 MASTER */ -- note\n# note",
    "SET STATEMENT max_statement_time = 1 FOR FLUSH BINARY LOGS",
    "PREPARE s FROM 'STOP REPLICA'; SET GLOBAL read_only = ON"};

std::string AsPackets(const std::vector<Bytes>& payloads) {
  std::string stream;
  std::uint8_t sequence = 0;
  for (const Bytes payload : payloads) AppendPackets(payload, sequence, stream);
  return stream;
}

std::string AsPackets(const Inputs& payloads) {
  return AsPackets(std::vector<Bytes>(payloads.begin(), payloads.end()));
}

void Append(Inputs& to, const Inputs& more) { to.insert(to.end(), more.begin(), more.end()); }

// The payloads that a reader finds, and an empty last one for an error.
Inputs ReadPackets(const std::vector<Bytes>& parts) {
  PacketReader reader(1000);
  Inputs payloads;
  for (Bytes part : parts) {
    while (!part.empty()) {
      const Result<std::optional<Bytes>> payload = reader.Next(part);
      if (!payload.ok() || *payload) payloads.emplace_back(payload.ok() ? **payload : "");
      if (!payload.ok()) return payloads;
    }
  }
  return payloads;
}

// How the stream is split makes no difference.
void FuzzPackets(Bytes input) {
  const std::vector<Bytes> parts = Pieces(input);
  std::string whole;
  for (const Bytes part : parts) whole += part;
  Require(ReadPackets(parts) == ReadPackets({whole}));
}

Inputs PacketSeeds() {
  const std::string stream = AsPackets(Inputs{OkPacket(), "", kStatements[0]});
  return {stream, Glue({stream.substr(0, 2), stream.substr(2, 20), stream.substr(22)})};
}

void FuzzCompression(Bytes input) {
  const Compression algorithm =
      TakeChoice(input) % 2 == 0 ? Compression::kZlib : Compression::kZstd;
  WireCompressor compressor(algorithm, 1);
  for (Bytes part : Pieces(input)) {
    while (!part.empty()) {
      std::string plain;
      if (!compressor.DecompressOne(part, plain).ok()) return;
      Require(plain.size() <= kMaxPacketBytes);
    }
  }
}

Inputs CompressionSeeds() {
  Inputs seeds = {std::string(1, '\0'), "\1"};
  for (const std::size_t size : {10U, 400U}) {
    WireCompressor(Compression::kZlib, 1).Compress(Random(1).Text(size), seeds[0]);
    WireCompressor(Compression::kZstd, 1).Compress(Random(1).Text(size), seeds[1]);
  }
  return seeds;
}

const RsaKey& Key() {
  static const RsaKey key = *RsaKey::Generate();
  return key;
}

std::string GreetingOf(std::string_view version, std::string_view plugin) {
  return EncodeGreeting({.version = std::string(version),
                         .nonce = std::string(kNonce),
                         .capabilities = capability::kBasic,
                         .plugin = std::string(plugin)});
}

void FuzzClientLogin(Bytes input) {
  const bool encrypted = TakeChoice(input) % 2 != 0;
  const std::vector<Bytes> packets = Pieces(input);
  const Result<Greeting> greeting = ParseGreeting(packets[0]);
  if (!greeting.ok()) return;
  ClientLogin login(*greeting, std::string(kPassword), encrypted);
  LoginRequest request;
  login.Sign(request);
  for (std::size_t i = 1; i < packets.size() && !login.accepted(); ++i) {
    if (!login.OnPacket(packets[i]).ok()) return;
  }
}

Inputs ClientLoginSeeds() {
  const std::string greeting = '\0' + GreetingOf("8.4.2", kCachingSha2Password);
  std::string change(1, kAuthSwitch);
  ByteWriter(change).CString(kNativePassword).CString(kNonce);
  const Status denied = Status::Server(1045, "Access denied");
  return {Glue({greeting, {kAuthMoreData, kSha2FastAuthPassed}, OkPacket()}),
          Glue({greeting, {kAuthMoreData, kSha2NeedsPassword}, kAuthMoreData + Key().PublicPem()}),
          Glue({greeting, change, ErrPacket(denied)}), '\0' + EarlyErrPacket(denied)};
}

// No input may open an account without the proof of its password.
void FuzzServerLogin(Bytes input) {
  const std::uint8_t choice = TakeChoice(input);
  const std::vector<Bytes> packets = Pieces(input);
  const Result<LoginRequest> request = ParseLoginRequest(packets[0], kAllCapabilities);
  if (IsTlsRequest(packets[0]) || !request.ok()) return;
  const std::string salted = "$A$005$" + std::string(kNonce) + std::string(43, 'a');
  const std::array verifiers = {Verifier::FromPassword(kPassword), *Verifier::FromHash(salted),
                                *Verifier::FromHash("*" + std::string(40, 'A'))};
  ServerLogin login(verifiers[choice % 3], std::string(kNonce), choice >= 128, Key());
  ServerLogin::Step step = login.Start(*request);
  for (std::size_t i = 1; i < packets.size() && step.verdict == ServerLogin::Verdict::kPending;
       ++i) {
    step = login.OnPacket(packets[i]);
  }
  if (step.verdict != ServerLogin::Verdict::kAccepted) return;
  Require(Contains(input, PasswordProof(kNativePassword, kPassword, kNonce)) ||
          Contains(input, PasswordProof(kCachingSha2Password, kPassword, kNonce)));
}

Inputs ServerLoginSeeds() {
  Inputs seeds;
  for (const std::string_view plugin : {kNativePassword, kCachingSha2Password}) {
    const LoginRequest request{
        .capabilities = capability::kBasic | capability::kWithDatabase | capability::kZstd,
        .user = "repl",
        .proof = PasswordProof(plugin, kPassword, kNonce),
        .database = "shop",
        .plugin = std::string(plugin)};
    const std::string masked = MaskWithNonce(std::string(kPassword) + '\0', kNonce);
    for (const char choice : {'\0', '\1', '\2', '\x82'}) {
      seeds.push_back(
          choice +
          Glue({EncodeLoginRequest(request), {kSha2WantsPublicKey}, *Key().Encrypt(masked)}));
    }
  }
  return seeds;
}

// A reply to any command, read as a result set and then as a relay's list of files.
void FuzzReplies(Bytes input) {
  ReplyTracker tracker(static_cast<Command>(TakeChoice(input)));
  ResultSet result;
  for (const Bytes payload : Pieces(input)) {
    if (tracker.done()) break;
    const Result<ReplyTracker::Part> part = tracker.OnPacket(payload);
    if (!part.ok()) return;
    if (*part == ReplyTracker::Part::kError) Require(!ParseErrPacket(payload).ok());
    if (*part == ReplyTracker::Part::kColumn && result.rows.empty()) {
      if (const auto column = ParseColumn(payload); column.ok()) result.columns.push_back(*column);
    } else if (*part == ReplyTracker::Part::kRow) {
      const Result<Row> row = ParseRow(payload, result.columns.size());
      if (row.ok()) result.rows.push_back(*row);
    }
  }
  const Result<std::vector<ChainFile>> files = ParseChainFiles(result);
  if (files.ok()) std::ignore = FindFirstFile(*files, {StartPoint::Kind::kGtids});
}

// A mirror of a sample store, whose source is away.
struct SampleMirror {
  explicit SampleMirror(unsigned variant) {
    const StoreFolder folder(fs, "data");
    StoreSample(SampleBinlogs(variant), folder);
    const std::string version = variant < 2 ? "8.4.2" : "10.11.19-MariaDB";
    const SourceProfile profile{
        version, {{"version", version}, {"gtid_mode", "ON"}, {"binlog_checksum", "CRC32"}}};
    mirror.reader = std::make_shared<StoreReader>(folder, std::size_t{1} << 20);
    mirror.view.Set(std::make_shared<const StoreView>(RecoverStore(folder)->view));
    mirror.profile.Set(std::make_shared<const SourceProfile>(profile));
    mirror.link.Set(std::make_shared<const Link>());
  }

  static RelayParts Get(unsigned variant) {
    static std::deque<SampleMirror> samples;
    while (samples.size() < kSampleVariants)
      samples.emplace_back(static_cast<unsigned>(samples.size()));
    SampleMirror& sample = samples[variant % kSampleVariants];
    return {sample.info, sample.mirror, sample.clients, sample.meters};
  }

  MemoryFileSystem fs{1};
  RelayInfo info;
  Mirror mirror;
  Clients clients;
  Meters meters;
};

Inputs ReplySeeds() {
  const auto reply = [](Command command, const Inputs& payloads) {
    return static_cast<char>(command) + Glue(payloads);
  };
  const std::vector<std::string> one = EncodeResultSet({{{"a"}}, {{std::nullopt}}}, 0);
  std::string prepared;
  ByteWriter(prepared).U8(0).U32(1).U16(1).U16(1).Zeros(3);
  Inputs seeds = {reply(Command::kQuery, {OkPacket(server_status::kMoreResults), OkPacket()}),
                  reply(Command::kPing, {ErrPacket(Status::Io("no"))}),
                  reply(Command::kExecute, one),
                  reply(Command::kPrepare, {prepared, one[1], EofPacket(), one[1], EofPacket()})};
  for (const unsigned variant : {1U, 2U}) {
    const ResultSet listing = ListChainFiles(*SampleMirror::Get(variant).mirror.view.Get());
    seeds.push_back(reply(Command::kQuery, EncodeResultSet(listing, 0)));
  }
  return seeds;
}

void FuzzRequests(Bytes input) {
  if (const auto replica = ParseRegistration(input); replica.ok()) {
    Require(ParseRegistration(EncodeRegistration(*replica))->server_id == replica->server_id);
  }
  std::ignore = ParseDumpPacket(input, true);
  const Result<DumpRequest> request = ParseDumpRequest(input);
  if (!request.ok()) return;
  const Result<DumpRequest> again = ParseDumpRequest(EncodeDumpRequest(*request));
  Require(again.ok() && again->from == request->from && again->gtids == request->gtids);
}

Inputs RequestSeeds() {
  GtidSet gtids;
  gtids.Add(*SampleBinlogs(1).transactions().front().gtid);
  return {EncodeRegistration({7, "replica", 3306}),
          EncodeDumpRequest({.server_id = 7, .from = {"binlog.000001"}}),
          EncodeDumpRequest({.server_id = 7, .gtids = gtids})};
}

// Statements in one session, through the guard and the relay's own answers.
void FuzzSql(Bytes input) {
  const RelayParts relay = SampleMirror::Get(TakeChoice(input));
  const Mirror& mirror = relay.mirror;
  SqlSession session;
  for (const Bytes sql : Pieces(input)) {
    const bool is_allowed = CheckForwardable(sql, session.Dialect(*mirror.profile.Get())).ok();
    const Answer answer = AnswerStatement(
        sql,
        {relay.info, mirror, relay.clients, mirror.view.Get(), mirror.profile.Get(), {}, session});
    Require(is_allowed || answer.route == Answer::Route::kRelay);
    if (answer.reply.ok()) EncodeResultSet(*answer.reply, 0);
    if (answer.more_rows) std::ignore = answer.more_rows();
    if (answer.session) session = *answer.session;
  }
}

Inputs SqlSeeds() {
  Inputs seeds;
  for (const char* sql : kStatements) {
    seeds.insert(seeds.end(), {'\1' + std::string(sql), '\2' + Glue({kStatements[6], sql})});
  }
  return seeds;
}

// A peer that has said all that it will, and listens to nothing.
class Monologue final : public Transport {
 public:
  explicit Monologue(std::string bytes) : bytes_(std::move(bytes)) {}

  void Watch(Signal&) override {}
  void Receive(std::string& bytes) override { bytes = std::exchange(bytes_, {}); }
  void Send(Output& output) override { output.Clear(); }
  std::size_t unsent() const override { return 0; }
  const Status& failure() const override { return failure_; }

 private:
  std::string bytes_;
  Status failure_;
};

// Each connection gets the next run of payloads. An empty piece ends a run.
class Monologues final : public Network {
 public:
  explicit Monologues(Bytes input) : pieces_(Pieces(input)) {}

  std::unique_ptr<Transport> Connect(const Address&) override {
    std::vector<Bytes> run;
    for (; next_ < pieces_.size() && !pieces_[next_].empty(); ++next_) {
      run.push_back(pieces_[next_]);
    }
    ++next_;
    return std::make_unique<Monologue>(AsPackets(run));
  }

 private:
  std::vector<Bytes> pieces_;
  std::size_t next_ = 0;
};

// The first connection is a client's, and the next is the one that passes it through.
void FuzzServer(Bytes input) {
  const RelayParts relay = SampleMirror::Get(TakeChoice(input));
  SimClock clock;
  SimScheduler scheduler(clock, 1);
  Monologues peers(input);
  static const auto accounts =
      std::make_shared<Accounts>(std::vector<Account>{{"repl", Verifier::FromPassword(""), true}});
  Server server({scheduler, peers}, relay,
                {accounts, std::make_shared<ConnectionLimiter>(Limits())}, Log());
  server.Accept(peers.Connect({}), {"client", 1});
  clock.RunFor(std::chrono::milliseconds(100));
}

Inputs ServerSeeds() {
  const std::string login = EncodeLoginRequest(
      {.capabilities = capability::kBasic & ~capability::kPluginAuth, .user = "repl"});
  const auto query = [](Bytes sql) { return CommandPacket(Command::kQuery, sql); };
  const std::string settings = query(
      "SET @master_binlog_checksum = 'NONE', @master_heartbeat_period = 50000000, "
      "@mariadb_slave_capability = 4, @binrelay_epoch = '0'");
  const Inputs requests = RequestSeeds();
  Inputs passed = {'\0' + login,
                   query("SET NAMES latin1"),
                   query("SELECT a FROM t"),
                   CommandPacket(Command::kUseDatabase, "shop"),
                   CommandPacket(Command::kStatistics),
                   "",
                   GreetingOf("8.4.2", kNativePassword),
                   OkPacket(),
                   OkPacket()};
  Append(passed, EncodeResultSet({{{"a"}}, {{"1"}}}, 0));
  return {Glue(passed), Glue({'\0' + login, settings, requests[0], requests[1]}),
          Glue({'\1' + login, settings, requests[2]}),
          Glue({'\3' + login, settings, query("SET @slave_connect_state = '0-1-1'"), requests[1]})};
}

void FuzzFollower(Bytes input) {
  MemoryFileSystem fs(1);
  SimClock clock;
  SimScheduler scheduler(clock, 1);
  Monologues source(input);
  RelayOptions options{.server_id = 50};
  options.follow.silence_timeout = std::chrono::milliseconds(300);
  options.store.frame_bytes = 600;
  const auto relay = *Relay::Open(options, {fs, "data"}, {scheduler, source}, Log());
  clock.RunFor(std::chrono::seconds(1));
  Require(clock.Run(relay->Close())->ok());
}

// What a server, or a relay of the same binlogs, says before a dump.
Inputs Preamble(unsigned variant, bool is_relay) {
  const std::string version = variant < 2 ? "8.4.2" : "10.11.19-MariaDB";
  Inputs payloads = {GreetingOf(version, kNativePassword), OkPacket()};
  const auto reply = [&](const ResultSet& rows) { Append(payloads, EncodeResultSet(rows, 0)); };
  if (is_relay) {
    reply({{{"Variable_name"}, {"Value"}}, {{std::string(kRelayVersionVariable), "1"}}});
  } else {
    reply({{{"Variable_name"}, {"Value"}}});
    payloads.push_back(OkPacket());
  }
  reply({{{"Variable_name"}, {"Value"}},
         {{"version", version},
          {"log_bin", "ON"},
          {"server_id", "1"},
          {"server_uuid", UuidOfServer(1).ToString()},
          {std::string(kRelayVersionVariable), is_relay ? "1" : ""}}});
  reply({{{"executed"}, {"purged"}}, {{"", ""}}});
  reply({{{"File"}, {"Position"}}, {{"binlog.000009", "4"}}});
  if (is_relay) reply(ListChainFiles(*SampleMirror::Get(variant).mirror.view.Get()));
  Append(payloads, {OkPacket(), OkPacket()});
  return payloads;
}

Inputs FollowerSeeds() {
  Inputs seeds;
  for (const unsigned variant : {1U, 3U}) {  // Those without checksums.
    for (const bool is_relay : {false, true}) {
      Inputs payloads = Preamble(variant, is_relay);
      Append(payloads, SampleDump(SampleBinlogs(variant)));
      const std::string_view ending = is_relay ? kEndOfEpochMessage : "binlog truncated";
      Append(payloads, {ErrPacket(Status::Server(1236, std::string(ending))), ""});
      Append(payloads, Preamble(variant, is_relay));
      seeds.push_back(Glue(payloads));
    }
  }
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> WireTargets() {
  return {{"packets", FuzzPackets, PacketSeeds},
          {"compression", FuzzCompression, CompressionSeeds},
          {"client_login", FuzzClientLogin, ClientLoginSeeds},
          {"server_login", FuzzServerLogin, ServerLoginSeeds},
          {"replies", FuzzReplies, ReplySeeds},
          {"requests", FuzzRequests, RequestSeeds},
          {"sql", FuzzSql, SqlSeeds},
          {"server", FuzzServer, ServerSeeds},
          {"follower", FuzzFollower, FollowerSeeds}};
}

}  // namespace binrelay::test
