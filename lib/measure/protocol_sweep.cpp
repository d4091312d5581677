#include "measure/protocol_sweep.hpp"

#include <set>

#include "measure/live.hpp"
#include "numerics/statistics.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// To within a 64th, and exactly when it is a power of two.
Bytes find_default_threshold(Session& session, Path path, Send send) {
  const auto is_eager = [&](Bytes bytes) {
    // A busy node can make an eager send look late, but never a rendezvous look eager.
    return has_text(observe_protocols(session, path, send, bytes, 10'000), "e");
  };
  Bytes high = 256;
  while (high < 4 * MiB && is_eager(high)) high *= 2;
  Bytes low = high / 2;
  for (int halvings = 0; halvings < 6; ++halvings) {
    const Bytes middle = (low + high) / 2;
    (is_eager(middle) ? low : high) = middle;
  }
  return high;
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

Text sweep_protocols(const Site& site, const Layout& layout, const Pace& pace,
                     bool allow_tcp_fallback, Journal& journal) {
  std::set<std::tuple<Path, Send, Bytes>> known;
  for (const auto& row : journal.dataset().protocols) known.emplace(row.path, row.send, row.bytes);
  std::unique_ptr<Session> session;
  for (const Path path : paths_of(layout)) {
    std::map<bool, std::optional<Bytes>> defaults;
    for (const Send send : all_sends) {
      for (const Bytes bytes : protocol_sizes()) {
        if (known.contains({path, send, bytes})) continue;
        if (!session) {
          log_info("comparing eager and rendezvous");
          session = site.launch(site.job(std::min(layout.nodes, 2), std::min(layout.densest(), 2)),
                                without_installed_bundle(site.machine));
          if (!allow_tcp_fallback) require_fabric_in_use(*session, site.machine);
        }
        // Stopping here ends the job cleanly, where the deadline itself would kill it.
        if (site.seconds_left() < 0.2) throw OutOfTime();
        auto& default_threshold = defaults[send == Send::blocking];
        if (!default_threshold && session->pml() == "ucx")
          default_threshold = find_default_threshold(*session, path, send);
        journal.record(
            time_protocols(*session, {path, send, {}, bytes, 0, 0, {}, default_threshold}, pace));
      }
    }
  }
  return session ? Text(session->pml()) : std::nullopt;
}

}  // namespace hatmpi
