#include "machine/site_defaults.hpp"

#include "openmpi/algorithm_cost.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {

Version openmpi_of(const Machine& machine) {
  const Text& version = machine.stack.openmpi;
  return version ? parse_version(*version).value_or(oldest_openmpi) : oldest_openmpi;
}

std::optional<Version> ucx_of(const Machine& machine) {
  return parse_version(machine.stack.ucx.value_or(""));
}

const Strings& coll_components(const Machine& machine) {
  static const Strings with_han{"han", "tuned"};
  static const Strings without_han{"tuned"};
  if (!machine.stack.coll.empty()) return machine.stack.coll;
  return openmpi_of(machine) >= openmpi_5 ? with_han : without_han;
}

bool han_serves(const Machine& machine, Collective collective) {
  const CollectiveFacts& facts = facts_of(collective);
  return facts.han_since && contains(coll_components(machine), "han") &&
         openmpi_of(machine) >= *facts.han_since &&
         (!facts.han_needs_xpmem || contains(machine.stack.transports, "xpmem"));
}

bool han_takes(const Machine& machine, Collective collective, const Shape& shape) {
  const bool is_even = shape.ranks % shape.nodes == 0;
  return shape.nodes > 1 && shape.ranks > shape.nodes && han_serves(machine, collective) &&
         (is_even || !facts_of(collective).han_needs_even_nodes);
}

bool han_can_hand_over(const Machine& machine, Collective collective) {
  // Open MPI 4.1 calls han's own Allreduce on the other component's module, and crashes.
  return collective != Collective::allreduce || openmpi_of(machine) >= openmpi_5;
}

std::string forcing_variable(const std::string& collective) {
  return "OMPI_MCA_coll_tuned_" + collective + "_algorithm";
}

std::string han_handover_variable(Collective collective) {
  return "OMPI_MCA_coll_han_" + name_of(collective) + "_dynamic_global_communicator_module";
}

bool may_displace_hcoll(const Machine& machine) {
  return contains(coll_components(machine), "hcoll") && !(machine.gpu.count > 0);
}

std::string hcoll_switch_for(Collective collective) {
  std::string name = "HCOLL_ML_DISABLE_" + name_of(collective);
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

bool serves(const Machine& machine, const std::string& component, Collective collective) {
  using C = Collective;
  const std::vector<C> within_a_node{C::allreduce, C::barrier, C::bcast, C::reduce};
  if (component == "han") return han_serves(machine, collective);
  if (component == "ucc") return contains(machine.stack.ucc_collectives, name_of(collective));
  if (component == "adapt") return collective == C::bcast || collective == C::reduce;
  if (component == "sm" || component == "xhc") return contains(within_a_node, collective);
  if (component == "acoll") {
    return contains(within_a_node, collective) ||
           contains(std::vector{C::allgather, C::alltoall, C::gather}, collective);
  }
  return true;
}

Component component_in_charge(const Machine& machine, const Cell& cell) {
  const Collective collective = cell.collective;
  for (const auto& name : coll_components(machine)) {
    const Component component = from_name<Component>(name).value_or(Component::other);
    if (component == Component::han) {
      if (han_takes(machine, collective, cell.shape))
        return handed_to(machine.site_han_rules, cell);
      continue;
    }
    if (serves(machine, name, collective)) return component;
  }
  return Component::other;
}

bool site_only_forces(const Machine& machine, Collective collective) {
  const auto rules = machine.site_rules.find(collective);
  return contains(machine.stack.forced, name_of(collective)) && rules != machine.site_rules.end() &&
         is_uniform(rules->second);
}

bool rule_needs_valid_types(const Machine& machine, Collective collective) {
  return facts_of(collective).rules_read_ignored_type &&
         (!machine.site_rules.contains(collective) || site_only_forces(machine, collective));
}

bool keeps_forced_algorithm(const Machine& machine, Collective collective) {
  return !rules_hold_request_limit(openmpi_of(machine)) &&
         machine.site_rules.contains(collective) &&
         has_request_limit(machine.site_rules.at(collective));
}

Choice tuned_default(const Machine& machine, const Cell& cell) {
  const int ranks = cell.shape.ranks;
  Choice choice =
      choice_of(cell.collective, find_rule(machine.site_rules, cell.collective, ranks,
                                           rule_key(cell.collective, ranks, cell.bytes)));
  if (choice.is_default()) {
    choice = builtin_choice(cell.collective, ranks, cell.bytes);
    if (cell.collective == Collective::alltoall &&
        limits_requests(cell.collective, choice.algorithm))
      choice = choice.with(Parameter::max_requests,
                           static_cast<int>(machine.stack.alltoall_max_requests.value_or(0)));
  }
  return after_fallbacks(cell.collective, choice, ranks, cell.bytes);
}

Choice default_choice(const Machine& machine, const Cell& cell) {
  const Component component = component_in_charge(machine, cell);
  return component == Component::tuned ? tuned_default(machine, cell) : Choice{component};
}

Choice priced_default(const Machine& machine, const Cell& cell) {
  const Choice usual = default_choice(machine, cell);
  return has_cost(cell.collective, usual) ? usual : tuned_default(machine, cell);
}

}  // namespace hatmpi
