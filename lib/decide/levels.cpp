#include "decide/levels.hpp"

#include <fmt/format.h>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"
#include "settings/ucx_defaults.hpp"

namespace hatmpi {
namespace {

// Another build can lack what the value names, and another release can refuse to read it.
bool names_part_of_the_stack(const std::string& name, const std::string& value) {
  if (name == "UCX_TLS" || name == "UCX_NET_DEVICES") return value != "all";
  if (name == "UCX_RNDV_SCHEME") return value == "am";
  if (name.starts_with("UCX_")) return has_text(value, ":") || value == "try";
  return name == "OMPI_MCA_pml" || (name.starts_with("UCC_") && has_text(value, "@"));
}

Assumptions assumptions_of_threshold(const Tuning& tuning) {
  const Thresholds& values = tuning.thresholds.values;
  auto before = tuning.thresholds.defaults;
  for (const Path path : {Path::intra, Path::inter}) {
    Bytes& blocking = before[{path, Send::blocking}];
    blocking = std::max(blocking, buffered_below(tuning.machine));
  }
  Assumptions needed;
  for (const auto& [key, bytes] : before) {
    if (values.in_force(key.first, key.second).value_or(bytes) < bytes)
      needed.insert(Assumption::no_buffering);
  }
  if (values.intra != values.inter) needed.insert(Assumption::own_stack);
  return needed;
}

Assumptions assumptions_of_rule(const Tuning& tuning, const Change& rule) {
  const Machine& machine = tuning.running();
  const Shape sparsest = Shape::packed(rule.max_ranks, tuning.layout.ranks_per_node.front());
  Assumptions needed =
      assumptions_of(machine, {rule.collective, sparsest, rule.from_bytes}, rule.choice);
  if (rule_needs_valid_types(machine, rule.collective) && !tuning.forced.contains(rule.collective))
    needed.insert(Assumption::valid_types);
  return needed;
}

// Why no level may hold it, to follow its name in a sentence.
Text fault_in(const Tuning& tuning, const Change& change) {
  if (change.setting) return fault_of(*change.setting, tuning.running());
  if (change.kind != ChangeKind::rule) return {};
  const bool is_split = change.from_bytes > 0 || change.to_bytes < max_message_bytes;
  if (!takes_rules(change.collective) ||
      (facts_of(change.collective).keyed_by_ignored_arguments && is_split))
    return std::string("is chosen by size, which ") + size_split_hazard;
  const Hazard hazard = hazard_of(change.collective, change.choice, openmpi_of(tuning.machine));
  if (hazard == Hazard::none || hazard == Hazard::non_commutative) return {};
  return explanation_of(hazard);
}

Text objection_to(const Tuning& tuning, const Change& change) {
  if (Text fault = fault_in(tuning, change)) return fault;
  for (const Assumption assumption : change.assumes) {
    if (!tuning.rules.assumes(assumption))
      return "is only for a program that " + explanation_of(assumption);
  }
  return {};
}

}  // namespace

bool turns_adapt_on(const LaunchSetting& setting) {
  return std::any_of(setting.variables.begin(), setting.variables.end(), [](const auto& entry) {
    const auto& [name, value] = entry;
    return (name.ends_with("_adapt_priority") || name.ends_with("_up_module")) && value != "0";
  });
}

Text fault_of(const LaunchSetting& setting, const Machine& running) {
  // Where it cannot serve a datatype or a transport, UCX 1.22 sends eagerly at any size.
  if (variable(setting.variables, "UCX_RNDV_SCHEME").value_or("").ends_with("_zcopy"))
    return "can make a receiver buffer messages of any size, and so run out of memory";
  if (!turns_adapt_on(setting) || running.stack.pml.value_or("ucx") != "ucx") return {};
  return "crashes or hangs a program with persistent requests under the UCX pml";
}

Assumptions granted_by_floor(Bytes floor) {
  return floor < ucx_default_blocking_threshold ? Assumptions{Assumption::no_buffering}
                                                : Assumptions{};
}

Bytes buffered_below(const Machine& machine) {
  return std::max(default_blocking_threshold(machine), ucx_default_blocking_threshold);
}

Assumptions assumptions_of(const LaunchSetting& setting, const Machine& machine) {
  Assumptions needed;
  // Another stack can bring the UCX pml, under which adapt crashes.
  if (turns_adapt_on(setting) || (setting.sets_any("UCC_") && !can_rely_on_forwarding(machine, {})))
    needed.insert(Assumption::own_stack);
  for (const auto& [name, value] : setting.variables) {
    if (names_part_of_the_stack(name, value)) needed.insert(Assumption::own_stack);
    // A site can have set it to avoid a bug. With --stack, the administrator asks to replace it.
    if (machine.site_settings.contains(name) && !replaces_transport(setting.stage))
      needed.insert(Assumption::no_workaround);
    if ((name == "UCX_RNDV_THRESH" || name == "UCX_RNDV_SEND_NBR_THRESH") &&
        buffered_below(machine) > ucx_default_blocking_threshold)
      needed.insert(Assumption::no_buffering);
    // On Open MPI 4.1, han reads the send type of every Scatter.
    if (name == "OMPI_MCA_coll_han_priority" && value != "0")
      needed.insert(Assumption::valid_types);
    // ob1 buffers far less than UCX does.
    if (name == "OMPI_MCA_pml" && value != "ucx") needed.insert(Assumption::no_buffering);
  }
  return needed;
}

Assumptions assumptions_of(const Tuning& tuning, const Change& change) {
  if (change.kind == ChangeKind::threshold) return assumptions_of_threshold(tuning);
  if (change.kind == ChangeKind::rule) return assumptions_of_rule(tuning, change);
  if (change.setting) return assumptions_of(*change.setting, tuning.machine);
  if (change.kind == ChangeKind::hcoll_switch && !can_rely_on_forwarding(tuning.machine, {}))
    return {Assumption::own_stack};
  return {};
}

Assumptions assumptions_of(const Tuning& tuning) {
  Assumptions needed;
  for (auto& change : changes_and_their_aids(tuning)) needed.merge(change.assumes);
  return needed;
}

LaunchSettings within(LaunchSettings settings, const Machine& machine, const Assumptions& assumed) {
  std::erase_if(settings, [&](const LaunchSetting& setting) {
    return !is_within(assumptions_of(setting, machine), assumed);
  });
  return settings;
}

Strings unsafe_changes(const Tuning& tuning) {
  Strings sentences;
  for (const auto& change : changes_and_their_aids(tuning)) {
    const Text objection = objection_to(tuning, change);
    if (!objection) continue;
    const std::string name =
        change.kind == ChangeKind::rule
            ? name_of(change.collective) + " " + describe(change.collective, change.choice)
            : describe(change);
    if (std::string sentence = name + " " + *objection; !contains(sentences, sentence))
      sentences.push_back(std::move(sentence));
  }
  return sentences;
}

Tuning cut_down_to(Level level, Tuning tuning) {
  tuning.rules.level = level;
  const Tuning whole = tuning;
  bool is_cut = false;
  for (const auto& change : changes_and_their_aids(whole)) {
    if (!objection_to(whole, change)) continue;
    withdraw(tuning, change,
             fault_in(whole, change) ? Reason::failed_verification : Reason::only_in_fast);
    is_cut = true;
  }
  if (is_cut && tuning.status != Status::failed) {
    tuning.status = Status::unverified;
    tuning.verified.clear();
    tuning.unsettled.clear();
  }
  return tuning;
}

}  // namespace hatmpi
