#pragma once

#include "decide/changes.hpp"
#include "search/plan.hpp"

// What verification has to do for each change of a tuning.
namespace hatmpi {

enum class CheckKind {
  plain,
  // A change on traffic like that of programs, where it need not gain but must not lose.
  pattern,
  // What every job pays.
  overhead,
  // It counts only by its share of a program's time.
  program_call,
};

// Timed as one, so that it gets one confidence interval.
struct Check {
  std::string subject;
  // The name of a collective, or of a kind of traffic.
  std::string operation;
  int ranks = 0;
  int ranks_per_node = 0;
  std::vector<Bytes> sizes;
  // Unset for a guard, which times calls that the bundle does not mean to change.
  std::optional<Change> change = {};
  CheckKind kind = CheckKind::plain;
  std::optional<ProgramCall> call = {};
  // With elements of eight bytes, since floats and single bytes do not meet every cliff.
  bool is_wide = false;

  bool must_gain() const { return change && kind == CheckKind::plain; }
  bool must_not_lose() const { return kind <= CheckKind::pattern; }
};

// The worker's legal calls of one collective, on one communicator at one size.
struct LegalCalls {
  Collective collective{};
  int ranks = 0;
  int ranks_per_node = 0;
  Bytes bytes = 0;
  // They are of another collective, which may be built on the one that changed.
  bool indirect = false;
  bool nonblocking = false;

  std::string name() const { return (nonblocking ? "i" : "") + name_of(collective); }
};

struct Trial {
  Change change;
  // The expected log gain, summed over the sizes and rank counts that the change covers.
  double value = 0;
  std::vector<Check> checks;
  std::vector<LegalCalls> calls;
  // A guess at what timing the checks once takes, from the bytes that leave a node.
  double seconds = 0;
};

// Why a change cannot be timed.
enum class Obstacle { time, size, memory, ranks, inactive };

struct Untimed {
  Change change;
  Obstacle obstacle{};
};

std::map<Obstacle, std::vector<Change>> by_obstacle(const std::vector<Untimed>& untimed);

struct VerificationPlan {
  std::vector<Trial> trials;
  // The overheads; and each main collective, and each other that has rules, where the default
  // stays.
  std::vector<Check> guards;
  std::vector<Check> program_calls;
  // Changes, and parts of rules, that no trial covers.
  std::vector<Untimed> untimed;
};

// A rule is timed at sizes and rank counts between the tuned ones, also spread as thinly over the
// nodes as they allow. A timing speaks for sizes up to twice its own.
VerificationPlan plan_verification(const Tuning& tuning, const Layout& layout, const Plan& plan);
// For each collective that the setting can change, at a few sizes.
std::vector<LegalCalls> legal_calls_for(const LaunchSetting& setting, const Layout& layout);
// What timing the check once may take, by the bytes that it moves.
double guessed_seconds(const Check& check, const Machine& machine, const Pace& pace);

}  // namespace hatmpi
