#pragma once

#include "health/binding.hpp"
#include "health/health.hpp"
#include "probe/dumps/saved.hpp"

// All that `hatmpi health` looks for.
namespace hatmpi {

struct Checkup {
  Health health;
  Binding binding = {};
};

// A job that fails is an error only when no finding can explain that.
Checkup check_site(const Site& site, const HealthOptions& options);
Health check_saved(const SavedMachine& saved);
// Those of the site's findings under which measuring is pointless.
MachineFindings findings_that_stop(const Site& site, int nodes, bool replaces_stack);

}  // namespace hatmpi
