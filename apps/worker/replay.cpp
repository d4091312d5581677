#include "replay.hpp"

#include <chrono>
#include <thread>

#include "replay_calls.hpp"
#include "request.hpp"

namespace worker {
namespace {

using ReplayClock = std::chrono::steady_clock;

// In place of computation. Messages make progress only where the program polled.
void stay_busy(const ReplayStep& step, MPI_Comm job) {
  if (step.gap == 0) return;
  const std::chrono::nanoseconds gap(step.gap);
  auto now = ReplayClock::now();
  const auto end = now + gap;
  const auto between_polls = gap / (step.polls + 1);
  for (auto poll = now + between_polls; now < end; now = ReplayClock::now()) {
    // A rank that shares its core would otherwise sleep through the end of its gap.
    if (std::min(poll, end) - now > std::chrono::microseconds(5)) std::this_thread::yield();
    if (now < poll) continue;
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, job, &found, MPI_STATUS_IGNORE);
    poll = now + between_polls;
  }
}

double seconds_of(ReplayPart& part) {
  ReplayCalls calls(part);
  // By then, the program had made its connections and set up its collectives.
  if (!part.starts_with_the_run) {
    for (size_t i = 0; i < part.steps.size(); ++i) calls.make(i);
    calls.complete_the_rest();
  }
  MPI_Barrier(part.job);
  const auto start = ReplayClock::now();
  for (size_t i = 0; i < part.steps.size(); ++i) {
    stay_busy(part.steps[i], part.job);
    calls.make(i);
  }
  calls.complete_the_rest();
  return std::chrono::duration<double>(ReplayClock::now() - start).count();
}

}  // namespace

void replay(const std::string& path) {
  ReplayPart part = load_part(path, find_placement());
  double seconds = part.job != MPI_COMM_NULL ? seconds_of(part) : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request);
  wait_quietly(request);
  reply("replayed seconds=" + comma_list({seconds}));
}

}  // namespace worker
