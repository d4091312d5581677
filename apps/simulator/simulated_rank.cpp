#include "simulated_rank.hpp"

#include <xbt/log.h>

#include <bit>
#include <simgrid/s4u/Actor.hpp>
#include <utility>

namespace hatmpi {
namespace {

namespace s4u = simgrid::s4u;

bool is_pending(const Task& task) {
  return std::any_of(task.requests.begin(), task.requests.end(),
                     [](MPI_Request request) { return request != MPI_REQUEST_NULL; });
}

bool has_more_to_do(const Task& task) { return task.next + 1 < task.instructions.size(); }

}  // namespace

SimulatedJob::SimulatedJob(const Platform& its_platform, std::vector<int> its_nodes)
    : platform(its_platform),
      nodes(std::move(its_nodes)),
      conditions{std::vector<double>(*std::max_element(nodes.begin(), nodes.end()) + 1, 1)} {
  xbt_log_control_set("root.threshold:warning");
  smpi_init_options();
  const std::string threshold = std::to_string(std::min(platform.threshold, GiB));
  for (const std::string& setting : Strings{
           "network/model:CM02", "network/crosstraffic:no", "network/TCP-gamma:1e12",
           "surf/precision:1e-9", "contexts/stack-size:256", "contexts/guard-size:0",
           "smpi/simulate-computation:no", "smpi/host-speed:1Gf",
           "smpi/send-is-detached-thresh:" + threshold, "smpi/async-small-thresh:" + threshold}) {
    s4u::Engine::set_config(setting);
  }
}

void SimulatedJob::run(s4u::Engine& engine, const std::function<void(int rank)>& rank_main) {
  const auto hosts =
      build_cluster(engine, platform, static_cast<int>(conditions.slowness.size()), conditions);
  SMPI_init();
  SMPI_app_instance_register("job", nullptr, static_cast<int>(nodes.size()));
  for (int rank = 0; rank < std::ssize(nodes); ++rank) {
    const auto actor =
        s4u::Actor::create(std::to_string(rank), hosts[nodes[rank]], [&rank_main, rank] {
          MPI_Init(nullptr, nullptr);
          rank_main(rank);
          MPI_Finalize();
        });
    actor->set_property("instance_id", "job");
    actor->set_property("rank", std::to_string(rank));
  }
  engine.run();
  SMPI_finalize();
}

// A smaller one stays, since messages may be under way in it.
void* SimulatedJob::buffer_for(Bytes bytes) {
  if (bytes > buffer_bytes_) {
    buffer_bytes_ = static_cast<Bytes>(std::bit_ceil(static_cast<size_t>(std::max(bytes, MiB))));
    buffer_ = SMPI_SHARED_MALLOC(buffer_bytes_);
  }
  return buffer_;
}

void SimulatedRank::start(Task& task) {
  advance(task);
  if (has_more_to_do(task)) under_way_.push_back(&task);
}

void SimulatedRank::finish(Task& task) {
  std::erase(under_way_, &task);
  for (advance(task); task.next < task.instructions.size(); advance(task)) {
    if (!under_way_.empty()) {
      wait_for_any(task);
      continue;
    }
    for (MPI_Request& request : task.requests) MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

void SimulatedRank::wait_for_any(Task& awaited) {
  std::vector<MPI_Request> requests;
  std::vector<MPI_Request*> places;
  const auto add = [&](Task& task) {
    for (MPI_Request& request : task.requests) {
      requests.push_back(request);
      places.push_back(&request);
    }
  };
  add(awaited);
  for (Task* task : under_way_) add(*task);
  int done = 0;
  MPI_Waitany(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUS_IGNORE);
  *places.at(done) = MPI_REQUEST_NULL;
  for (Task* task : under_way_) advance(*task);
  std::erase_if(under_way_, [](const Task* task) { return !has_more_to_do(*task); });
}

void SimulatedRank::advance(Task& task) {
  for (; task.next < task.instructions.size(); ++task.next) {
    const Instruction& instruction = task.instructions[task.next];
    if (instruction.kind == Instruction::Kind::send ||
        instruction.kind == Instruction::Kind::receive) {
      post(task, instruction);
    } else if (instruction.kind != Instruction::Kind::wait) {
      task.busy += job_.platform.work(instruction);
    } else if (is_pending(task)) {
      return;
    } else {
      task.requests.clear();
      task.busy += std::exchange(task.receiving, 0);
    }
  }
  spend(task);
}

void SimulatedRank::post(Task& task, const Instruction& instruction) {
  const bool is_send = instruction.kind == Instruction::Kind::send;
  const Path path = job_.nodes[instruction.peer] == node_ ? Path::intra : Path::inter;
  (is_send ? task.busy : task.receiving) += job_.platform.costs(path).overhead;
  spend(task);
  job_.conditions.crowding = task.crowding;
  // Counts are ints. SimGrid gives an empty message no time on a link.
  const bool huge = instruction.bytes > GiB;
  const auto count =
      static_cast<int>(std::clamp<Bytes>(instruction.bytes / (huge ? 16 : 1), 1, INT_MAX));
  const auto call = [&](auto function) {
    function(job_.buffer_for(std::max<Bytes>(instruction.bytes, 1)), count,
             huge ? MPI_C_DOUBLE_COMPLEX : MPI_BYTE, instruction.peer, task.tag, MPI_COMM_WORLD,
             &task.requests.emplace_back());
  };
  if (is_send)
    call(task.is_synchronous ? MPI_Issend : MPI_Isend);
  else
    call(MPI_Irecv);
}

void SimulatedRank::spend(Task& task) const {
  s4u::this_actor::sleep_for(std::exchange(task.busy, 0) * job_.conditions.slowness[node_] * 1e-6);
}

}  // namespace hatmpi
