#include "machine/findings.hpp"

#include <fmt/format.h>

#include "machine/evidence.hpp"
#include "machine/symptoms.hpp"

namespace hatmpi {
namespace {

struct FindingRow {
  const char* name;
  FindingSeverity severity;
  // Null for one that no single node's facts can show.
  Text (*evidence)(const Machine&);
  const char* remedy;

  Text evidence_on(const Machine& machine) const {
    return evidence != nullptr ? evidence(machine) : std::nullopt;
  }
};

using enum FindingSeverity;
constexpr std::array finding_table{
    FindingRow{"over_tcp", severe, evidence_of::over_tcp, "repair that before you tune"},
    FindingRow{"no_shared_memory", severe, evidence_of::no_shared_memory,
               "unset that, or let it have sm"},
    FindingRow{"ucx_on_other_fabric", severe, evidence_of::ucx_on_other_fabric,
               "set pml = cm, with the mtl psm2 or ofi"},
    FindingRow{"wrong_provider", severe, evidence_of::wrong_provider,
               "correct FI_PROVIDER or mtl_ofi_provider_include"},
    FindingRow{"debug_build", severe, evidence_of::debug_build, "use a build without debugging"},
    FindingRow{"one_lane", severe, evidence_of::one_lane,
               "reseat or replace its cable, and check the switch's port"},
    FindingRow{"slow_link", moderate, evidence_of::slow_link,
               "check its cable and the speeds that the switch's port allows"},
    FindingRow{"narrow_pcie", moderate, evidence_of::narrow_pcie,
               "reseat the card, or move it to a wider or faster slot"},
    FindingRow{"shared_pcie", moderate, evidence_of::shared_pcie,
               "expect no more than that, or give each port a card of its own"},
    FindingRow{"few_contexts", moderate, evidence_of::few_contexts,
               "raise num_user_contexts of the hfi1 module, and set btl = ^ofi"},
    FindingRow{"roce_gid", moderate, evidence_of::roce_gid, "unset it, so that UCX chooses"},
    FindingRow{"lossy_roce", moderate, evidence_of::lossy_roce,
               "unless the network is meant to drop packets, turn PFC on for that priority or set "
               "UCX_IB_TRAFFIC_CLASS"},
    FindingRow{"devx_fails", moderate, evidence_of::devx_fails,
               "match the firmware, the driver and rdma-core, or set UCX_IB_MLX5_DEVX=n"},
    FindingRow{"stray_interface", moderate, evidence_of::stray_interface,
               "name the cluster's own interface in btl_tcp_if_include, or in UCX_NET_DEVICES"},
    FindingRow{"firewall", moderate, evidence_of::firewall,
               "let the firewall pass all ports between the nodes"},
    FindingRow{
        "no_single_copy", moderate, evidence_of::no_single_copy,
        "set kernel.yama.ptrace_scope to 0 or 1, give a container CAP_SYS_PTRACE, or load xpmem"},
    FindingRow{
        "low_memlock", moderate, evidence_of::low_memlock,
        "set 'ulimit -l unlimited' for jobs, in limits.conf or with LimitMEMLOCK for slurmd"},
    FindingRow{"small_shm", moderate, evidence_of::small_shm,
               "mount it larger, or give a container more with --shm-size"},
    FindingRow{"shared_tmpdir", moderate, evidence_of::shared_tmpdir,
               "point TMPDIR at a folder on the node itself"},
    FindingRow{"governor", moderate, evidence_of::governor,
               "run 'cpupower frequency-set -g performance'"},
    FindingRow{"iommu", moderate, evidence_of::iommu,
               "boot with iommu=pt, unless you need that isolation"},
    FindingRow{"nodes_differ", moderate, nullptr, "make them alike, or leave the odd ones out"},
    FindingRow{"port_errors", moderate, nullptr,
               "reseat or replace the cable, and check the switch's port"},
    FindingRow{"ranks_share_cores", moderate, nullptr,
               "check the site's binding policy, and the CPUs that Slurm gives a task"},
};

}  // namespace

MachineFindings findings_on(const Machine& machine) {
  MachineFindings found;
  for (const FindingRow& row : finding_table) {
    if (const Text evidence = row.evidence_on(machine))
      found.push_back({row.name, row.severity, *evidence, row.remedy});
  }
  return found;
}

MachineFindings findings_in(std::string_view output) {
  Machine machine;
  machine.system.symptoms = symptoms_in(output);
  return findings_on(machine);
}

MachineFinding finding_named(std::string_view name, const std::string& evidence) {
  const FindingRow& row = finding_table.at(static_cast<size_t>(
      std::ranges::find(finding_table, name, &FindingRow::name) - finding_table.begin()));
  return {row.name, row.severity, evidence, row.remedy};
}

void add_findings(MachineFindings& findings, const MachineFindings& more) {
  for (const MachineFinding& finding : more) {
    if (std::ranges::count(findings, finding.name, &MachineFinding::name) == 0)
      findings.push_back(finding);
  }
}

bool has_severe_finding(const Machine& machine) {
  return std::ranges::any_of(finding_table, [&](const FindingRow& row) {
    return row.severity == severe && row.evidence_on(machine);
  });
}

bool stops_tuning(const MachineFinding& finding, int nodes, bool replaces_stack) {
  // Each launch shows whether it runs over TCP, which is surer than the facts.
  if (finding.severity != severe || finding.name == "over_tcp") return false;
  if (finding.name == "no_shared_memory") return !replaces_stack;
  return nodes > 1 || finding.name == "debug_build";
}

Strings sentences_of(const MachineFindings& findings) {
  Strings sentences;
  for (const MachineFinding& finding : findings) sentences.push_back(finding.sentence());
  return sentences;
}

std::string findings_text(const MachineFindings& findings) {
  std::string text;
  for (const MachineFinding& finding : findings) {
    text += fmt::format("{} ({}): {}.\n  Remedy: {}.\n", finding.name, name_of(finding.severity),
                        finding.evidence, finding.remedy);
  }
  return text;
}

Document findings_document(const MachineFindings& findings) {
  Document list = Document::array();
  for (const auto& [name, severity, evidence, remedy] : findings) {
    list.push_back({{"name", name},
                    {"severity", name_of(severity)},
                    {"evidence", evidence},
                    {"remedy", remedy}});
  }
  return list;
}

Strings machine_warnings(const Machine& machine) {
  Strings warnings;
  if (has_slingshot(machine))
    warnings.emplace_back(
        "this is Slingshot, which UCX does not drive, so only collective algorithms can be tuned "
        "here");
  for (const Text& file : {machine.stack.unread_rules_file, machine.stack.unread_han_rules_file}) {
    if (!file) continue;
    warnings.push_back(fmt::format(
        "the site's rules file {} is in force but was not read, so a bundle's own would replace "
        "it; give a copy of it to 'hatmpi probe --from'",
        *file));
  }
  return warnings;
}

}  // namespace hatmpi
