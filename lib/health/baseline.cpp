#include "health/baseline.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "dataset/time_table.hpp"
#include "health/shifts.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

using RatiosBySubject = std::map<std::string, Ratios>;

std::string reach_text(bool between_nodes) {
  return between_nodes ? " between nodes" : " within a node";
}

std::string shape_text(const Shape& shape) {
  return fmt::format("{} ranks on {}", shape.ranks, quantity(shape.nodes, "node"));
}

void keep_least(std::map<Bytes, double>& curve, Bytes bytes, double time_us) {
  double& least = curve.try_emplace(bytes, time_us).first->second;
  least = std::min(least, time_us);
}

class RunComparer {
 public:
  RunComparer(const Dataset& before, const Dataset& after) : before_(before), after_(after) {}

  RunComparison run() {
    add_collectives();
    add_messages();
    add_links();
    result_.machine = differences(before_.machine, after_.machine);
    std::erase_if(result_.machine, [](const Difference& one) { return one.unchecked; });
    note_settings();
    result_.timings = all_.size();
    if (all_.empty()) return result_;
    result_.ratio = std::exp(median(all_));
    find_shifts();
    return result_;
  }

 private:
  double add(const std::string& subject, Bytes bytes, const std::string& group, double before,
             double after) {
    all_.push_back(std::log(after / before));
    by_subject_[subject][bytes][group].push_back(all_.back());
    return all_.back();
  }

  void add_collectives() {
    const TimeTable old_table = tabulate(before_.measurements);
    std::map<Collective, CurvePair> curves;
    for (const auto& [cell, times] : tabulate(after_.measurements)) {
      const auto old_times = old_table.find(cell);
      if (old_times == old_table.end()) continue;
      for (const auto& [choice, now] : times) {
        const auto then = old_times->second.find(choice);
        if (then == old_times->second.end() || then->second.statistic != now.statistic ||
            then->second.origin != Origin::measured || now.origin != Origin::measured)
          continue;
        const std::string name = name_of(cell.collective);
        const std::string shape = shape_text(cell.shape);
        by_shape_["all collectives with " + shape][cell.bytes][name].push_back(
            add(name + reach_text(cell.shape.nodes > 1), cell.bytes, shape, then->second.time_us,
                now.time_us));
        CurvePair& curve = curves[cell.collective];
        if (const auto title = fmt::format("{}, {}", name, shape); curve.title != title)
          curve = {title};
        keep_least(curve.before, cell.bytes, then->second.time_us);
        keep_least(curve.after, cell.bytes, now.time_us);
      }
    }
    for (const auto& entry : curves) result_.curves.push_back(entry.second);
  }

  // Eager and rendezvous are each forced here, so the threshold in force does not matter.
  void add_messages() {
    const auto key = [](const ProtocolMeasurement& row) {
      return std::tuple(row.job, row.path, row.send, row.protocol, row.bytes);
    };
    std::map<decltype(key({})), double> old_times;
    for (const auto& row : before_.protocols) old_times[key(row)] = row.time_us;
    std::map<Path, CurvePair> curves;
    for (const auto& row : after_.protocols) {
      const auto then = old_times.find(key(row));
      if (then == old_times.end() || row.protocol == Protocol::site_default) continue;
      const std::string subject = "messages" + reach_text(row.path == Path::inter);
      add(subject, row.bytes, name_of(row.protocol), then->second, row.time_us);
      if (row.send != Send::blocking) continue;
      curves[row.path].title = subject;
      keep_least(curves[row.path].before, row.bytes, then->second);
      keep_least(curves[row.path].after, row.bytes, row.time_us);
    }
    for (const auto& entry : curves) result_.curves.push_back(entry.second);
  }

  // The tests within a node depend on the ranks per node, which need not be the same.
  void add_links() {
    std::map<std::string, std::array<std::vector<double>, 2>> times;
    for (const Dataset* run : {&before_, &after_}) {
      for (const auto& figure : run->run.health) {
        if (is_between_nodes(figure.test))
          times[test_text(figure.test, figure.rail)]
              .at(run == &after_ ? 1 : 0)
              .push_back(figure.time_us);
      }
    }
    for (const auto& [test, runs] : times) {
      if (!runs[0].empty() && !runs[1].empty())
        add("a typical node's " + test, 0, {}, median(runs[0]), median(runs[1]));
    }
  }

  void note_settings() {
    const auto labels_in = [](const Dataset& dataset) {
      std::set<std::string> labels;
      for (const auto& row : dataset.measurements) labels.insert(row.settings);
      labels.erase("");
      return join({labels.begin(), labels.end()}, ", ");
    };
    const std::string then = labels_in(before_);
    const std::string now = labels_in(after_);
    if (then.empty() || now.empty() || then == now) return;
    result_.notes.push_back(fmt::format(
        "The collectives ran under other settings, which can also change their times: {}, and now "
        "{}.",
        then, now));
  }

  void find_shifts() {
    if (by_shape_.size() == 1) by_shape_.clear();
    size_t sizes = 0;
    for (const auto* series : {&by_subject_, &by_shape_}) {
      for (const auto& entry : *series) sizes += entry.second.size();
    }
    const double chance = policy::baseline_error_chance / static_cast<double>(sizes);
    auto& shifts = result_.shifts;
    for (const auto& [subject, ratios] : by_subject_)
      append(shifts, shifts_in(subject, ratios, chance));
    // What only some job sizes suffer, as from a bad upper switch, is outvoted above.
    const std::vector<Shift> by_call = shifts;
    for (const auto& [subject, ratios] : by_shape_) {
      for (const auto& shift : shifts_in(subject, ratios, chance)) {
        const auto shows_it = [&](const Shift& other) {
          return other.is_slower() == shift.is_slower() && other.from_bytes <= shift.to_bytes &&
                 shift.from_bytes <= other.to_bytes;
        };
        if (std::none_of(by_call.begin(), by_call.end(), shows_it)) shifts.push_back(shift);
      }
    }
    std::stable_sort(shifts.begin(), shifts.end(),
                     [](const Shift& a, const Shift& b) { return a.ratio > b.ratio; });
  }

  const Dataset& before_;
  const Dataset& after_;
  RatiosBySubject by_subject_;
  RatiosBySubject by_shape_;
  std::vector<double> all_;
  RunComparison result_;
};

}  // namespace

RunComparison compare_runs(const Dataset& before, const Dataset& after) {
  return RunComparer(before, after).run();
}

}  // namespace hatmpi
