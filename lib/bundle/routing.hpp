#pragma once

#include "decide/tuning.hpp"
#include "openmpi/rules/writer.hpp"

// A tuning's decisions in the terms of the three components that carry them out.
namespace hatmpi {

// Whether the site's forced algorithm stays a variable. As a rule, it would read the send type.
bool stays_forced(const Tuning& tuning, Collective collective);
// For coll/tuned: fenced by default blocks, keyed as Open MPI keys each collective, and with the
// site's own rules wherever the default stays. A forced algorithm has no rule.
RuleSet tuned_rules(const Tuning& tuning);
// The form in which the tuning's Open MPI reads them.
Dialect dialect_of(const Tuning& tuning);
// Hands tuned exactly the ranges that have a rule; everything else goes where the site sends it.
// Empty when nothing is handed over.
HanRules han_rules(const Tuning& tuning);
// UCC's score string, which switches it off for the host buffers that it is not to serve. It
// begins with the site's own.
std::string ucc_exclusions(const Tuning& tuning);
// The collectives for which a bundle has to turn UCC on.
Strings ucc_additions(const Tuning& tuning);

}  // namespace hatmpi
