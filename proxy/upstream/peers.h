#pragma once

#include <list>
#include <optional>

#include "proxy/upstream/fetch.h"

namespace binrelay {

// Logs in to a peer. Fails also if it is no relay.
Task<Result<std::unique_ptr<Member>>> OpenPeer(Runtime runtime, Endpoint endpoint);

// Other relays of the same source. Under semi-sync any one of them may be alone in having a commit,
// so a relay without a source takes from them what it lacks. It never waits at a peer for more, and
// acknowledges nothing to anyone. An empty store takes nothing: it could not tell whose history a
// peer has.
class Peers {
 public:
  enum class Occasion {
    // No server can be followed. A peer that is slow to answer is heard at a later call.
    kSourceIsGone,
    // Another server is about to be followed. Every peer is asked anew, and given longer.
    kBeforeFailover,
  };

  Peers(const FollowContext& context, LinkReporter& reporter);

  // Returns whether the store has grown. A peer's failure is only logged.
  Task<bool> CatchUp(Occasion occasion);
  // Fails if the server lacks transactions that a peer was seen to have and could not send. A peer
  // that has died since still counts.
  Status CheckHasUnfetched(const MemberFacts& candidate) const;
  // Call once a server has been followed: what was asked and heard before is out of date.
  void Forget();

  // Call when the store has tried to commit.
  void OnCommit();

 private:
  struct Answer {
    std::unique_ptr<Member> member;
    std::vector<ChainFile> files;
  };

  struct Peer {
    Address address;
    std::optional<Task<Result<Answer>>> question;
    GtidSet unfetched;
    std::string complaint;  // The last that was logged.
  };

  Task<Status> WarnIfUseless(Address address);
  Task<Status> AskAll(Duration patience);
  Task<Result<Answer>> Ask(Address address);
  Task<Result<Answer>> ReadAnswer(Address address);
  Task<Status> TakeFrom(Peer& peer, Occasion occasion);
  Task<Status> FetchAll(Answer& answer, Occasion occasion);
  void Complain(Peer& peer, const Status& error, Occasion occasion) const;

  const FollowContext& context_;
  LinkReporter& reporter_;
  Signal answered_;
  std::list<Peer> peers_;
  std::optional<Fetch> fetch_;
  std::list<Task<Status>> first_looks_;
};

}  // namespace binrelay
