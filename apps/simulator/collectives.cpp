#include <iostream>
#include <simgrid/s4u/Barrier.hpp>
#include <utility>

#include "jobs.hpp"
#include "simulated_rank.hpp"

namespace hatmpi {
namespace {

namespace s4u = simgrid::s4u;

// Longer regular phases are extrapolated from this many rounds. Alltoall's messages all compete,
// which costs SimGrid the square of their number.
int simulated_rounds(Collective collective) { return collective == Collective::alltoall ? 8 : 32; }

class CollectiveTimer {
 public:
  CollectiveTimer(SimulatedJob& job, const Shape& shape)
      : job_(job),
        shape_(shape),
        finished_(shape.ranks),
        together_(s4u::Barrier::create(shape.ranks)) {}

  void run_rank(int rank) {
    while (true) {
      if (rank == 0) prepare_next();
      together_->wait();
      if (parts_.empty()) break;
      const double start = s4u::Engine::get_clock();
      Task task{.instructions = std::move(parts_.back().schedule.ranks[rank]),
                .crowding = crowding_,
                .busy = job_.platform.call_overhead / job_.conditions.slowness[job_.nodes[rank]]};
      SimulatedRank(job_, rank).finish(task);
      finished_[rank] = (s4u::Engine::get_clock() - start) * 1e6;
      together_->wait();
    }
  }

 private:
  void prepare_next() {
    if (!parts_.empty()) {
      time_us_ += parts_.back().weight * job_.platform.call_time(finished_);
      parts_.pop_back();
      if (!parts_.empty()) return;
      std::cout << Document(std::exchange(time_us_, 0)).dump() << '\n' << std::flush;
    }
    std::string line;
    if (!std::getline(std::cin, line)) return;
    const Document request = Document::parse(line);
    const Cell cell{request.at("collective"), shape_, request.at("bytes")};
    const Choice choice{Component::tuned, request.at("algorithm"), request.at("parameters")};
    parts_ = sampled_schedules(cell, choice, simulated_rounds(cell.collective));
    job_.conditions.slowness = job_.platform.slowness(cell);
    crowding_ = job_.platform.crowding(parts_[0].schedule.peers_at_once, shape_);
  }

  SimulatedJob& job_;
  Shape shape_;
  std::vector<WeightedSchedule> parts_;
  double crowding_ = 1;
  std::vector<double> finished_;
  double time_us_ = 0;
  s4u::BarrierPtr together_;
};

}  // namespace

void time_collectives(s4u::Engine& engine, const Platform& platform, int ranks,
                      int ranks_per_node) {
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = rank / ranks_per_node;
  SimulatedJob job(platform, nodes);
  CollectiveTimer timer(job, Shape::packed(ranks, ranks_per_node));
  job.run(engine, [&](int rank) { timer.run_rank(rank); });
}

}  // namespace hatmpi
