#include "call_log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace trace {
namespace {

constexpr size_t most_bytes_of_a_window = 16 << 20;
constexpr size_t most_bytes_of_all_windows = 512 << 20;
constexpr size_t least_bytes_of_a_window = 64 << 10;

double seconds_in_variable(const char* name, double otherwise) {
  const char* milliseconds = std::getenv(name);
  return milliseconds != nullptr
             ? static_cast<double>(std::strtoll(milliseconds, nullptr, 10)) / 1e3
             : otherwise;
}

std::int64_t nanoseconds(double seconds) { return static_cast<std::int64_t>(seconds * 1e9); }

void add_field(std::string& line, std::int64_t value) {
  std::array<char, 24> digits{' '};
  const char* end = std::to_chars(&digits[1], &digits.back(), value).ptr;
  line.append(digits.data(), end - digits.data());
}

// Short, since every line has one.
std::int64_t communicator_key(std::uint64_t group, std::uint64_t copy) {
  return static_cast<std::int64_t>((group + copy) * golden_ratio >> 24U);
}

}  // namespace

void CallLog::start(int world_size) {
  window_seconds_ = seconds_in_variable("OMPI_HATMPI_TRACE_WINDOW_MS", 0);
  if (!is_on()) return;
  wanted_start_ = seconds_in_variable("OMPI_HATMPI_TRACE_FROM_MS", -1);
  room_ = std::clamp(most_bytes_of_all_windows / world_size, least_bytes_of_a_window,
                     most_bytes_of_a_window);
  sent_.resize(world_size);
  received_.resize(world_size);
  windows_[0].number = 0;
  next_start_ = start_of(1);
}

// The length of the run is not known, so each window starts twice as late as the one before. The
// first is also there for a run that ends before the wanted start.
double CallLog::start_of(int window) const {
  if (window == 0) return 0;
  if (wanted_start_ < 0) return std::ldexp(window_seconds_, window - 1);
  return window == 1 && wanted_start_ > 0 ? wanted_start_ : HUGE_VAL;
}

bool CallLog::is_open() {
  if (!is_on()) return false;
  const double time = this_thread.call_start - recorder.started();
  while (time >= next_start_) {
    current_start_ = std::exchange(next_start_, start_of(++current_ + 1));
    Window& window = windows_[current_ % 2];
    window.number = current_;
    window.full_at = -1;
    window.lines.clear();
  }
  return time >= current_start_ && time < current_start_ + window_seconds_ &&
         windows_[current_ % 2].full_at < 0;
}

CallLog::Communicator& CallLog::state_of(MPI_Comm comm) {
  const auto [entry, is_new] = communicators_.try_emplace(comm);
  if (const Group* group = is_new ? recorder.group_of(comm) : nullptr;
      group != nullptr && group->own_rank >= 0)
    entry->second.key = communicator_key(group->id, 0);
  return entry->second;
}

// The ranks of a group make its communicators together, and so in the same order.
void CallLog::created(MPI_Comm comm) {
  if (!is_on() || comm == MPI_COMM_NULL) return;
  const Group* group = recorder.group_of(comm);
  if (group != nullptr && group->own_rank >= 0)
    communicators_[comm] = {communicator_key(group->id, ++copies_by_group_[group->id])};
}

void CallLog::add(const char* name, MPI_Request request, std::initializer_list<std::int64_t> fields,
                  const std::vector<Bytes>& more) {
  ThreadState& thread = this_thread;
  // A poll that found something has not failed.
  const std::int64_t polls =
      std::max<std::int64_t>(std::exchange(thread.polls, 0) - (thread.call_is_poll ? 1 : 0), 0);
  failed_polls_ += polls;
  if (!is_open()) return;
  Window& window = windows_[current_ % 2];
  std::string& lines = window.lines;
  const double time = thread.call_start - recorder.started();
  constexpr size_t widest_field = 21;
  if (lines.size() + widest_field * (more.size() + 16) > room_) {
    window.full_at = time;
    return;
  }
  // Pages that are never written take no memory, and the text is never copied.
  lines.reserve(room_);
  lines += "call ";
  lines += name;
  const auto handle = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(request) >> 3U);
  for (const std::int64_t value :
       {nanoseconds(time - current_start_), nanoseconds(thread.call_seconds), polls,
        std::int64_t{thread.call_is_poll ? 1 : 0}, std::int64_t{handle}})
    add_field(lines, value);
  for (const std::int64_t value : fields) add_field(lines, value);
  for (const std::int64_t value : more) add_field(lines, value);
  lines += '\n';
}

void CallLog::add_message(const char* name, const Envelope& envelope, Bytes bytes,
                          MPI_Request request, std::vector<Counts>& counts) {
  if (!is_on() || envelope.peer < 0) return;
  const std::int64_t lane = (envelope.communicator + envelope.tag) % lanes;
  add(name, request,
      {envelope.communicator, counts[envelope.peer][lane]++, bytes, envelope.peer, envelope.tag,
       lane, envelope.origin.site, envelope.origin.ordinal});
}

void CallLog::sent(const char* name, const Envelope& envelope, Bytes bytes, MPI_Request request) {
  add_message(name, envelope, bytes, request, sent_);
}

void CallLog::received(const Envelope& envelope, Bytes bytes, MPI_Request request) {
  add_message("receive", envelope, bytes, request, received_);
}

void CallLog::posted(MPI_Request request) {
  if (is_on()) add("post", request);
}

void CallLog::waited(MPI_Request request) {
  if (is_on()) add("wait", request);
}

void CallLog::other(const char* name) {
  if (is_on()) add(name, nullptr);
}

void CallLog::collective(const char* name, MPI_Comm comm, const Group& group, Bytes bytes,
                         const CollectiveForm& form, MPI_Request request) {
  Communicator& state = state_of(comm);
  add(name, request,
      {state.key, state.collectives++, bytes, form.root, static_cast<std::int64_t>(group.id),
       form.in_place ? 1 : 0, form.non_commutative ? 1 : 0},
      form.blocks);
}

std::string CallLog::text(double run_seconds) const {
  if (!is_on()) return {};
  const double least_length = wanted_start_ < 0 ? window_seconds_ : 0;
  int number = 0;
  while (start_of(number + 1) + least_length < run_seconds) ++number;
  const Window& window = windows_[number % 2];
  const bool has_calls = window.number == number;
  const double start = start_of(number);
  const double end = std::min(start + window_seconds_, run_seconds);
  std::string text = "window";
  add_field(text, nanoseconds(start));
  add_field(text, nanoseconds((has_calls && window.full_at >= 0 ? window.full_at : end) - start));
  add_field(text, nanoseconds(polled_seconds_ / std::max(static_cast<double>(failed_polls_), 1.0)));
  add_field(text, start == 0 && end == run_seconds && window.full_at < 0 ? 1 : 0);
  return text + '\n' + (has_calls ? window.lines : "");
}

}  // namespace trace
