#include "tuning/tuning.hpp"

#include "machine/site_defaults.hpp"
#include "tuning/candidates.hpp"

namespace hatmpi {

Decision Tuning::decision_for(Collective collective, int ranks, Bytes bytes) const {
  Decision found;
  if (!collectives.contains(collective)) return found;
  for (const auto& block : collectives.at(collective)) {
    if (ranks < block.min_ranks || ranks > block.max_ranks) continue;
    for (const auto& decision : block.sizes) {
      if (decision.from_bytes <= bytes) found = decision;
    }
  }
  return found;
}

bool Tuning::changes(Collective collective) const {
  if (!collectives.contains(collective)) return false;
  for (const auto& block : collectives.at(collective)) {
    for (const auto& decision : block.sizes) {
      if (!decision.choice.is_default()) return true;
    }
  }
  return false;
}

std::optional<std::string> Tuning::blocked_by(Collective collective,
                                              const Decision& decision) const {
  for (const auto& component : coll_components(machine)) {
    if (component == "tuned") return std::nullopt;
    if (component == "han" || (component == "hcoll" && replaces_hcoll)) continue;
    // Outranking UCC can switch off in-network offload, which no prediction may do.
    const bool passes_ucc =
        !contains(machine.stack.ucc_collectives, name_of(collective)) ||
        (decision.origin == Origin::measured && can_steer_ucc(machine, collective));
    if (component != "ucc" || !passes_ucc) return component;
  }
  return "a site setting that excludes tuned";
}

}  // namespace hatmpi
