#pragma once

#include "apply/migrate/dump/data_file.h"

namespace binrelay {

// Beside each CSV file, mydumper writes a script with the LOAD DATA that reads it. This gives
// `file` the heading and the dialect from such a script. False if it is a script of another kind.
Result<bool> ReadLoadDataScript(InputFile& input, DataFile& file);

}  // namespace binrelay
