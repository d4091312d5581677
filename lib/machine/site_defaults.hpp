#pragma once

#include "machine/machine.hpp"
#include "openmpi/cell.hpp"

// What a machine does without hatmpi.
namespace hatmpi {

// The oldest supported release when the machine does not say.
Version openmpi_of(const Machine& machine);
std::optional<Version> ucx_of(const Machine& machine);

// stack.coll, or what a plain build of that version has.
const Strings& coll_components(const Machine& machine);
bool han_serves(const Machine& machine, Collective collective);
// han steps aside on one node, with one rank per node, and for some collectives on uneven nodes.
bool han_takes(const Machine& machine, Collective collective, const Shape& shape);
// Whether han can give a call that it takes to tuned.
bool han_can_hand_over(const Machine& machine, Collective collective);
// Open MPI's parameter that names whom han hands a whole collective to.
std::string han_handover_variable(Collective collective);
// The variable that makes hcoll give up a collective. Not every hcoll obeys each.
std::string hcoll_switch_for(Collective collective);
// Not on nodes with GPUs, where hcoll would lose the device buffers too.
bool may_displace_hcoll(const Machine& machine);
inline constexpr const char* hcoll_enable_variable = "OMPI_MCA_coll_hcoll_enable";
// The variable that forces one of tuned's algorithms.
std::string forcing_variable(const std::string& collective);
// Whether one of coll_components() takes that collective on any communicator.
bool serves(const Machine& machine, const std::string& component, Collective collective);
Component component_in_charge(const Machine& machine, const Cell& cell);
// Whether all that the site has for the collective is a forced algorithm, which is in force.
bool site_only_forces(const Machine& machine, Collective collective);
// Whether a rule would make Open MPI read an ignored send type that it does not read at this site.
bool rule_needs_valid_types(const Machine& machine, Collective collective);
// Whether the site forces an algorithm with a request limit that this release's rules cannot hold.
// A bundle must then leave that parameter alone.
bool keeps_forced_algorithm(const Machine& machine, Collective collective);
// What tuned runs for the cell, after the site's own rules and any fall-back.
Choice tuned_default(const Machine& machine, const Cell& cell);
// The same where tuned is in charge, and otherwise the component that is.
Choice default_choice(const Machine& machine, const Cell& cell);
// The same where that has a cost. For any other component, tuned's default is the first guess.
Choice priced_default(const Machine& machine, const Cell& cell);

}  // namespace hatmpi
