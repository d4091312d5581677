#pragma once

#include "job.hpp"
#include "request.hpp"

// What is really in force on each node.
namespace worker {

// Answers `buffering`: every node sends one message through MPI, within itself or to the next
// node, and the receiver holds back. A send that completes anyway went eagerly.
void report_buffering(const Request& request, const Placement& placement);
// Answers `settings`: one line per distinct set of the named variables and of the contents of the
// files that the `files` variables name.
void report_settings(const Request& request);

}  // namespace worker
