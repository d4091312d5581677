// Waiting and polling, whose time goes to the requests that complete.
#include "requests.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "buffering_log.hpp"
#include "call_log.hpp"
#include "interpose.hpp"
#include "message_log.hpp"

namespace trace {
namespace {

// Newest first.
using Bucket = std::array<Pending, 4>;
constexpr unsigned bucket_bits = 12;
std::array<Bucket, 1U << bucket_bits> in_flight;

Bucket& bucket_of(MPI_Request request) {
  return in_flight[reinterpret_cast<std::uintptr_t>(request) * golden_ratio >> (64 - bucket_bits)];
}

// On the stack for the usual few requests, because polling loops are hot.
template <typename Value>
class Scratch {
 public:
  explicit Scratch(int count)
      : many_(count > static_cast<int>(few_.size()) ? new Value[count] : nullptr) {}
  Value* data() { return many_ ? many_.get() : few_.data(); }

 private:
  std::array<Value, 16> few_;
  std::unique_ptr<Value[]> many_;
};

// Reading the clock costs more than a poll, so the more a thread has polled, the fewer polls are
// timed, down to one in 256. Each stands for those skipped before it. The gaps are random, so that
// they cannot fall into step with the program or with Open MPI.
template <typename Call>
Timed sampled(const Call& call) {
  ThreadState& thread = this_thread;
  ++thread.polls;
  if (thread.polls_to_skip > 0) {
    --thread.polls_to_skip;
    return {call(), 0};
  }
  const double weight = 1 + thread.poll_gap;
  thread.poll_random = thread.poll_random * 1664525 + 1013904223;
  const auto widest =
      static_cast<unsigned>(std::min<std::uint64_t>(++thread.timed_polls / 16, 511));
  thread.polls_to_skip = thread.poll_gap = (thread.poll_random >> 16U) % (widest + 1);
  const Timed done = timed(call);
  return {done.result, std::max(done.seconds - recorder.clock_seconds(), 0.0) * weight};
}

// Which requests a call completed: `count` of them, the first ones unless there are indices.
struct Completed {
  int count;
  const int* indices;
};

enum class Mode { waits, polls };

void note_successful_poll() {
  if (!call_log.is_on()) return;
  this_thread.call_start = now();
  this_thread.call_seconds = 0;
  this_thread.call_is_poll = true;
}

void book_request(MPI_Request request, const MPI_Status& status, double seconds, double polling) {
  for (Pending& pending : bucket_of(request)) {
    if (pending.request != request) continue;
    if (pending.tally == nullptr)
      return note_receive(std::exchange(pending, {}), status, false, seconds, polling);
    // Kept, because all sends that finish at once share one handle.
    pending.tally->seconds += seconds;
    pending.tally->polling += polling;
  }
  call_log.waited(request);
}

void book(Mode mode, const MPI_Request* requests, const MPI_Status* statuses, Completed completed,
          double seconds) {
  const auto lock = recorder.lock();
  recorder.add_time(seconds);
  this_thread.polled_seconds += seconds;
  const auto request_at = [&](int i) {
    return requests[completed.indices != nullptr ? completed.indices[i] : i];
  };
  int active = 0;
  for (int i = 0; i < completed.count; ++i) active += request_at(i) != MPI_REQUEST_NULL ? 1 : 0;
  if (mode == Mode::polls && active == 0) call_log.add_failed_polls(seconds);
  if (active == 0) return;
  if (mode == Mode::polls) note_successful_poll();
  const double share = std::exchange(this_thread.polled_seconds, 0) / active;
  const double polling = std::max(share - seconds / active, 0.0);
  for (int i = 0; i < completed.count; ++i) {
    if (request_at(i) != MPI_REQUEST_NULL) book_request(request_at(i), statuses[i], share, polling);
  }
}

// `call` takes the statuses to fill, which we need even when the application does not.
template <Mode mode, typename Call, typename Outcome>
int complete(int count, const MPI_Request* requests, MPI_Status* statuses, const Call& call,
             const Outcome& outcome) {
  if (!is_recorded() || count <= 0 || requests == nullptr) return call(statuses);
  Scratch<MPI_Request> before(count);
  for (int i = 0; i < count; ++i) before.data()[i] = requests[i];
  Scratch<MPI_Status> own(statuses == MPI_STATUSES_IGNORE ? count : 0);
  if (statuses == MPI_STATUSES_IGNORE) statuses = own.data();
  const auto run = [&] { return call(statuses); };
  const Timed done = mode == Mode::polls ? sampled(run) : timed(run);
  const Completed completed = done.result == MPI_SUCCESS ? outcome() : Completed{};
  if (completed.count > 0 || done.seconds > 0)
    book(mode, before.data(), statuses, completed, done.seconds);
  return done.result;
}

// HPCC's RandomAccess polls one request millions of times a second, so an untimed poll that finds
// nothing takes this path of a few instructions.
template <typename Call>
int poll_one(MPI_Request* request, MPI_Status* status, const int* flag, const Call& call) {
  --this_thread.polls_to_skip;
  ++this_thread.polls;
  MPI_Request before = *request;
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  const int result = call(status);
  if (result == MPI_SUCCESS && *flag != 0 && is_recorded())
    book(Mode::polls, &before, status, {1, nullptr}, 0);
  return result;
}

template <typename Call>
int count_probe(const int* flag, const Call& call) {
  if (!is_recorded()) return call();
  const Timed done = sampled(call);
  if (done.seconds > 0) book(Mode::polls, nullptr, nullptr, {}, done.seconds);
  // One that finds its message at once has not waited.
  if (done.result == MPI_SUCCESS && *flag != 0 && this_thread.polls > 1 && call_log.is_on()) {
    const auto lock = recorder.lock();
    note_successful_poll();
    call_log.other("Probe");
  }
  return done.result;
}

Completed one_of(const int* index) { return {*index == MPI_UNDEFINED ? 0 : 1, index}; }
Completed some_of(int count, const int* indices) { return {std::max(count, 0), indices}; }

// Looked up at load time, which spares the short path a check.
const auto real_test = HATMPI_REAL(Test);
const auto real_test_any = HATMPI_REAL(Testany);

__attribute__((noinline)) int slow_test(MPI_Request* request, int* flag, MPI_Status* status) {
  return complete<Mode::polls>(
      1, request, status, [&](MPI_Status* to) { return real_test(request, flag, to); },
      [&] { return some_of(*flag != 0 ? 1 : 0, nullptr); });
}

__attribute__((noinline)) int slow_test_any(int count, MPI_Request* requests, int* index, int* flag,
                                            MPI_Status* status) {
  return complete<Mode::polls>(
      count, requests, status,
      [&](MPI_Status* to) { return real_test_any(count, requests, index, flag, to); },
      [&] { return one_of(index); });
}

}  // namespace

void remember(const Pending& pending) {
  Bucket& bucket = bucket_of(pending.request);
  const auto holding = [&](MPI_Request request) {
    return std::find_if(bucket.begin(), bucket.end(),
                        [&](const Pending& other) { return other.request == request; });
  };
  auto* slot = holding(pending.request);
  if (slot == bucket.end()) slot = std::min(holding(nullptr), bucket.end() - 1);
  std::move_backward(bucket.begin(), slot, slot + 1);
  bucket.front() = pending;
}

void note_receive(const Pending& receive, const MPI_Status& status, bool blocking, double seconds,
                  double polling) {
  int cancelled = 0;
  if (!blocking) PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0 || status.MPI_SOURCE < 0) return;
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  const int peer = receive.group->world_rank(status.MPI_SOURCE);
  recorder.add_receiving(peer, bytes, seconds, polling);
  // The others were logged when they were started.
  if (blocking) buffering_log.posted(peer, bytes);
  if (peer >= 0) message_log.received(peer, {receive.address, bytes});
  call_log.received({receive.communicator, peer, status.MPI_TAG}, bytes, receive.request);
}

