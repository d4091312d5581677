#include "evaluate/evaluate.hpp"

#include <set>

#include "bundle/routing.hpp"
#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// By whether operations are assumed to commute, then by the method's name.
using MethodScores = std::map<std::pair<bool, std::string>, Score>;
using SiteScores = std::map<Collective, MethodScores>;

// Through the rules as they are written, for each layout that the dataset's rows come from.
Chooser emitted_rules(Posterior& posterior, const Dataset& dataset, Collective collective,
                      const EvidenceRules& rules) {
  std::vector<std::tuple<int, Tuning, RuleSet>> by_layout;
  for (const int per_node : layouts_in(dataset.measurements)) {
    TuningOptions options{{0, {per_node}}, rules};
    for (const auto& row : dataset.measurements) {
      const bool belongs = row.cell.collective == collective && row.cell.shape.fits(per_node);
      if (belongs) options.layout.nodes = std::max(options.layout.nodes, row.cell.shape.nodes);
    }
    Tuning tuning;
    if (options.layout.nodes > 0)
      tuning.collectives[collective] =
          decide_collective(posterior, collective, options, tuning.notes);
    by_layout.emplace_back(per_node, tuning, tuned_rules(tuning));
  }
  return [by_layout](const Cell& cell) {
    for (const auto& [per_node, tuning, written] : by_layout) {
      if (!cell.shape.fits(per_node)) continue;
      Decision decision = tuning.decision_for(cell.collective, cell.shape.ranks, cell.bytes);
      decision.choice = choice_of(
          cell.collective, find_rule(written, cell.collective, cell.shape.ranks,
                                     rule_key(cell.collective, cell.shape.ranks, cell.bytes)));
      return decision;
    }
    return Decision{};
  };
}

// Chosen with hindsight for this dataset; where it was not measured, the default stands in.
Score best_single_algorithm(const Machine& machine, const TimeTable& table, Collective collective,
                            const ScoringRules& rules) {
  std::optional<Score> best;
  for (const auto& algorithm : facts_of(collective).algorithms) {
    const Choice choice = Choice::tuned(algorithm.id);
    if (!is_writable(collective, choice, openmpi_of(machine), rules.assume_commutative)) continue;
    int measured = 0;
    const Score score = score_choices(machine, table, collective, rules, [&](const Cell& cell) {
      const bool known = table.at(cell).contains(
          after_fallbacks(collective, choice, cell.shape.ranks, cell.bytes));
      measured += known ? 1 : 0;
      return Decision{0, known ? choice : Choice{}};
    });
    if (2 * measured >= score.cells() && (!best || score.slowdown() < best->slowdown()))
      best = score;
  }
  return best.value_or(Score{});
}

void score_dataset(const Model& model, const Dataset& dataset, const EvaluationOptions& options,
                   SiteScores& scores) {
  const Machine& machine = dataset.machine;
  const TimeTable table = tabulate(dataset.measurements);
  Posterior posterior(
      model, machine,
      options.evidence != nullptr ? options.evidence->measurements : std::vector<Measurement>{});
  for (const auto collective : options.collectives) {
    for (const bool commutative : {false, true}) {
      const ScoringRules rules{commutative, options.one_node};
      const Score untouched =
          score_choices(machine, table, collective, rules, [](const Cell&) { return Decision{}; });
      if (untouched.cells() == 0) continue;
      MethodScores& methods = scores[collective];
      methods[{commutative, "default"}].add(untouched);
      methods[{commutative, "best_single"}].add(
          best_single_algorithm(machine, table, collective, rules));
      Assumptions assumed = options.level == Level::fast ? all_assumptions : Assumptions{};
      assumed.erase(Assumption::commutative);
      if (commutative) assumed.insert(Assumption::commutative);
      for (const Trust trust : {Trust::confident, Trust::all}) {
        const Chooser chooser = emitted_rules(posterior, dataset, collective, {trust, assumed});
        methods[{commutative, name_of(trust)}].add(
            score_choices(machine, table, collective, rules, chooser));
      }
    }
  }
}

Document result_row(const std::string& site, const std::string& collective,
                    const MethodScores::key_type& method, const Document& figures) {
  Document row{{"site", site},
               {"collective", collective},
               {"assume_commutative", method.first},
               {"method", method.second}};
  row.update(figures);
  return row;
}

Document mean_of(const std::vector<Document>& sites) {
  Document result;
  for (const auto& entry : sites[0].items()) {
    std::vector<double> values;
    for (const auto& site : sites) values.push_back(site[entry.key()].get<double>());
    if (entry.value().is_number_integer())
      result[entry.key()] = std::llround(mean(values) * static_cast<double>(values.size()));
    else
      result[entry.key()] = round_to_digits(mean(values), 4);
  }
  return result;
}

Document evaluation_document(const std::map<std::string, SiteScores>& by_site) {
  constexpr const char* pooled_name = "allreduce+alltoall";
  Document document{{"results", Document::array()}, {"means", Document::array()}};
  std::map<MethodScores::key_type, std::vector<Document>> pooled_by_method;
  for (const auto& [site, collectives] : by_site) {
    MethodScores pooled;
    for (const auto& [collective, methods] : collectives) {
      for (const auto& [method, score] : methods) {
        document["results"].push_back(
            result_row(site, name_of(collective), method, score.document()));
        if (facts_of(collective).tuned_by_default) pooled[method].add(score);
      }
    }
    for (const auto& [method, score] : pooled) {
      document["results"].push_back(result_row(site, pooled_name, method, score.document()));
      pooled_by_method[method].push_back(score.document());
    }
  }
  for (const auto& [method, sites] : pooled_by_method)
    document["means"].push_back(result_row("mean", pooled_name, method, mean_of(sites)));
  return document;
}

}  // namespace

Document evaluate_collectives(const std::vector<Dataset>& datasets,
                              const EvaluationOptions& options) {
  std::map<std::string, SiteScores> by_site;
  for (const auto& dataset : datasets) {
    if (!dataset.measurements.empty()) by_site[dataset.machine.site];
  }
  if (by_site.size() == 1 && options.model == nullptr) {
    throw InputError("holding out a site needs datasets from at least two; give more, or --model");
  }
  for (auto& [site, scores] : by_site) {
    std::vector<const Dataset*> others;
    for (const auto& dataset : datasets) {
      if (dataset.machine.site != site && !dataset.measurements.empty()) others.push_back(&dataset);
    }
    if (options.model == nullptr) log_info("training without " + site);
    const Model model =
        options.model != nullptr ? *options.model : train_model(others, {}, options.seed);
    for (const auto& dataset : datasets) {
      if (dataset.machine.site == site) score_dataset(model, dataset, options, scores);
    }
  }
  return evaluation_document(by_site);
}

}  // namespace hatmpi
