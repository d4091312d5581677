#pragma once

#include <limits>
#include <map>

#include "launch/launcher.hpp"
#include "machine/machine.hpp"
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

// Everything needed to start workers on a machine.
struct Site {
  Launcher launcher;
  Machine machine;
  fs::path worker;
  int cores_per_node = 1;
  double timeout_seconds = 120;
  // A now_seconds() value, after which nothing is waited for.
  double deadline = no_deadline;

  JobSize job(int nodes, int ranks_per_node) const {
    return {nodes, ranks_per_node, ranks_per_node > cores_per_node};
  }
};

// The job hung or died.
class JobFailure : public RunError {
 public:
  JobFailure(const std::string& message, bool timed_out, std::optional<size_t> variant)
      : RunError("{}", message), hung(timed_out), culprit(variant) {}
  bool hung;
  // The variant that was being tried, when only one was.
  std::optional<size_t> culprit;
};

struct OutOfTime : std::exception {
  const char* what() const noexcept override { return "the time budget ran out"; }
};

using Answer = std::map<std::string, std::string>;
// The median microseconds of each repeat in a timing answer.
std::vector<double> times_in(const Answer& answer);

// One launch of the worker. It refuses a job that is not the one asked for.
class Session {
 public:
  // With a script, the launch happens in a shell that has sourced it.
  Session(const Site& site, const JobSize& size, const Environment& settings,
          const fs::path& script = {});
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  std::vector<Answer> ask(const std::string& request);
  const std::string& pml() const { return hello_.at("pml"); }
  const JobSize& size() const { return size_; }

 private:
  std::vector<Answer> listen();
  void check_hello() const;

  const Site& site_;
  JobSize size_;
  Child child_;
  Answer hello_;
  bool healthy_ = false;
};

// Throws when the machine has InfiniBand and this job would not use it.
void require_fabric_in_use(Session& session, const Machine& machine);

}  // namespace hatmpi
