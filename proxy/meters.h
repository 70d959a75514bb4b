#pragma once

#include "base/meters.h"

namespace binrelay {

// Totals since the relay started.
struct Meters {
  Counter received_bytes = 0;
  Counter sealed_bytes = 0;
  Counter sent_bytes = 0;
  Counter purged_files = 0;
  Counter reconnects = 0;
  Counter source_errors = 0;
  Counter disk_errors = 0;
  Counter client_errors = 0;
  Histogram syncs;
  Histogram acknowledgements;  // From a commit's arrival.
};

}  // namespace binrelay
