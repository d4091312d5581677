#include "decide/candidates.hpp"

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {

bool can_steer_ucc(const Machine& machine, Collective collective) {
  return openmpi_of(machine) >= openmpi_5 && facts_of(collective).ucc_takes_ranges &&
         contains(machine.stack.ucc_collectives, name_of(collective));
}

std::vector<Choice> measurable_choices(const Machine& machine, const Cell& cell) {
  std::vector<Choice> choices{Choice{}};
  if (!contains(coll_components(machine), "tuned")) return choices;
  for (const auto& choice : tuned_choices(cell.collective, openmpi_of(machine))) {
    if (after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes) == choice)
      choices.push_back(choice);
  }
  if (!can_steer_ucc(machine, cell.collective)) return choices;
  if (component_in_charge(machine, cell.collective, cell.shape) != Component::ucc) {
    if (hazard_of(cell.collective, {Component::ucc}, openmpi_of(machine)) == Hazard::none)
      choices.push_back({Component::ucc});
  } else if (han_serves(machine, cell.collective) && cell.shape.nodes > 1 &&
             cell.shape.ranks > cell.shape.nodes) {
    choices.push_back({Component::han});
  }
  return choices;
}

bool is_eligible(const Machine& machine, const Cell& cell, const Choice& choice,
                 bool assume_commutative) {
  if (choice.component == Component::ucc && !can_steer_ucc(machine, cell.collective)) return false;
  if (choice.component == Component::han && !han_serves(machine, cell.collective)) return false;
  return is_writable(cell.collective, choice, openmpi_of(machine), assume_commutative) &&
         after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes) == choice &&
         !turns_linear_on_doubles(cell.collective, choice, cell.shape.ranks, cell.bytes);
}

std::vector<Bytes> size_grid(Collective collective, Bytes max_bytes) {
  if (collective == Collective::barrier) return {0};
  std::vector<Bytes> sizes;
  for (Bytes size = facts_of(collective).element_bytes; size <= max_bytes; size *= 2)
    sizes.push_back(size);
  return sizes;
}

}  // namespace hatmpi
