#pragma once

#include "measure/measurer.hpp"
#include "search/plan.hpp"

// What is worth measuring next in one sweep. Nothing here measures or keeps time.
namespace hatmpi {

struct Proposal {
  Batch batch;
  // The regret that it may remove, per unit of cost.
  double value = 0;
  // Expected wall time.
  double seconds = 0;
};

class Acquisition {
 public:
  Acquisition(Posterior& posterior, const Measurer& measurer, Assumptions assumed)
      : posterior_(posterior), measurer_(measurer), assumed_(std::move(assumed)) {}

  // Per cell, the likeliest winner against the candidate most likely to beat it. Most valuable
  // first.
  std::vector<Proposal> uncertain_pairs(const Sweep& sweep);
  // Sizes halfway between two whose choices differ.
  std::vector<Proposal> crossovers(const Sweep& sweep);
  // Wins, and single sizes between wins, that rest on one timing or none.
  std::vector<Proposal> confirmations(const Sweep& sweep);
  // What could be fastest in larger jobs of up to that many nodes, and their default. Small jobs
  // have no use for some of these, but are the only place to see how they run on this machine.
  std::vector<Proposal> for_larger_jobs(const Sweep& sweep, int nodes);
  // Every point that is still missing.
  std::vector<Proposal> everything(const Sweep& sweep) { return missing(sweep, sweep.cells); }
  // Under hcoll, what would run in its place. It gives up a collective only at all sizes together.
  std::vector<Proposal> without_hcoll(const Sweep& sweep);

 private:
  std::vector<Proposal> missing(const Sweep& sweep, const std::vector<Query>& queries);
  bool default_competes(const Cell& cell) const;
  bool is_open(const Cell& cell, const Choice& choice) const;
  Proposal proposal_of(const Sweep& sweep, const CellPosterior& prediction,
                       const std::vector<size_t>& indices) const;
  std::vector<Query> eligible_cells(const Sweep& sweep) const;
  std::map<Bytes, Choice> current_choices(const Sweep& sweep);
  Proposal proposal_of(const Sweep& sweep, Bytes bytes, const std::vector<Choice>& choices);

  Posterior& posterior_;
  const Measurer& measurer_;
  Assumptions assumed_;
};

}  // namespace hatmpi