HATMPI_WRAP(Wait, MPI_Request* request, MPI_Status* status) {
  return complete<Mode::waits>(
      1, request, status, [&](MPI_Status* to) { return HATMPI_REAL(Wait)(request, to); },
      [] { return some_of(1, nullptr); });
}

HATMPI_WRAP(Waitall, int count, MPI_Request* requests, MPI_Status* statuses) {
  return complete<Mode::waits>(
      count, requests, statuses,
      [&](MPI_Status* to) { return HATMPI_REAL(Waitall)(count, requests, to); },
      [&] { return some_of(count, nullptr); });
}

HATMPI_WRAP(Waitany, int count, MPI_Request* requests, int* index, MPI_Status* status) {
  return complete<Mode::waits>(
      count, requests, status,
      [&](MPI_Status* to) { return HATMPI_REAL(Waitany)(count, requests, index, to); },
      [&] { return one_of(index); });
}

HATMPI_WRAP(Waitsome, int count, MPI_Request* requests, int* done, int* indices,
            MPI_Status* statuses) {
  return complete<Mode::waits>(
      count, requests, statuses,
      [&](MPI_Status* to) { return HATMPI_REAL(Waitsome)(count, requests, done, indices, to); },
      [&] { return some_of(*done, indices); });
}

HATMPI_WRAP(Test, MPI_Request* request, int* flag, MPI_Status* status) {
  if (this_thread.polls_to_skip == 0 || request == nullptr) return slow_test(request, flag, status);
  return poll_one(request, status, flag,
                  [=](MPI_Status* to) { return real_test(request, flag, to); });
}

HATMPI_WRAP(Testall, int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  return complete<Mode::polls>(
      count, requests, statuses,
      [&](MPI_Status* to) { return HATMPI_REAL(Testall)(count, requests, flag, to); },
      [&] { return some_of(*flag != 0 ? count : 0, nullptr); });
}

HATMPI_WRAP(Testany, int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
  if (this_thread.polls_to_skip == 0 || count != 1 || requests == nullptr) {
    return slow_test_any(count, requests, index, flag, status);
  }
  return poll_one(requests, status, flag,
                  [=](MPI_Status* to) { return real_test_any(1, requests, index, flag, to); });
}

HATMPI_WRAP(Testsome, int count, MPI_Request* requests, int* done, int* indices,
            MPI_Status* statuses) {
  return complete<Mode::polls>(
      count, requests, statuses,
      [&](MPI_Status* to) { return HATMPI_REAL(Testsome)(count, requests, done, indices, to); },
      [&] { return some_of(*done, indices); });
}

HATMPI_WRAP(Iprobe, int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return count_probe(flag, [&] { return HATMPI_REAL(Iprobe)(source, tag, comm, flag, status); });
}

HATMPI_WRAP(Improbe, int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
            MPI_Status* status) {
  const int result = count_probe(
      flag, [&] { return HATMPI_REAL(Improbe)(source, tag, comm, flag, message, status); });
  if (result == MPI_SUCCESS && *flag != 0 && is_recorded()) {
    const auto lock = recorder.lock();
    remember_probed(*message, comm);
  }
  return result;
}

}  // namespace trace
