#pragma once

#include "bundle/drift.hpp"
#include "launch/allocation.hpp"
#include "replay/stored_trace.hpp"
#include "workflow/campaign.hpp"

// What the user asked for, before the machine has filled in what that leaves open.
namespace hatmpi {

// What is not wanted comes from `otherwise`.
Layout resolve_layout(const WantedLayout& wanted, const Layout& otherwise);

// What shapes a tuning.
struct TuningRequest {
  WantedLayout layout;
  TuningOptions options;
  // By their program's name. A trace is in both.
  std::map<std::string, Profile> profiles = {};
  StoredTraces replays = {};

  // Files of profiles and of traces.
  void add_workloads(const Strings& files);

  TuningOptions resolve(Layout otherwise) const;
};

// What to measure.
struct CampaignRequest {
  TuningRequest tuning;
  // A plan's file, or empty.
  std::string plan;
  std::optional<Bytes> max_bytes;
  std::optional<Bytes> max_memory;
  bool exhaustive = false;
  // Whether launch-time settings are raced, where neither the plan nor another flag says so.
  bool settings = false;
  // At most this many of the layout's nodes are measured, and they stand for the rest.
  std::optional<int> measured_nodes = {};

  // An allocation of several nodes that is smaller than the layout is measured in its place.
  CampaignRequest fitted_to(const Allocation& allocation) const;
  // The nodes and ranks to launch on, or to ask Slurm for.
  WantedLayout measured_layout() const;
  Campaign resolve(const Layout& otherwise) const;
  // Finds bad input before a job has waited in a queue for it.
  void check_input() const { resolve({1, {1}}); }
};

}  // namespace hatmpi
