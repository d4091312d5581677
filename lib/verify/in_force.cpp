#include "verify/in_force.hpp"

#include "bundle/routing.hpp"
#include "bundle/settings.hpp"
#include "machine/site_defaults.hpp"
#include "measure/protocol_sweep.hpp"
#include "measure/trace.hpp"

namespace hatmpi {
namespace {

Strings threshold_faults(Session& session, const Thresholds& thresholds) {
  if (!thresholds.any()) return {};
  if (session.pml() != "ucx")
    return {fmt::format("the threshold is not in force: Open MPI uses the {} pml, not UCX",
                        session.pml())};
  Strings faults;
  for (const Path path : paths_of({session.size().nodes, {session.size().ranks_per_node}})) {
    for (const Send send : {Send::blocking, Send::nonblocking}) {
      const auto threshold = thresholds.in_force(path, send);
      if (!threshold || *threshold < 2) continue;
      // An eager send answers at once, so a long wait for it costs nothing.
      const std::string below = observe_protocols(session, path, send, *threshold - 1, 1'000'000);
      const std::string at = observe_protocols(session, path, send, *threshold, 30'000);
      if (!has_text(below, "r") && !has_text(at, "e")) continue;
      faults.push_back(
          fmt::format("the threshold is not in force on every node: {} {}-node sends do not switch "
                      "protocol at {} bytes",
                      name_of(send), name_of(path), *threshold));
    }
  }
  return faults;
}

Strings launch_setting_faults(Session& session, const Tuning& tuning) {
  Environment all = variables_of(tuning.settings());
  for (const auto& entry : tuning.thresholds.in_force().variables()) all.erase(entry.first);
  Strings faults;
  for (const auto& setting : tuning.settings()) {
    if (session.size().ranks() > setting.most_ranks.value_or(max_ranks)) continue;
    Strings expected;
    for (const auto& entry : setting.variables) {
      if (const Text value = variable(all, entry.first))
        expected.push_back(entry.first + "=" + *value);
    }
    for (const auto& kind :
         session.ask("settings variables= files= expected=" + join(expected, ";"))) {
      if (kind.at("expected") == "1") continue;
      faults.push_back(
          fmt::format("{} is not in force on {}; a value that you export wins over the bundle's",
                      describe(setting), kind.at("host")));
    }
  }
  if (const Text pml = variable(all, "OMPI_MCA_pml");
      faults.empty() && pml && *pml != session.pml())
    faults.push_back(fmt::format("Open MPI uses the {} pml, not {}", session.pml(), *pml));
  return faults;
}

}  // namespace

Strings settings_faults(Session& session, const Manifest& manifest) {
  Strings variables;
  Strings files;
  const Environment of_settings = variables_of(manifest.tuning.settings());
  for (const auto& entry : variables_for(manifest.tuning, {}).variables()) {
    if (of_settings.contains(entry.first)) continue;
    (entry.first.ends_with("_filename") ? files : variables).push_back(entry.first);
  }
  const auto kinds = session.ask(fmt::format(
      "settings variables={} files={} expected=", join(variables, ","), join(files, ",")));
  Strings faults;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i].at("readable") != "1") {
      faults.push_back(
          fmt::format("the rules are not in force on {}: they are not set there, or cannot be read",
                      kinds[i].at("host")));
    } else if (i > 0) {
      faults.push_back(
          fmt::format("the bundle is not in force alike: {} has other settings or rules than {}",
                      kinds[i].at("host"), kinds[0].at("host")));
    }
  }
  if (faults.empty()) faults = launch_setting_faults(session, manifest.tuning);
  return faults.empty() ? threshold_faults(session, manifest.tuning.thresholds.in_force()) : faults;
}

RuleProof::RuleProof(const Tuning& tuning)
    : tuning_(tuning), rules_(tuned_rules(tuning)), han_(han_rules(tuning)) {}

std::string place_of(const Check& check, Bytes bytes) {
  return fmt::format("{} at {} on {} ranks", check.operation, format_bytes(bytes), check.ranks);
}

Text RuleProof::fault_in(const Check& check, Bytes bytes, const Answer& answer) const {
  // The rows of a grid can lie differently on the nodes, and so be served differently.
  if (check.kind != CheckKind::plain) return {};
  const std::string place = place_of(check, bytes);
  if (answer.at("agreed") != "1") return place + " ran different algorithms on different ranks";
  if (!check.change || check.change->kind != ChangeKind::rule) return {};
  const Collective collective = from_name<Collective>(check.operation).value();
  const Trace trace = parse_trace(collective, answer.at("ran"));
  const Choice wanted = tuning_.decision_for(collective, check.ranks, bytes).choice;
  // On a thinner layout than it was tuned for, han may keep the call, as it is meant to.
  const Shape shape = Shape::packed(check.ranks, check.ranks_per_node);
  const bool is_even =
      check.ranks % check.ranks_per_node == 0 || !facts_of(collective).han_needs_even_nodes;
  const bool han_keeps = is_even && han_takes(tuning_.running(), collective, shape) &&
                         handed_to(han_.empty() ? tuning_.running().site_han_rules : han_,
                                   {collective, shape, bytes}) != Component::tuned;
  // The key of bytes times ranks can put a size next to a boundary under the neighbouring rule.
  const int algorithm =
      tuning_.forced.contains(collective)
          ? wanted.algorithm
          : find_rule(rules_, collective, check.ranks, rule_key(collective, check.ranks, bytes))
                .algorithm;
  const bool as_wanted = wanted.component == Component::ucc ? trace.ucc
                         : han_keeps                        ? !trace.ucc
                                     : algorithm == 0 || (!trace.ucc && trace.entered == algorithm);
  if (as_wanted) return {};
  const std::string ran = trace.ucc ? "ucc"
                          : trace.entered
                              ? algorithm_name(collective, Choice::tuned(*trace.entered))
                              : "another component";
  return fmt::format("the rules are not in force: {} ran {}, not {}", place, ran,
                     algorithm_name(collective, wanted));
}

}  // namespace hatmpi
