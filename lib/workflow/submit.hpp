#pragma once

#include "bundle/drift.hpp"
#include "launch/slurm.hpp"

// Running a command as a batch job.
namespace hatmpi {

// The budget sets the time limit when the request has none.
Submission submit_command(const Strings& words, SlurmRequest request, const WantedLayout& layout,
                          std::optional<double> budget, bool wait, Environment environment);
// What the job printed, without its progress.
std::string outcome_in(const fs::path& log);
// Whether this is the batch job that such a command submitted.
bool is_submitted_job();
// This command as the user typed it, also inside the batch job that it submitted.
std::string command_to_repeat();

}  // namespace hatmpi
