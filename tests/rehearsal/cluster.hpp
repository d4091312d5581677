#pragma once

#include <random>

#include "dataset/run_record.hpp"
#include "health/rounds.hpp"
#include "measure/session.hpp"
#include "openmpi/rules/rules.hpp"
#include "rehearsal/truth.hpp"

// A cluster that answers the worker's requests from a known truth, on a clock of its own. The whole
// of `tune` runs on it for thousands of ranks in seconds, and gives the same result for the same
// seed. It reads a bundle's rules for tuned and han, and its threshold, as Open MPI and UCX 1.13
// would.
namespace hatmpi {

// Standard deviations are of log time.
struct RehearsalNoise {
  // Shared by everything in a launch.
  double launch = 0.1;
  // Shared by one algorithm's sizes on one communicator in a launch, and a timing's own. These two
  // are the typical differences between two published runs of one InfiniBand cluster.
  double series = 0.04;
  double timing = 0.015;
  // The chances that a timing is 1.5 to 3 times too slow, that a launch fails to start, and that a
  // request kills its job.
  double outliers = 0.02;
  double failed_launches = 0.02;
  double failed_requests = 1e-4;
  // The chance that an eager send completes 20 ms late.
  double late_replies = 0.05;
  // How much healthy nodes differ from each other.
  double node = 0.015;
  // With every node busy, the chance that a pair on different switches gets half its bandwidth.
  double congestion = 0.3;
};

inline constexpr RehearsalNoise no_noise{0, 0, 0, 0, 0, 0, 0, 0, 0};

enum class CallOutcome { right, wrong, crashes, hangs };

struct Scenario {
  Truth truth = textbook_time;
  RehearsalNoise noise = {};
  double launch_seconds = 5;
  // What real MPI messages gain from a changed protocol, where the sweep promises 1.5x.
  std::function<double(Traffic)> threshold_speedup = [](Traffic) { return 1.5; };
  // UCX's default for nonblocking sends.
  std::function<Bytes(const JobSize&)> isend_threshold = [](const JobSize&) { return 8 * KiB; };
  // Whether a launch with these settings dies.
  std::function<bool(const Environment&)> fails_under = {};
  // What becomes of a legal call, by the algorithm that runs and the call's number.
  std::function<CallOutcome(const Cell&, const Choice&, int call)> legal_call = {};
  // Whether Open MPI reads the bundle's rules, and the transport between nodes.
  bool reads_rules = true;
  std::string lanes = "rc_mlx5";
  // How much faster hcoll is than tuned's own choice, on a machine that has it.
  std::function<double(const Cell&)> hcoll_speedup = [](const Cell&) { return 1.0; };
  // The same for calls that take no rules.
  double hcoll_speedup_elsewhere = 1;
  // The collectives that hcoll gives up when its switch for them is set.
  std::vector<Collective> hcoll_obeys = {};
  // How much faster han is than tuned's own choice, for the calls that it takes.
  std::function<double(const Cell&)> han_speedup = [](const Cell&) { return 1.0; };
  // Whether Open MPI reads the bundle's rules for han.
  bool reads_han_rules = true;
  // What launch-time settings gain for a call, which is named as the worker's operation.
  std::function<double(const Environment&, const std::string& call, Bytes)> settings_speedup = {};
  // What the rules of other collectives gain for a call that is built on them.
  std::function<double(const RuleSet&, const Cell&)> leaked_speedup = {};
  // Whether legal calls give wrong results under these settings.
  std::function<bool(const Environment&)> corrupts_under = {};
  // Whether libmpi shows which algorithm runs.
  bool can_trace = true;
  // Whether Open MPI runs the algorithm that the worker asks for.
  bool obeys_worker = true;
  // How many times slower a node, or the link between two, is in a test of its health.
  std::function<double(const Team&, NodeTest, const std::string& rail)> slowdown = {};
};

class RehearsalCluster : public Cluster {
 public:
  RehearsalCluster(Scenario scenario, unsigned seed)
      : scenario_(std::move(scenario)), random_(seed) {}

  std::unique_ptr<Session> launch(const Site& site, const JobSize& size,
                                  const Environment& settings,
                                  const BundleLoading& bundle) override;
  double now() const override { return now_; }

 private:
  friend class RehearsalSession;

  Scenario scenario_;
  std::mt19937 random_;
  double now_ = 0;
};

// InfiniBand nodes of 32 cores, with Open MPI 4.1 and UCX 1.13.
Machine rehearsal_machine();
Site rehearsal_site(const Machine& machine, Scenario scenario, unsigned seed,
                    double budget = no_deadline);

}  // namespace hatmpi
