#pragma once

#include "tune_flags.hpp"
#include "workflow/tune.hpp"

// What decides a `tune`: the worker's calls, a program, or replays.
namespace hatmpi {

bool has_one_trace(const TuneFlags& flags);
// Throws InputError for flags that do not go with it.
void check_program_flags(const TuneFlags& flags);
// A single trace decides the layout. Several keep their own, whatever is tuned.
CampaignRequest request_with_replays_placed(const TuneFlags& flags);
// It fills in the options' campaign.
TuneResult tune_as_asked(const TuneFlags& flags, const Site& site, const Model& model,
                         const CampaignRequest& request, TuneOptions options);

}  // namespace hatmpi
