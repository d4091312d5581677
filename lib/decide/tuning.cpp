#include "decide/tuning.hpp"

#include <fmt/format.h>

#include "decide/candidates.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/releases.hpp"

namespace hatmpi {

std::string ranks_text(int min_ranks, int max_ranks_covered) {
  return min_ranks == max_ranks_covered ? std::to_string(min_ranks)
                                        : fmt::format("{}-{}", min_ranks, max_ranks_covered);
}

std::string explanation_of(Reason reason) {
  constexpr std::array texts{
      "",
      "the model has not seen this kind of fabric or link rate",
      "the job is larger or denser than those that the model has seen",
      "the size is beyond those measured or seen in training",
      "predictions here did not hold up on sites that the model had not seen",
      "han serves these calls, and its times cannot be predicted without measuring a few nodes",
      "a gain is possible but not certain",
      "those sizes or rank counts were not measured",
      "what gains in one layout is not known to be safe in another",
      "nothing beats the default by more than the noise",
      "the change did not pass verification",
      "the change could not be verified in the time, sizes and memory given",
      "Open MPI picks its rule by arguments on which ranks may disagree, so no rule is safe",
      "it takes one algorithm for all sizes, and none gains without losing at some size",
      "a change there would assume something of the program, which only the fast level may",
      "the model's predictions did not come true in this machine's own measurements"};
  static_assert(texts.size() == spellings(Reason{}).size());
  return texts.at(static_cast<size_t>(reason));
}

void Tuning::set_settings(const LaunchSettings& settings) {
  settings_ = without_idle(machine, settings);
  under_settings_.reset();
  if (!settings_.empty()) under_settings_ = machine_under(machine, settings_);
}

Decision Tuning::decision_for(Collective collective, int ranks, Bytes bytes) const {
  if (!collectives.contains(collective)) return {};
  const auto& blocks = collectives.at(collective);
  const auto block = std::partition_point(blocks.begin(), blocks.end(),
                                          [&](const RankBlock& b) { return b.max_ranks < ranks; });
  if (block == blocks.end() || ranks < block->min_ranks) return {};
  const auto above = std::partition_point(block->sizes.begin(), block->sizes.end(),
                                          [&](const Decision& d) { return d.from_bytes <= bytes; });
  return above == block->sizes.begin() ? Decision{} : *std::prev(above);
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

bool Tuning::changes_any_rule() const {
  return std::any_of(collectives.begin(), collectives.end(),
                     [&](const auto& entry) { return changes(entry.first); });
}

std::optional<std::string> Tuning::blocked_by(Collective collective,
                                              const Decision& decision) const {
  if (openmpi_of(machine) >= openmpi_5 && keeps_forced_algorithm(machine, collective))
    return "the site's forced algorithm";
  for (const auto& component : coll_components(running())) {
    if (component == "tuned") return std::nullopt;
    if (component == "han" || !serves(machine, component, collective)) continue;
    if (component == "hcoll" && takes_from_hcoll(collective)) continue;
    // Outranking UCC can switch off in-network offload, which no prediction may do.
    const bool passes_ucc = decision.origin == Origin::measured &&
                            can_steer_ucc(machine, collective) &&
                            can_rely_on_forwarding(machine, rules.assumed());
    if (component != "ucc" || !passes_ucc) return component;
  }
  return "a site setting that excludes tuned";
}

}  // namespace hatmpi
