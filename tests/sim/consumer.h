#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/connection.h"
#include "protocol/wire/dump.h"
#include "tests/sim/node.h"

namespace binrelay::test {

// A replica of a relay, which reconnects until it is refused and checks all that it is sent.
class Consumer {
 public:
  struct Setup {
    Stage& stage;
    Network& network;
    const Node& node;
    Flavor flavor;
    std::uint32_t server_id;
    std::function<const History&()> present_history;
    std::function<bool()> gtids_were_always_on;
  };

  // It has the first `count` transactions, and some of those up to `reach`. `on_transaction`
  // is given each new one.
  static std::unique_ptr<Consumer> ByGtids(
      const Setup& setup, const History& history, std::size_t count, std::size_t reach,
      std::function<void(const History&, std::size_t)> on_transaction = nullptr);
  // It has read one file up to `offset`.
  static std::unique_ptr<Consumer> ByPosition(const Setup& setup, const GeneratedFile& file,
                                              FilePos offset);

  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  virtual ~Consumer() = default;

  bool has_ended() const { return task_.done(); }
  const std::string& name() const { return name_; }
  virtual bool HasAllOf(const History& history) const = 0;
  // Whether it has read something that neither the source nor the relay still has. No relay can
  // protect such a consumer, so it leaves the run.
  bool IsOrphan() const;

 protected:
  explicit Consumer(const Setup& setup);

  void Start();
  // Ends its part in the run, without a verdict.
  void Leave() { is_leaving_ = true; }
  const Setup& setup() const { return setup_; }
  void Fail(const std::string& why) const { setup_.stage.trace.Fail(name_ + ": " + why); }

  // Fills in the request, and returns any assignments that go with it.
  virtual std::string Prepare(DumpRequest& request) = 0;
  virtual void OnEvent(const Event& event) = 0;
  virtual bool IsWithin(const History& history) const = 0;
  virtual bool IsWithin(const Audit::Holding& holding) const = 0;
  virtual bool MayBeRefused() const = 0;

 private:
  Task<Status> Run();
  Task<Status> Read();
  Status OnPacket(Bytes payload);
  void OnRefusal(const Status& error);

  Setup setup_;
  std::string name_;
  bool checksummed_ = false;
  bool is_leaving_ = false;
  Signal pause_;
  Task<Status> task_;
};

}  // namespace binrelay::test
