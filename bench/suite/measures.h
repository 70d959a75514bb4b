#pragma once

#include <string>
#include <vector>

#include "bench/suite/history.h"
#include "bench/suite/results.h"
#include "bench/suite/servers.h"

namespace binrelay::bench {

// What every measure is given.
struct Bench {
  const History& history;
  int repeats = 1;
  bool tiny = false;  // Only to see that the suite runs.
  Results& results;
};

// On any history.
void MeasureFetch(const Bench& bench);
void MeasureEncryption(const Bench& bench);
void MeasureDisk(const Bench& bench);
void MeasureServing(const Bench& bench);
void MeasureSeek(const Bench& bench);
void MeasureTls(const Bench& bench);
void MeasureArchive(const Bench& bench);

// On the standard history.
void MeasureApply(const Bench& bench);
void MeasureCausal(const Bench& bench);
void MeasureScale(const Bench& bench);
void MeasureTail(const Bench& bench);
void MeasureCdc(const Bench& bench);
void MeasureFind(const Bench& bench);
void MeasureReplay(const Bench& bench);

// On writes of their own.
void MeasureTrickle(const Bench& bench);
void MeasureLatency(const Bench& bench);
void MeasureSemiSync(const Bench& bench);
void MeasureCrowd(const Bench& bench);
void MeasureThrong(const Bench& bench);
void MeasureLargeRow(const Bench& bench);
void MeasureLoad(const Bench& bench);
void MeasureSnapshot(const Bench& bench);
void MeasureTidb(const Bench& bench);
void MeasureMemory(const Bench& bench);
void MeasureKeyless(const Bench& bench);
void MeasureKeylessDiff(const Bench& bench);
void MeasureForeignKeys(const Bench& bench);
void MeasureShards(const Bench& bench);

}  // namespace binrelay::bench
