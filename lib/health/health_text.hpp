#pragma once

#include "health/health.hpp"
#include "support/document.hpp"

// A health check's result for people and for scripts, with the way to leave the slow nodes out.
namespace hatmpi {

// The slow nodes, and as few ends of slow links as a greedy choice needs. None when fewer than two
// nodes would remain.
std::vector<int> nodes_to_leave_out(const Health& health);

std::string health_text(const Health& health, const Allocation& allocation);
Document health_document(const Health& health, const Allocation& allocation);

}  // namespace hatmpi
