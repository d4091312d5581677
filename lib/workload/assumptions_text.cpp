#include "workload/assumptions_text.hpp"

#include <fmt/format.h>

namespace hatmpi {
namespace {

constexpr const char* not_recorded = "The profile does not say.";

std::string about_reductions(Met met, bool non_commutative) {
  if (met == Met::unknown) return not_recorded;
  if (met == Met::yes)
    return "It made no reduction that is non-commutative or on a shifted datatype.";
  return non_commutative ? "It used a non-commutative operation."
                         : "It reduced a datatype whose lower bound is not 0.";
}

std::string about_types(Met met) {
  if (met == Met::unknown) return not_recorded;
  return met == Met::yes
             ? "It passed no null pointer as a send type that a rule would read."
             : "It passed a null pointer as an ignored send type, which crashes under a rule.";
}

std::string about_buffering(Met met) {
  if (met == Met::yes) return "No blocking send from 8 KiB to below 256 KiB was buffered.";
  if (met == Met::no)
    return "Ranks sent to each other before receiving, which hangs under a lower threshold.";
  return "It made blocking sends from 8 KiB to below 256 KiB, and may rely on their being "
         "buffered.\n"
         "To settle it, profile it once with UCX_RNDV_THRESH=8192 under the UCX pml, or with a\n"
         "bundle loaded at HATMPI_LEVEL=fast whose threshold is no larger than these sends.";
}

std::string about_stack(Met met, const StackVersions& loaded) {
  if (!loaded.openmpi) return not_recorded;
  return fmt::format("It loaded Open MPI {}{}, {}.", *loaded.openmpi,
                     loaded.ucx ? " and UCX " + *loaded.ucx : "",
                     met == Met::yes  ? "of the same series as on the PATH"
                     : met == Met::no ? "but some rank's series is not the one on the PATH"
                                      : "which could not be compared with the PATH");
}

std::string what_was_seen(const Profile& profile, Assumption assumption, Met met) {
  switch (assumption) {
    case Assumption::commutative:
      return about_reductions(met, profile.non_commutative);
    case Assumption::valid_types:
      return about_types(met);
    case Assumption::no_buffering:
      return about_buffering(met);
    case Assumption::no_workaround:
      return not_recorded;
    case Assumption::own_stack:
      break;
  }
  return about_stack(met, profile.loaded);
}

}  // namespace

std::string assumptions_text(const Profile& profile) {
  std::string text = "\nDid this run meet what the level fast assumes of a program?\n";
  for (const auto& [assumption, met] : profile.assumptions) {
    const std::string answer = fmt::format("  {:14}{:9}", name_of(assumption), name_of(met));
    text += answer +
            replace_all(what_was_seen(profile, assumption, met), "\n",
                        "\n" + std::string(answer.size(), ' ')) +
            "\n";
  }
  return text;
}

}  // namespace hatmpi
