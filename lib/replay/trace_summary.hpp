#pragma once

#include "replay/call_trace.hpp"
#include "support/document.hpp"

namespace hatmpi {

// Its window, and the calls that are not replayed, with their shares of the window's time.
std::string trace_summary(const CallTrace& trace);
Document trace_summary_document(const CallTrace& trace);

}  // namespace hatmpi
