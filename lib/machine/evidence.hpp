#pragma once

#include "machine/machine.hpp"

// For each row in the table of findings, the facts that show it. Nothing when they do not.
namespace hatmpi::evidence_of {

Text over_tcp(const Machine& machine);
Text no_shared_memory(const Machine& machine);
Text ucx_on_other_fabric(const Machine& machine);
Text wrong_provider(const Machine& machine);
Text debug_build(const Machine& machine);
Text devx_fails(const Machine& machine);
Text stray_interface(const Machine& machine);
Text firewall(const Machine& machine);
Text no_single_copy(const Machine& machine);

Text one_lane(const Machine& machine);
Text slow_link(const Machine& machine);
Text narrow_pcie(const Machine& machine);
Text shared_pcie(const Machine& machine);
Text few_contexts(const Machine& machine);
Text roce_gid(const Machine& machine);
Text lossy_roce(const Machine& machine);

Text low_memlock(const Machine& machine);
Text small_shm(const Machine& machine);
Text shared_tmpdir(const Machine& machine);
Text governor(const Machine& machine);
Text iommu(const Machine& machine);

}  // namespace hatmpi::evidence_of
