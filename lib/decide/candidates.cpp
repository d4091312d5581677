#include "decide/candidates.hpp"

#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {

namespace {

constexpr Bytes most_gathered_bytes = MiB;

// UCC rejects a whole score string in which two ranges overlap, so ours cannot join the site's for
// the same collective and memory.
bool site_scores(const Machine& machine, Collective collective) {
  const std::string text = lower(machine.stack.ucc_tune.value_or(""));
  if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-:,#@[]") != std::string::npos)
    return true;
  const Strings entries = split(text, "#");
  return std::any_of(entries.begin(), entries.end(), [&](const std::string& entry) {
    const Strings words = split(entry, ":,");
    const auto names_any = [&](const auto& is_one) {
      return std::any_of(words.begin(), words.end(), is_one);
    };
    const bool names_collectives = names_any([](const std::string& word) {
      return from_name<Collective>(word) || word.starts_with("fan") || word == "reduce_scatterv";
    });
    const bool names_devices = names_any([](const std::string& word) {
      return word.starts_with("cuda") || word.starts_with("rocm");
    });
    return (!names_collectives || contains(words, name_of(collective))) &&
           (!names_devices || contains(words, "host"));
  });
}

bool can_reach_tuned(const Machine& machine, const Cell& cell) {
  return !han_takes(machine, cell.collective, cell.shape) ||
         han_can_hand_over(machine, cell.collective);
}

// A layered reduction calls the communicator's own Reduce. Where that is han's, it damages memory
// with a shifted datatype.
bool builds_on_reduce_between_nodes(const Cell& cell, const Choice& choice) {
  const Algorithm* algorithm = find_algorithm(cell.collective, choice.algorithm);
  return algorithm != nullptr && algorithm->is_layered && cell.shape.nodes > 1 &&
         contains(facts_of(Collective::reduce).leaks_into, cell.collective);
}

bool suits_the_memory(const Machine& machine, const Cell& cell, const Choice& choice) {
  const Algorithm* algorithm = find_algorithm(cell.collective, choice.algorithm);
  return algorithm == nullptr ||
         !((algorithm->copies_through_the_host && machine.gpu.count > 0) ||
           (algorithm->gathers_all_vectors && cell.bytes * cell.shape.ranks > most_gathered_bytes));
}

}  // namespace

bool can_rely_on_forwarding(const Machine& machine, const Assumptions& assumed) {
  return openmpi_of(machine) >= openmpi_5 || assumed.contains(Assumption::own_stack);
}

bool can_steer_ucc(const Machine& machine, Collective collective) {
  const bool in_use = contains(coll_components(machine), "ucc");
  // Turning UCC on would hand it the device buffers too, which nobody has measured.
  if (!in_use && machine.gpu.count > 0) return false;
  return openmpi_of(machine) >= openmpi_with_ucc && facts_of(collective).ucc_takes_ranges &&
         contains(machine.stack.ucc_collectives, name_of(collective)) &&
         !site_scores(machine, collective);
}

std::vector<Choice> measurable_choices(const Machine& machine, const Cell& cell) {
  std::vector<Choice> choices{Choice{}};
  if (!contains(coll_components(machine), "tuned")) return choices;
  for (const auto& choice : tuned_choices(cell.collective, openmpi_of(machine))) {
    if (can_reach_tuned(machine, cell) && suits_the_memory(machine, cell, choice) &&
        after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes) == choice)
      choices.push_back(choice);
  }
  if (component_in_charge(machine, cell) == Component::hcoll &&
      choice_without_hcoll(machine, cell).component == Component::han)
    choices.push_back({Component::han});
  if (!can_steer_ucc(machine, cell.collective)) return choices;
  if (component_in_charge(machine, cell) != Component::ucc) {
    if (hazard_of(cell.collective, {Component::ucc}, openmpi_of(machine)) == Hazard::none)
      choices.push_back({Component::ucc});
  } else if (han_takes(machine, cell.collective, cell.shape) &&
             handed_to(machine.site_han_rules, cell) == Component::han) {
    choices.push_back({Component::han});
  }
  return choices;
}

Choice choice_without_hcoll(Machine machine, const Cell& cell) {
  std::erase(machine.stack.coll, "hcoll");
  return default_choice(machine, cell);
}

Assumptions assumptions_of(const Machine& machine, const Cell& cell, const Choice& choice) {
  const Collective collective = cell.collective;
  Assumptions needed;
  if (hazard_of(collective, choice, openmpi_of(machine)) == Hazard::non_commutative)
    needed.insert(Assumption::commutative);
  const Algorithm* algorithm = find_algorithm(collective, choice.algorithm);
  const bool fails_on_older =
      algorithm != nullptr &&
      (algorithm->since > oldest_openmpi ||
       (algorithm->mended_in && openmpi_of(machine) >= *algorithm->mended_in));
  // Open MPI 5 turns han on, which keeps its own collectives from such a rule.
  const bool fails_on_newer =
      builds_on_reduce_between_nodes(cell, choice) && !facts_of(collective).han_since;
  if (fails_on_older || fails_on_newer ||
      (choice.component == Component::ucc && !can_rely_on_forwarding(machine, {})))
    needed.insert(Assumption::own_stack);
  return needed;
}

bool is_eligible(const Machine& machine, const Cell& cell, const Choice& choice,
                 const Assumptions& assumed) {
  if (choice.component == Component::ucc && !can_steer_ucc(machine, cell.collective)) return false;
  if (choice.component == Component::han && !han_serves(machine, cell.collective)) return false;
  if (choice.component == Component::tuned &&
      (!can_reach_tuned(machine, cell) || !suits_the_memory(machine, cell, choice) ||
       (builds_on_reduce_between_nodes(cell, choice) && han_serves(machine, Collective::reduce))))
    return false;
  return is_writable(cell.collective, choice, openmpi_of(machine), true) &&
         is_within(assumptions_of(machine, cell, choice), assumed) &&
         after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes) == choice &&
         !turns_linear_on_doubles(cell.collective, choice, cell.shape.ranks, cell.bytes);
}

std::vector<Bytes> size_grid(Collective collective, Bytes max_bytes) {
  if (collective == Collective::barrier) return {0};
  std::vector<Bytes> sizes;
  for (Bytes size = facts_of(collective).element_bytes; size <= max_bytes;
       size *= takes_one_rule(collective) ? 4 : 2)
    sizes.push_back(size);
  return sizes;
}

}  // namespace hatmpi
