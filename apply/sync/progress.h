#pragma once

// How far an applier has got.

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "apply/stream/changes.h"
#include "apply/stream/start.h"

namespace binrelay {

// Source transactions, by GTID where they have one, so that they are known after a failover too.
class TransactionSet {
 public:
  // One line for each server or file: "7,9,12 of NAME".
  static Result<TransactionSet> Parse(std::string_view text);
  std::string ToString() const;

  bool empty() const { return numbers_.empty(); }
  bool Contains(const SourceTransaction& transaction) const;
  void Add(const SourceTransaction& transaction);
  void Add(const TransactionSet& other);
  void Remove(const SourceTransaction& transaction);

  friend bool operator==(const TransactionSet&, const TransactionSet&) = default;

 private:
  std::map<std::string, std::set<std::uint64_t>> numbers_;
};

// The connections on which other appliers are running DDL on the source. The mark that tells so is
// logged before the DDL, and a checkpoint can fall between the two.
struct DdlSessions {
  struct Key {
    std::uint32_t server_id = 0;
    std::uint64_t applier = 0;  // A hash of its name.

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Session {
    std::uint32_t id = 0;
    std::string path;  // The DDL's origin path.

    friend bool operator==(const Session&, const Session&) = default;
  };

  std::map<Key, Session> all;

  friend bool operator==(const DdlSessions&, const DdlSessions&) = default;
};

struct Progress {
  Bookmark mark;                  // All before it is applied,
  TransactionSet ahead;           // and so are these after it.
  DdlSessions ddl_sessions;       // As of the mark.
  std::uint64_t prepared_xa = 0;  // How many XA transactions are prepared and undecided there.

  // All but the mark, as the checkpoint's column `ahead` holds it. A DDL session is a line
  // "ID of ddl SERVER_ID APPLIER PATH", and the count is "N of prepared xa". Any reader of
  // TransactionSet's lines accepts both.
  std::string AheadText() const;
  Status AddAheadText(std::string_view text);

  friend bool operator==(const Progress&, const Progress&) = default;
};

// A source transaction that takes several of the target's: DDL, or rows that had to be split. Its
// items are its steps of DDL and its rows, in order.
struct Unfinished {
  std::string id;
  std::uint64_t items = 0;  // That are done.
  std::string evidence;     // Unless empty, the next item is DDL that may have run.
};

// Counts off the items of the transaction that is being applied.
class TransactionProgress {
 public:
  TransactionProgress() = default;
  // A `label` makes it count one part of the transaction, apart from the others.
  TransactionProgress(SourceTransaction transaction, const Unfinished& stored,
                      std::string_view label = {});

  const SourceTransaction& transaction() const { return transaction_; }
  // Whether the next item is still to be done.
  bool TakeItem() { return ++taken_ > done_; }
  // With all that were taken counted as done.
  Unfinished AsUnfinished() const { return {Id(), taken_}; }
  std::string Id() const;
  // Whether `unfinished` is about this, or about a labelled part of it.
  bool Covers(const Unfinished& unfinished) const;

 private:
  SourceTransaction transaction_;
  std::string label_;
  std::uint64_t taken_ = 0;
  std::uint64_t done_ = 0;
};

}  // namespace binrelay
