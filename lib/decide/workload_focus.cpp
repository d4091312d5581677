#include "decide/workload_focus.hpp"

#include "support/error.hpp"
#include "workload/reach.hpp"

namespace hatmpi {
namespace {

// A range's weight holds from its first size, and drops to nothing after its last.
void weigh_messages(const Profile& profile, ThresholdOptions& thresholds) {
  double busiest = 1e-9;
  for (const auto& row : profile.point_to_point) busiest = std::max(busiest, row.usage.seconds);
  // An entry, even of nothing, says that only this application's messages count.
  thresholds.weights[{Path::intra, Send::blocking}][0] = 0;
  for (const auto& [path, send, usage] : profile.point_to_point) {
    // A profile cannot tell one Isend from a window of them.
    for (const Send style : send == Send::blocking
                                ? std::vector{send}
                                : std::vector{Send::nonblocking, Send::windowed}) {
      auto& weights = thresholds.weights[{path, style}];
      weights.try_emplace(0);
      weights.try_emplace(usage.max_bytes + 1);
      weights[usage.min_bytes] += usage.seconds / busiest;
    }
  }
}

}  // namespace

void focus_on(const Profile& profile, TuningOptions& options) {
  for (const auto& [assumption, met] : profile.assumptions) {
    if (met != Met::no) continue;
    const std::string finding =
        "the profile shows that the program is not one that " + explanation_of(assumption);
    if (options.rules.assumes(assumption)) {
      throw InputError("{}, so {} could break it", finding,
                       options.rules.level == Level::fast      ? "--level fast"
                       : assumption == Assumption::commutative ? "--assume-commutative"
                                                               : "--min-threshold");
    }
    options.notes.push_back(finding + ", so it must keep to the safe level");
  }
  const bool takes_all = !options.names_calls();
  const std::vector<Collective> asked = std::exchange(options.collectives, {});
  for (const auto& row : profile.nonblocking_collectives) {
    const auto traffic = nonblocking_traffic(row.collective);
    if (takes_all && traffic && !contains(options.settings.nonblocking, *traffic))
      options.settings.nonblocking.push_back(*traffic);
  }
  for (const auto& row : profile.collectives) {
    const bool wanted = takes_all ? is_tunable(row.collective) : contains(asked, row.collective);
    if (!wanted || row.shape.ranks < 2) continue;
    if (!contains(options.collectives, row.collective))
      options.collectives.push_back(row.collective);
    // Rules hold from a measured size upwards, so the range's first size is needed beside its mean.
    for (const Bytes bytes : {row.usage.min_bytes, row.usage.mean_bytes()})
      options.focus[{row.collective, row.shape, bytes}] += row.usage.seconds / 2;
  }
  weigh_messages(profile, options.thresholds);
  options.for_application = true;
  options.notes.push_back(ceiling_text(profile));
}

}  // namespace hatmpi
