#pragma once

#include "search/program_race.hpp"
#include "verify/application.hpp"
#include "workflow/emit.hpp"
#include "workflow/stage.hpp"

// Tuning for one program, which is profiled first and is then the judge.
namespace hatmpi {

struct ProgramTuning {
  ProgramRunner& runner;
  Profile profile;
  // In all, with those for the profile and the verdict.
  int runs = 0;
  // The verdict's runs with the bundle, and as many without.
  int pairs = 0;
  // Whether the verdict also gets the runs that the race leaves.
  bool uses_all_runs = false;
  bool is_replay = false;
};

// Where one run leaves open whether the program relies on buffered sends, a second settles it.
// Throws RunError. Rank 0 must be able to write below `scratch`.
Profile profile_program(const Site& site, ProgramRunner& runner, const fs::path& scratch);

struct ProgramOutcome {
  std::vector<Candidate> raced;
  // The label of the candidate that the verdict is on.
  std::string leader;
  std::optional<ProgramVerdict> verdict;
  int runs = 0;
  bool had_time = true;

  bool wins() const;
};

// Shortlists candidates, races them on the program, and times the leader afresh. The manifest gets
// the leader if that wins, and otherwise the default.
ProgramOutcome judge_by_program(const LiveRun& run, const ProgramTuning& program,
                                const BundleOptions& bundle, Manifest& manifest);

}  // namespace hatmpi
