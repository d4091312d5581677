#pragma once

#include "impact/impact.hpp"
#include "support/document.hpp"

namespace hatmpi {

// Harm anywhere, and otherwise the verdict on all together.
Impact overall_impact(const std::vector<ImpactRow>& rows);
std::string impact_text(const std::vector<ImpactRow>& rows);
Document impact_document(const std::vector<ImpactRow>& rows);

}  // namespace hatmpi
