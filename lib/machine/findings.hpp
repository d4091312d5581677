#pragma once

#include "machine/machine.hpp"
#include "support/document.hpp"
#include "support/text.hpp"

// What is misconfigured on a machine, whether its facts were probed or read from dumps.
namespace hatmpi {

// A severe one makes measuring pointless. A moderate one costs a part of the speed, or some jobs.
enum class FindingSeverity { severe, moderate };
constexpr auto spellings(FindingSeverity) { return std::array{"severe", "moderate"}; }

struct MachineFinding {
  std::string name;
  FindingSeverity severity{};
  std::string evidence;
  std::string remedy;

  std::string sentence() const { return evidence + "; " + remedy; }
};
using MachineFindings = std::vector<MachineFinding>;

MachineFindings findings_on(const Machine& machine);
// Those that the output of a job shows, without any fact of its machine.
MachineFindings findings_in(std::string_view output);
// One that a test or a comparison of nodes has shown.
MachineFinding finding_named(std::string_view name, const std::string& evidence);
// Leaves out those whose names are there already.
void add_findings(MachineFindings& findings, const MachineFindings& more);

bool has_severe_finding(const Machine& machine);
// `replaces_stack` is for a run that also tries other transports than the site's.
bool stops_tuning(const MachineFinding& finding, int nodes, bool replaces_stack);

Strings sentences_of(const MachineFindings& findings);
std::string findings_text(const MachineFindings& findings);
Document findings_document(const MachineFindings& findings);
// What both a probe and a bundle must say about the machine, besides its findings.
Strings machine_warnings(const Machine& machine);

}  // namespace hatmpi
