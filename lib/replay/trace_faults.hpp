#pragma once

#include "replay/call_trace.hpp"

namespace hatmpi {

// Why a replay would fail or could hang; nothing when it is sound.
Text fault_in(const CallTrace& trace, int replaced_finding = 0);

}  // namespace hatmpi
