#include "report/chart_sections.hpp"

#include <fmt/format.h>

#include <set>

#include "decide/candidates.hpp"
#include "report/charts.hpp"
#include "report/html.hpp"
#include "report/predicted_times.hpp"

namespace hatmpi {
namespace {

std::vector<RankBlock> blocks_with_rules(const Tuning& tuning, Collective collective) {
  if (!tuning.collectives.contains(collective)) return {};
  std::vector<RankBlock> blocks = tuning.collectives.at(collective);
  std::erase_if(blocks, [](const RankBlock& block) {
    return std::ranges::all_of(
        block.sizes, [](const Decision& decision) { return decision.choice.is_default(); });
  });
  return blocks;
}

struct Latencies {
  Shape shape;
  Origin origin = Origin::predicted;
  std::map<Choice, std::map<Bytes, double>> times = {};
};

// Of the largest measured job, and if possible of one that has a rule.
Latencies measured_latencies(Collective collective, const std::vector<RankBlock>& ruled,
                             const TimeTable& table) {
  const auto merit = [&](const Shape& shape) {
    return std::pair(std::ranges::any_of(ruled,
                                         [&](const RankBlock& block) {
                                           return block.min_ranks <= shape.ranks &&
                                                  shape.ranks <= block.max_ranks;
                                         }),
                     shape);
  };
  Latencies found{};
  for (const auto& [cell, times] : table) {
    if (cell.collective != collective) continue;
    if (found.times.empty() || merit(found.shape) < merit(cell.shape)) found = {cell.shape};
    if (cell.shape != found.shape) continue;
    for (const auto& [choice, timing] : times) {
      found.times[choice][cell.bytes] = timing.time_us;
      found.origin = timing.origin;
    }
  }
  return found;
}

Latencies predicted_latencies(const Machine& machine, Collective collective, const Shape& shape,
                              const Model& model) {
  Latencies found{shape};
  std::vector<Cell> cells;
  for (const Bytes bytes : size_grid(collective, 4 * MiB))
    cells.push_back({collective, shape, bytes});
  for (const auto& [cell, times] : predicted_times(machine, model, cells)) {
    for (const auto& [choice, timing] : times) found.times[choice][cell.bytes] = timing.time_us;
  }
  return found;
}

// One for each level, unless they are alike.
std::string choice_maps(const Manifest& manifest, Collective collective) {
  const auto map_at = [&](Level level) {
    const std::vector<RankBlock> blocks = blocks_with_rules(manifest.at(level), collective);
    return blocks.empty() ? element("p", "The default stays everywhere.")
                          : choice_map(collective, blocks);
  };
  const auto titled = [](const std::string& levels, const std::string& map) {
    return "<div>" + element("h3", "Choice by ranks and size at " + levels) + map + "</div>";
  };
  const std::string safe = map_at(Level::safe);
  const std::string fast = map_at(Level::fast);
  return safe == fast ? titled("both levels", safe)
                      : titled("the safe level", safe) + titled("the fast level", fast);
}

}  // namespace

std::string threshold_section(const Tuning& tuning, const Dataset& dataset, const Model& model) {
  ProtocolCurves curves = protocol_curves(dataset.protocols);
  const bool measured = !curves.empty();
  const std::vector<Path> paths = paths_of(tuning.layout);
  if (!measured)
    curves = model.thresholds_for(tuning.machine, paths.back()).predict(tuning.machine, paths);
  const bool inferred = measured && curves.rbegin()->second.origin == Origin::inferred;
  std::string text = element("h2", "Eager and rendezvous");
  text += element(
      "p",
      inferred   ? "Inferred from a log of UCX's default, which ran one protocol at each size."
      : measured ? "Measured time per message."
                 : "Predicted by the bundled model; nothing here was measured on this machine.",
      "quiet");
  if (!tuning.thresholds.live)
    text += element("p", "The threshold stays at UCX's default: " + tuning.thresholds.reason + ".");
  std::vector<Series> series;
  std::string charts;
  for (const auto& [key, curve] : curves) {
    series = {{"eager", "#0072b2"}, {"rendezvous", "#d55e00"}};
    for (const auto& [bytes, times] : curve.sizes) {
      series[0].points[bytes] = times.eager_us;
      series[1].points[bytes] = times.rendezvous_us;
    }
    std::vector<Marker> markers{
        {"default " + format_bytes(curve.default_threshold), curve.default_threshold}};
    if (const auto now = tuning.thresholds.in_force().in_force(key.first, key.second))
      markers.push_back({"tuned " + format_bytes(*now), *now, true});
    charts +=
        "<div>" +
        element("h3", fmt::format("{}, {} sends",
                                  key.first == Path::intra ? "Within a node" : "Between nodes",
                                  name_of(key.second))) +
        latency_chart(series, markers, 350, 220) + "</div>";
  }
  return text + legend(series) + "<div class=\"row\">" + charts + "</div>\n";
}

std::string collective_section(const Manifest& manifest, Collective collective,
                               const TimeTable& table, const Model& model) {
  std::vector<RankBlock> ruled = blocks_with_rules(manifest.at(Level::safe), collective);
  append(ruled, blocks_with_rules(manifest.at(Level::fast), collective));
  Latencies latencies = measured_latencies(collective, ruled, table);
  if (latencies.times.empty()) {
    if (ruled.empty()) return {};
    const int ranks = std::ranges::max(ruled, {}, &RankBlock::max_ranks).max_ranks;
    const Tuning& tuning = manifest.tuning;
    latencies = predicted_latencies(tuning.machine, collective,
                                    Shape::packed(ranks, tuning.layout.densest()), model);
  }
  std::set<Choice> shown;
  for (const auto& entry : latencies.times) shown.insert(entry.first);
  for (const auto& block : ruled) {
    for (const auto& decision : block.sizes) shown.insert(decision.choice);
  }
  std::vector<Series> series;
  std::vector<Strings> barrier_rows{{"algorithm", "time"}};
  for (const auto& choice : shown) {
    series.push_back({describe(collective, choice), colour_of(choice),
                      choice.component != Component::tuned || choice.has_parameters()});
    if (!latencies.times.contains(choice)) continue;
    series.back().points = latencies.times.at(choice);
    barrier_rows.push_back(
        {series.back().label, fmt::format("{:.3g} µs", series.back().points.begin()->second)});
  }
  return element("h2", name_of(collective)) + legend(series) + "<div class=\"row\">" +
         choice_maps(manifest, collective) + "<div>" +
         element("h3",
                 fmt::format("Latency on {} ranks, {}: {}", latencies.shape.ranks,
                             quantity(latencies.shape.nodes, "node"), name_of(latencies.origin))) +
         (collective == Collective::barrier ? html_table(barrier_rows)
                                            : latency_chart(series, {}, 400, 260)) +
         "</div></div>\n" +
         element("p",
                 "Solid ranges were measured, hatched ones predicted or counted, and dotted ones "
                 "simulated. Grey ranges and other rank counts keep the default.",
                 "quiet legend");
}

}  // namespace hatmpi
