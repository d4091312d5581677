// Runs schedules as an MPI program on SimGrid's SMPI. A process can simulate one cluster only, so
// hatmpi starts one for each shape. lib/simulate/simulation.cpp has the other end of the
// conversation.
#include <smpi/smpi.h>

#include <iostream>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Barrier.hpp>
#include <utility>

#include "cluster.hpp"

namespace hatmpi {
namespace {

namespace s4u = simgrid::s4u;

// Longer regular phases are extrapolated from this many rounds. Alltoall's messages all compete,
// which costs SimGrid the square of their number.
int simulated_rounds(Collective collective) { return collective == Collective::alltoall ? 8 : 32; }

// SMPI runs all ranks in this one process, so they share this.
class SimulatedJob {
 public:
  SimulatedJob(const Platform& platform, const Shape& shape, int ranks_per_node)
      : platform_(platform),
        shape_(shape),
        ranks_per_node_(ranks_per_node),
        finished_(shape.ranks),
        together_(s4u::Barrier::create(shape.ranks)) {}

  const Conditions& conditions() const { return conditions_; }

  void run_rank(int rank) {
    MPI_Init(nullptr, nullptr);
    while (true) {
      if (rank == 0) prepare_next();
      together_->wait();
      if (parts_.empty()) break;
      const double start = s4u::Engine::get_clock();
      execute(rank, parts_.back().schedule.ranks[rank]);
      finished_[rank] = (s4u::Engine::get_clock() - start) * 1e6;
      together_->wait();
    }
    MPI_Finalize();
  }

 private:
  void prepare_next() {
    if (!parts_.empty()) {
      time_us_ += parts_.back().weight * platform_.call_time(finished_);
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
    conditions_ = {platform_.slowness(cell),
                   platform_.crowding(parts_[0].schedule.peers_at_once, shape_)};
    reserve_buffer();
  }

  // SMPI folds such a buffer onto a few pages and copies nothing to or from it.
  void reserve_buffer() {
    Bytes largest = MiB;
    for (const auto& instructions : parts_[0].schedule.ranks) {
      for (const auto& instruction : instructions) largest = std::max(largest, instruction.bytes);
    }
    if (largest <= buffer_bytes_) return;
    if (buffer_ != nullptr) SMPI_SHARED_FREE(buffer_);
    buffer_ = SMPI_SHARED_MALLOC(buffer_bytes_ = largest);
  }

  void execute(int rank, const std::vector<Instruction>& instructions) {
    const int node = rank / ranks_per_node_;
    std::vector<MPI_Request> requests;
    double busy = platform_.call_overhead / conditions_.slowness[node];
    double receiving = 0;
    const auto spend = [&] {
      s4u::this_actor::sleep_for(std::exchange(busy, 0) * conditions_.slowness[node] * 1e-6);
    };
    for (const auto& instruction : instructions) {
      const bool local = instruction.peer / ranks_per_node_ == node;
      const double overhead = platform_.costs(local ? Path::intra : Path::inter).overhead;
      // Counts are ints. SimGrid gives an empty message no time on a link.
      const bool huge = instruction.bytes > GiB;
      const auto count =
          static_cast<int>(std::clamp<Bytes>(instruction.bytes / (huge ? 16 : 1), 1, INT_MAX));
      MPI_Datatype type = huge ? MPI_C_DOUBLE_COMPLEX : MPI_BYTE;
      switch (instruction.kind) {
        case Instruction::Kind::send:
          busy += overhead;
          spend();
          MPI_Isend(buffer_, count, type, instruction.peer, 0, MPI_COMM_WORLD,
                    &requests.emplace_back());
          break;
        case Instruction::Kind::receive:
          receiving += overhead;
          spend();
          MPI_Irecv(buffer_, count, type, instruction.peer, 0, MPI_COMM_WORLD,
                    &requests.emplace_back());
          break;
        case Instruction::Kind::wait:
          for (auto& request : requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
          requests.clear();
          busy += std::exchange(receiving, 0);
          break;
        default:
          busy += platform_.work(instruction);
      }
    }
    spend();
  }

  const Platform& platform_;
  Shape shape_;
  int ranks_per_node_;
  std::vector<WeightedSchedule> parts_;
  Conditions conditions_{std::vector<double>(shape_.nodes, 1)};
  std::vector<double> finished_;
  double time_us_ = 0;
  void* buffer_ = nullptr;
  Bytes buffer_bytes_ = 0;
  s4u::BarrierPtr together_;
};

void configure(const Platform& platform) {
  const std::string threshold = std::to_string(std::min(platform.threshold, GiB));
  for (const std::string& setting : Strings{
           "network/model:CM02", "network/crosstraffic:no", "network/TCP-gamma:1e12",
           "surf/precision:1e-9", "contexts/stack-size:256", "contexts/guard-size:0",
           "smpi/simulate-computation:no", "smpi/host-speed:1Gf",
           "smpi/send-is-detached-thresh:" + threshold, "smpi/async-small-thresh:" + threshold}) {
    s4u::Engine::set_config(setting);
  }
}

void simulate_requests(s4u::Engine& engine) {
  std::string line;
  std::getline(std::cin, line);
  const Document heading = Document::parse(line);
  const Platform platform = read_platform(heading.at("platform"));
  const int ranks_per_node = heading.at("ranks_per_node");
  const Shape shape = Shape::packed(heading.at("ranks"), ranks_per_node);
  xbt_log_control_set("root.threshold:warning");
  smpi_init_options();
  configure(platform);
  SimulatedJob job(platform, shape, ranks_per_node);
  const auto hosts = build_cluster(engine, platform, shape.nodes, job.conditions());
  SMPI_init();
  SMPI_app_instance_register("job", nullptr, shape.ranks);
  for (int rank = 0; rank < shape.ranks; ++rank) {
    const auto actor = s4u::Actor::create(std::to_string(rank), hosts[rank / ranks_per_node],
                                          [&job, rank] { job.run_rank(rank); });
    actor->set_property("instance_id", "job");
    actor->set_property("rank", std::to_string(rank));
  }
  engine.run();
  SMPI_finalize();
}

}  // namespace
}  // namespace hatmpi

int main(int argc, char** argv) {
  try {
    simgrid::s4u::Engine engine(&argc, argv);
    hatmpi::simulate_requests(engine);
  } catch (const std::exception& error) {
    std::cerr << "hatmpi-simulator: " << error.what() << '\n';
    return 1;
  }
}
