#include "decide/workload_focus.hpp"

#include "support/error.hpp"
#include "workload/reach.hpp"

namespace hatmpi {
namespace {

// A range's weight holds from its first size, and drops to nothing after its last.
void weigh_messages(const Profile& profile, ThresholdOptions& thresholds) {
  const std::vector<MessageUsage> messages = messages_of(profile);
  double busiest = 1e-9;
  for (const auto& row : messages) busiest = std::max(busiest, row.usage.seconds);
  // An entry, even of nothing, says that only this application's messages count.
  thresholds.weights[{Path::intra, Send::blocking}][0] = 0;
  for (const auto& [path, send, usage] : messages) {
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

void check_assumptions(const Profile& profile, const std::string& name, TuningOptions& options) {
  for (const auto& [assumption, met] : profile.assumptions) {
    if (met != Met::no) continue;
    const std::string finding = fmt::format("the profile shows that {} is not one that {}", name,
                                            explanation_of(assumption));
    if (options.rules.assumes(assumption)) {
      throw InputError("{}, so {} could break it", finding,
                       options.rules.level == Level::fast      ? "--level fast"
                       : assumption == Assumption::commutative ? "--assume-commutative"
                                                               : "--min-threshold");
    }
    options.notes.push_back(finding + ", so it must keep to the safe level");
  }
}

void add_focus(const Profile& profile, const TuningOptions& asked, TuningOptions& options) {
  const bool takes_all = !asked.names_calls();
  for (const auto& row : profile.nonblocking_collectives) {
    const auto traffic = nonblocking_traffic(row.collective);
    if (takes_all && traffic && !contains(options.settings.nonblocking, *traffic))
      options.settings.nonblocking.push_back(*traffic);
  }
  for (const auto& row : profile.collectives) {
    const bool wanted =
        takes_all ? is_tunable(row.collective) : contains(asked.collectives, row.collective);
    if (!wanted || row.shape.ranks < 2) continue;
    if (!contains(options.collectives, row.collective))
      options.collectives.push_back(row.collective);
    // Rules hold from a measured size upwards, so the range's first size is needed beside its mean.
    for (const Bytes bytes : {row.usage.min_bytes, row.usage.mean_bytes()})
      options.focus[{row.collective, row.shape, bytes}] +=
          row.usage.seconds / std::max(profile.wall_seconds, 1e-9) / 2;
  }
}

}  // namespace

void focus_on(const std::map<std::string, Profile>& profiles, TuningOptions& options) {
  const TuningOptions asked = options;
  options.collectives.clear();
  options.for_application = true;
  options.may_trade = profiles.size() == 1;
  for (const auto& [name, profile] : profiles) {
    check_assumptions(profile, options.may_trade ? "the program" : "the program of " + name,
                      options);
    add_focus(profile, asked, options);
    append(options.calls, calls_of(profile, name));
    if (options.may_trade) weigh_messages(profile, options.thresholds);
    options.notes.push_back((options.may_trade ? "" : "in " + name + ", ") + ceiling_text(profile));
  }
}

}  // namespace hatmpi
