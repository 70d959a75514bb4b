#pragma once

#include <string>

#include "base/log.h"
#include "proxy/meters.h"
#include "proxy/mirror.h"

namespace binrelay {

// The one writer of a mirror's Link. It logs changes of state, and each error once.
class LinkReporter {
 public:
  LinkReporter(const Address& source, Mirror& mirror, Meters& meters, Log log);

  const Link& link() const { return link_; }

  void Following(const Address& address, const Position& position);
  void Failed(Link::State state, const Status& error);
  void SetLag(Duration lag, WallTime now);
  void SetSemiSync(Link::SemiSync semi_sync);
  void NoteEnd(const std::optional<Position>& end);
  void SetSourceStatus(SourceStatus status);

 private:
  void Publish() { mirror_.link.Set(std::make_shared<const Link>(link_)); }

  Mirror& mirror_;
  Meters& meters_;
  Log log_;
  Link link_;
  bool has_followed_ = false;
};

}  // namespace binrelay
