#include "verify/conformance.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

constexpr int after_last_call = 1000;

// A call with an awkward datatype takes many times longer than a plain one, and the first on a new
// communicator may have connections to make, which takes about as long as a launch.
double patience_for(const LegalCalls& calls, double call_seconds, double start_seconds) {
  const Bytes buffer = buffer_bytes(calls.collective, calls.ranks, calls.bytes);
  return 5 + 3 * start_seconds + 300 * call_seconds + 2e-7 * static_cast<double>(buffer);
}

}  // namespace

std::optional<Conformance::FailedCall> Conformance::first_failure(const LegalCalls& calls,
                                                                  int first, int last,
                                                                  bool with_bundle) {
  const std::string request = fmt::format(
      "conform collective={} ranks={} ranks_per_node={} bytes={} first={} last={} commutative={:d} "
      "valid_types={:d}",
      calls.name(), calls.ranks, calls.ranks_per_node, calls.bytes, first, last,
      assumed_.contains(Assumption::commutative), assumed_.contains(Assumption::valid_types));
  Session& session = launches_.session(with_bundle);
  try {
    const auto wrong = session.ask(request, patience_);
    if (wrong.empty()) return std::nullopt;
    return FailedCall{std::stoi(wrong[0].at("index")), wrong[0].at("call"), "gave a wrong result"};
  } catch (const JobFailure& failure) {
    launches_.end();
    const std::string how = failure.hung ? "hung" : "crashed";
    if (failure.trying.empty()) return FailedCall{first, "making_its_communicators", how, true};
    return FailedCall{std::stoi(failure.trying.at("index")), failure.trying.at("call"), how, true};
  }
}

// Up to the first that ends the job.
std::vector<Conformance::FailedCall> Conformance::failures_from(const LegalCalls& calls,
                                                                int first) {
  const std::set<int> skipped = calls.indirect ? excused_[calls.name()] : std::set<int>{};
  std::vector<FailedCall> failures;
  while (first < after_last_call && (failures.empty() || !failures.back().ended_job)) {
    const auto next = skipped.lower_bound(first);
    const int end = next != skipped.end() ? *next : after_last_call;
    const auto failure = first < end ? first_failure(calls, first, end - 1, true) : std::nullopt;
    if (failure) failures.push_back(*failure);
    first = (failure ? failure->index : end) + 1;
  }
  return failures;
}

Text Conformance::broken_call(const LegalCalls& calls, double call_seconds) {
  patience_ = std::min(patience_for(calls, call_seconds, launches_.site().seconds_per_launch()),
                       launches_.site().timeout_seconds);
  int accidents = 0;
  for (int first = 0; first < after_last_call;) {
    std::vector<FailedCall> failures = failures_from(calls, first);
    if (failures.empty()) break;
    first = failures.back().ended_job ? failures.back().index + 1 : after_last_call;
    const int earliest = failures[0].index;
    std::erase_if(failures, [&](const FailedCall& failure) {
      const bool fails_anyway =
          first_failure(calls, failure.index, failure.index, false).has_value();
      if (fails_anyway) excused_[calls.name()].insert(failure.index);
      return fails_anyway;
    });
    for (const auto& failure : failures) {
      // A node may go down, and an earlier failure may have damaged the job's memory. But a first
      // wrong result is never bad luck, and neither is a job that keeps dying for no other reason.
      const bool is_first = failure.index == earliest;
      const bool counts =
          is_first && (!failure.ended_job || ++accidents == policy::launch_attempts);
      if (!counts && !first_failure(calls, failure.index, failure.index, true)) continue;
      return fmt::format("{} ({}) {} at {} on {} ranks, and works without the bundle", calls.name(),
                         replace_all(failure.name, "_", " "), failure.how,
                         format_bytes(calls.bytes), calls.ranks);
    }
  }
  return std::nullopt;
}

}  // namespace hatmpi
