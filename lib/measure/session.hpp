#pragma once

#include <limits>
#include <map>
#include <memory>

#include <functional>
#include "launch/launcher.hpp"
#include "launch/loaded_bundle.hpp"
#include "machine/findings.hpp"
#include "support/error.hpp"

namespace hatmpi {

inline constexpr double no_deadline = std::numeric_limits<double>::infinity();

// How long each point is timed.
struct Pace {
  int repeats = 5;
  int point_us = 1000;
  // Fixed, in place of the time target; zero sizes them to it.
  int iterations = 0;
  // A candidate this many percent of the best time is not repeated; zero keeps all.
  int drop_percent = 0;

  std::string request_fields() const;
};

using Answer = std::map<std::string, std::string>;
// The median microseconds of each repeat in a timing answer.
std::vector<double> times_in(const Answer& answer);

// One launch of the worker; apps/worker/request.hpp describes the conversation.
class Session {
 public:
  virtual ~Session() = default;

  // Throws JobFailure when the job dies or is silent for `patience` seconds, by default the site's
  // time-out, and OutOfTime at the site's deadline.
  virtual std::vector<Answer> ask(const std::string& request, std::optional<double> patience) = 0;
  std::vector<Answer> ask(const std::string& request) { return ask(request, std::nullopt); }
  virtual std::string pml() const = 0;
  virtual JobSize size() const = 0;
};

struct Site;

// What starts sessions and keeps the time: real launches, or a rehearsal of them.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // With a script, the launch happens in a shell that has sourced it. The site must outlive the
  // session.
  virtual std::unique_ptr<Session> launch(const Site& site, const JobSize& size,
                                          const Environment& settings,
                                          const BundleLoading& bundle) = 0;
  // In seconds.
  virtual double now() const = 0;

  // What the latest job took to start.
  std::optional<double> seconds_per_launch;
};

// Everything needed to start workers on a machine.
struct Site {
  Launcher launcher;
  Machine machine;
  fs::path worker;
  NodeCores cores;
  double timeout_seconds = 120;
  // A now() value, after which nothing is waited for.
  double deadline = no_deadline;
  std::shared_ptr<Cluster> cluster;
  Strings hosts = {};
  // What probing the nodes has shown.
  MachineFindings findings = {};
  bool can_run_mpi = true;

  JobSize job(int nodes, int ranks_per_node) const {
    return {nodes,
            ranks_per_node,
            ranks_per_node > cores.count,
            true,
            cores.per_rank(ranks_per_node),
            cores.cpus_per_core};
  }
  std::unique_ptr<Session> launch(const JobSize& size, const Environment& settings,
                                  const BundleLoading& bundle = {}) const {
    const double start = now();
    auto session = cluster->launch(*this, size, settings, bundle);
    cluster->seconds_per_launch = now() - start;
    return session;
  }
  // Zero before the first launch.
  double seconds_per_launch() const { return cluster->seconds_per_launch.value_or(0); }
  double now() const { return cluster->now(); }
  double seconds_left() const { return deadline - now(); }
};

// The job hung or died.
class JobFailure : public RunError {
 public:
  JobFailure(const std::string& message, bool timed_out, Answer announced = {},
             MachineFindings shown = {})
      : RunError("{}", message),
        hung(timed_out),
        trying(std::move(announced)),
        findings(std::move(shown)) {}
  bool hung;
  // The variant or call that the worker had announced, when it was busy with only one.
  Answer trying;
  // What its output shows.
  MachineFindings findings;
};

struct OutOfTime : std::exception {
  const char* what() const noexcept override { return "the time budget ran out"; }
};

// Launches fail now and then for no lasting reason, so an action whose job fails is tried again.
// Throws the last JobFailure.
void with_retries(const std::function<void()>& action, int attempts = 2);

// Whether the worker can see which algorithm libmpi runs. It cannot when that is linked statically,
// or binds its own calls.
bool can_trace(Session& session);

// What shows that the job does not use the machine's fast fabric; nothing when it does.
Text tcp_fallback(Session& session, const Machine& machine);
// Throws when there is any.
void require_fabric_in_use(Session& session, const Machine& machine);

}  // namespace hatmpi
