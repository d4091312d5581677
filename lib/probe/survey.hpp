#pragma once

#include "launch/launcher.hpp"
#include "machine/findings.hpp"
#include "probe/probe.hpp"

// Probing several nodes at once, by running this program on each.
namespace hatmpi {

struct Survey : Probe {
  // One line per group of nodes unlike the commonest kind, which `machine` describes.
  Strings odd_nodes;
  // Whether their firmware is all that sets them apart.
  bool only_firmware_differs = true;
  Strings hosts = {};
  // Of all nodes. One that only some have is named with them.
  MachineFindings findings = {};
};

// The arguments that make hatmpi print node_report().
Strings node_report_command();
// This node's probe as short tagged lines, which survive being mixed with other nodes' output.
Strings node_report(const Probe& probe);
// Runs a launch of node_report_command() and reads what the nodes say.
Survey survey_nodes(const Command& launch, int nodes, double timeout_seconds);
// The nodes that a launcher would use; this one when it has no others.
Survey survey_allocation(const Launcher& launcher, int nodes);

}  // namespace hatmpi
