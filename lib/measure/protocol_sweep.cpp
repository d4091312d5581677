#include "measure/protocol_sweep.hpp"

#include <set>

#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "support/progress.hpp"

namespace hatmpi {
namespace {

constexpr Bytes largest_default = 4 * MiB;
constexpr int searching_patience_us = 10'000;
constexpr int confirming_patience_us = 300'000;

// To within a 64th, and exactly when it is a power of two. A busy node can make an eager send look
// late, but never a rendezvous look eager. So the answer is looked at again with more patience, and
// the search goes on above it if it proves eager after all.
Bytes find_default_threshold(Session& session, Path path, Send send) {
  Bytes eager_up_to = 0;
  const auto is_eager = [&](Bytes bytes, int patience_us) {
    if (bytes > eager_up_to &&
        has_text(observe_protocols(session, path, send, bytes, patience_us), "e"))
      eager_up_to = bytes;
    return bytes <= eager_up_to;
  };
  while (true) {
    Bytes high = 256;
    while (high < largest_default && is_eager(high, searching_patience_us)) high *= 2;
    Bytes low = high / 2;
    for (int halvings = 0; halvings < 6; ++halvings) {
      const Bytes middle = (low + high) / 2;
      (is_eager(middle, searching_patience_us) ? low : high) = middle;
    }
    if (high >= largest_default || !is_eager(high, confirming_patience_us)) return high;
  }
}

std::vector<ProtocolMeasurement> time_protocols(Session& session, ProtocolMeasurement point,
                                                const Pace& pace) {
  const auto answers =
      session.ask(fmt::format("protocols path={} send={} bytes={} {}", name_of(point.path),
                              name_of(point.send), point.bytes, pace.request_fields()));
  std::vector<ProtocolMeasurement> rows;
  for (const Protocol protocol : {Protocol::site_default, Protocol::eager, Protocol::rendezvous}) {
    const Answer& answer = answers.at(rows.size());
    if (answer.at("right") != "1")
      throw RunError("UCX delivered wrong data at {}", format_bytes(point.bytes));
    const auto times = times_in(answer);
    point.protocol = protocol;
    point.time_us = round_to_digits(median(times), 5);
    point.samples = std::stoll(answer.at("samples"));
    point.spread = round_to_digits(relative_error_of_median(times), 2);
    rows.push_back(point);
  }
  return rows;
}

}  // namespace

std::string observe_protocols(Session& session, Path path, Send send, Bytes bytes,
                              int patience_us) {
  return session
      .ask(fmt::format("buffering path={} send={} bytes={} patience_us={}", name_of(path),
                       name_of(send), bytes, patience_us))
      .at(0)
      .at("protocols");
}

Text sweep_protocols(const Site& site, const Shape& job, const Pace& pace, Environment settings,
                     bool allow_tcp_fallback, Journal& journal) {
  settings.merge(without_installed_bundle(site.machine));
  std::set<std::tuple<Path, Send, Bytes>> known;
  for (const auto& row : journal.dataset().protocols) {
    if (row.job == job) known.emplace(row.path, row.send, row.bytes);
  }
  std::unique_ptr<Session> session;
  for (const Path path : paths_of(layout_of(job))) {
    std::map<bool, std::optional<Bytes>> defaults;
    for (const Send send : all_sends) {
      for (const Bytes bytes : protocol_sizes()) {
        if (known.contains({path, send, bytes})) continue;
        if (!session) {
          log_step("comparing eager and rendezvous");
          session = site.launch(site.job(job.nodes, job.ranks_per_node()), settings);
          if (!allow_tcp_fallback) require_fabric_in_use(*session, site.machine);
        }
        // Stopping here ends the job cleanly, where the deadline itself would kill it.
        if (site.seconds_left() < 0.2) throw OutOfTime();
        auto& default_threshold = defaults[send == Send::blocking];
        if (!default_threshold && session->pml() == "ucx")
          default_threshold = find_default_threshold(*session, path, send);
        journal.record(time_protocols(
            *session, {path, send, {}, bytes, 0, 0, {}, default_threshold, job}, pace));
      }
    }
  }
  return session ? Text(session->pml()) : std::nullopt;
}

}  // namespace hatmpi
