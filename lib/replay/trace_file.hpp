#pragma once

#include "replay/call_trace.hpp"
#include "support/files.hpp"

// docs/replay.md describes the file, and apps/worker/replay_steps.cpp reads it too.
namespace hatmpi {

inline constexpr int trace_format = 1;

std::string trace_text(const CallTrace& trace);
// Both throw InputError unless the trace is whole and sound.
CallTrace parse_call_trace(std::string_view text, const std::string& source);
CallTrace load_trace(const fs::path& path);
// By its first word alone.
bool is_trace(const fs::path& path);

}  // namespace hatmpi
