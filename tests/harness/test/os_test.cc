#include <gtest/gtest.h>

#include <csignal>

#include "tests/harness/cutting_proxy.h"
#include "tests/harness/os/process.h"
#include "tests/harness/os/socket.h"

namespace binrelay::harness {
namespace {

TEST(ProcessTest, PassesInputAndCapturesOutputAndStatus) {
  const Outcome outcome = RunCommand({.arguments = {"sh", "-c", "cat; echo $WORD >&2; exit 3"},
                                      .environment = {"WORD=oops"},
                                      .input = "hello"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "hello");
  EXPECT_EQ(outcome.err, "oops\n");
  EXPECT_THROW(CheckedOutput(outcome), std::runtime_error);
}

TEST(ProcessTest, ReportsTheSignalThatEndedIt) {
  Process process({{"sleep", "1000"}});
  process.Signal(SIGTERM);
  EXPECT_EQ(process.Wait(), 128 + SIGTERM);
}

TEST(PortTest, IsNotGivenOutTwiceWhileUnused) {
  const Port first;
  const Port second;
  EXPECT_NE(first.number(), second.number());
  EXPECT_FALSE(IsListening(first.number()));
  const Socket listener = Socket::TryListen(first.number()).value();
  EXPECT_TRUE(IsListening(first.number()));
}

class CuttingProxyTest : public testing::Test {
 protected:
  Port port_;
  Socket listener_ = Socket::TryListen(port_.number()).value();
  CuttingProxy proxy_{port_.number()};
  Socket client_ = Socket::Connect(proxy_.port());
  Socket server_ = listener_.Accept().value();
};

TEST_F(CuttingProxyTest, CutsAtTheExactByteAndOnlyOnce) {
  proxy_.CutAfter(Direction::kToClient, 4);
  client_.Send("the other way");
  EXPECT_EQ(server_.Receive(13), "the other way");
  server_.Send("abcdefgh");
  EXPECT_EQ(client_.ReceiveUntilClosed(), "abcd");
  EXPECT_EQ(server_.ReceiveUntilClosed(), "");

  const Socket again = Socket::Connect(proxy_.port());
  listener_.Accept().value().Send("abcdefgh");
  EXPECT_EQ(again.ReceiveUntilClosed(), "abcdefgh");
  EXPECT_EQ(proxy_.faults(), 1);
  EXPECT_EQ(proxy_.connections(), 2);
}

TEST_F(CuttingProxyTest, DamagesOneByte) {
  proxy_.DamageAfter(Direction::kToServer, 1);
  client_.Send("x\x0fz");
  EXPECT_EQ(server_.Receive(3), "x\xf0z");
}

TEST_F(CuttingProxyTest, HoldsBytesBackWhileStalled) {
  proxy_.Stall();
  client_.Send("lost");
  proxy_.CutAll();
  EXPECT_EQ(server_.ReceiveUntilClosed(), "");

  const Socket again = Socket::Connect(proxy_.port());
  again.Send("late");
  proxy_.Resume();
  EXPECT_EQ(listener_.Accept().value().Receive(4), "late");
}

TEST_F(CuttingProxyTest, SendsNewConnectionsToTheNewTarget) {
  const Port other_port;
  const Socket other = Socket::TryListen(other_port.number()).value();
  proxy_.Retarget(other_port.number());
  const Socket again = Socket::Connect(proxy_.port());
  other.Accept().value().Send("new");
  server_.Send("old");
  EXPECT_EQ(again.Receive(3), "new");
  EXPECT_EQ(client_.Receive(3), "old");
}

}  // namespace
}  // namespace binrelay::harness
