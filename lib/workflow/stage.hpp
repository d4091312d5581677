#pragma once

#include "decide/forward_selection.hpp"
#include "workflow/campaign.hpp"

// A campaign is a list of stages, which a live run and a dry run both walk with one budget.
namespace hatmpi {

// What the stages of a live run hand on to each other.
struct LiveRun {
  // With the deadline of the whole command.
  const Site& site;
  const Model& model;
  const Campaign& campaign;
  fs::path folder;
  // From a health check, to be kept with the measurements.
  std::vector<NodeFigure> health = {};
  // Nothing is written before a stage has opened these two.
  std::unique_ptr<Journal> journal = {};
  std::optional<ForwardSelection> settings = {};
  // In force from the stage after its own.
  Thresholds threshold = {};
  // The names of the settings that were due and got no result, by their label.
  std::map<std::string, std::string> untried = {};
  // The label of all winners, once some have been raced late. `settings` stays without those.
  std::string late_winners = {};
  int rows_before = 0;
  int launches = 0;
  bool has_finished_threshold = true;
  bool has_finished_search = true;
  // Its race has not had all the launches that it wants.
  bool threshold_waits = false;
  // No further stage runs.
  bool is_stopped = false;

  const Dataset& dataset() const { return journal->dataset(); }
  CampaignResult result() const;
};

// What a campaign would cost, by the model, and what a budget would leave out of it.
struct CostEstimate {
  struct Part {
    std::string name;
    Shape shape;
    // The largest size of a part that is measured, and the smallest of one that is left out.
    Bytes bytes = 0;
    SweepCost cost;
    double launches = 0;
  };
  std::vector<Part> parts;
  std::vector<Part> left_out;
  SweepCost total;
  size_t launches = 0;
  std::vector<double> stage_seconds;
};

struct DryRun {
  const Model& model;
  const PlannedCampaign& planned;
  CostEstimate estimate = {};
  // Races that did not fit their stage, and may come late.
  std::vector<CostEstimate::Part> waiting = {};

  double seconds_per_launch() const;
  double seconds_spent() const;
};

// A guess, for dry runs only. A live run goes by the clock.
inline constexpr double typical_message_us = 150;

struct CampaignStage {
  // What it does, in a few words for the progress line.
  std::string name;
  // Of the time that is left for measuring. Without one, it may take all that the command has left.
  std::optional<double> share;
  // Adds what it would do in that many seconds.
  std::function<void(DryRun&, double)> plan;
  // The site has the stage's own deadline.
  std::function<void(LiveRun&, const Site&)> run;
  // No plan can tell its time, which is guessed from that of the measurements.
  bool judges_the_result = false;
};

using CampaignStages = std::vector<CampaignStage>;

void run_stages(const CampaignStages& stages, LiveRun& run);
// `seconds` are those of the whole command.
CostEstimate plan_stages(const CampaignStages& stages, const Model& model,
                         const PlannedCampaign& planned, double seconds);

// The settings for messages, the threshold, the settings for collectives and then their algorithms,
// each with those before it in force. What those had no time for follows.
CampaignStages measuring_stages(const Campaign& campaign);
// For `tune` with nothing but the layout given, verification included.
double seconds_to_tune(const Model& model, const Machine& machine, const Layout& layout);

}  // namespace hatmpi
