#pragma once

#include "dataset/journal.hpp"
#include "search/search.hpp"

// A whole benchmark run, from an empty or half-finished dataset folder.
namespace hatmpi {

struct Campaign {
  Plan plan;
  TuningOptions tuning;
  bool exhaustive = false;
  bool allow_tcp_fallback = false;
  // The nodes that the bundle is for, if that is more than the layout's, which are measured.
  std::optional<int> larger_nodes = {};
  // Set when verification follows, with that many pairs of launches.
  std::optional<int> verified_in_pairs = {};

  bool is_verified() const { return verified_in_pairs.has_value(); }
};

// A campaign with the sweeps that it would measure.
struct PlannedCampaign {
  Machine machine;
  Campaign campaign;
  std::vector<Sweep> sweeps;
};

struct CampaignResult {
  Dataset dataset;
  int new_rows = 0;
  int launches = 0;
  // False when time ran out first.
  bool complete = true;
  std::vector<Failure> failures;
  // Launch-time settings that were due, but had no time or came too late for this dataset.
  std::set<std::string> untried_settings;
};

int row_count(const Dataset& dataset);
// A dataset keeps the date and the hosts of its first rows, and the latest health check.
void record_run(const Site& site, const std::vector<NodeFigure>& health, Journal& journal);
// Throws InputError when the campaign names collectives, of which no call fits it.
void require_something_to_measure(const Machine& machine, const Campaign& campaign);
CampaignResult run_live(const Site& site, const Model& model, const Campaign& campaign,
                        const fs::path& folder);
// The same search against any source that needs no launch, such as a recording.
CampaignResult run_offline(Measurer& measurer, const Machine& machine,
                           const std::vector<Sweep>& sweeps, const Model& model,
                           const Campaign& campaign, const fs::path& folder, double deadline);

}  // namespace hatmpi
