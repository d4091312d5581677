#pragma once

#include "measure/session.hpp"

// Fresh jobs of one workload, under a baseline and under other arms. Races, verification and the
// timing of a program are all this.
namespace hatmpi {

// What a job starts with.
struct Arm {
  std::string label;
  bool is_baseline = false;
  Environment variables = {};
  BundleLoading bundle = {};
};

// An arm that loads no bundle must not get one from the site's parameter files either.
Environment variables_of(const Arm& arm, const Machine& machine);
std::unique_ptr<Session> launch(const Site& site, const JobSize& size, const Arm& arm);

// What the jobs do. It keeps their timings, and has them judged between the rounds.
class Workload {
 public:
  virtual ~Workload() = default;

  // The arms for that round: the baseline, and then the most promising first. None ends it.
  virtual std::vector<Arm> open_arms(int round) = 0;
  // Throws JobFailure, and OutOfTime.
  virtual void run(const Arm& arm) = 0;
  // The arm's jobs keep failing.
  virtual void give_up(const Arm& /*arm*/, const JobFailure& failure) { throw failure; }
};

// Runs the arm again while its job fails, and then gives it up.
void run_arm(Workload& workload, const Arm& arm);

// Each round runs every open arm, in turns from either end so that a steady drift favours none. The
// last arms wait when time is short. After two rounds, which are the least that shows anything, it
// leaves `seconds_to_keep` unused. False when the deadline ended it.
bool run_experiment(Workload& workload, const Site& site, double seconds_to_keep = 0);

}  // namespace hatmpi
