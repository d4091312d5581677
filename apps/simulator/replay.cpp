#include <iostream>
#include <simgrid/s4u/Actor.hpp>

#include "jobs.hpp"
#include "replay/trace_file.hpp"
#include "simulated_rank.hpp"

namespace hatmpi {
namespace {

namespace s4u = simgrid::s4u;

// SMPI lets a small message overtake a large one, so no two calls of a pair share a tag.
class TraceReplay {
 public:
  TraceReplay(SimulatedJob& job, const CallTrace& trace, const TraceSimulation& simulation)
      : job_(job),
        trace_(trace),
        simulation_(simulation),
        collectives_(trace, simulation.nodes, simulation.replaced_finding) {}

  void run_rank(int number) {
    SimulatedRank rank(job_, number);
    const std::vector<Step>& steps = trace_.steps[number];
    auto part = collectives_.parts_of(number).begin();
    MessageCounts counts;
    // By their step.
    std::map<size_t, Task> started;
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      s4u::this_actor::sleep_for(1e-9 * static_cast<double>(step.gap));
      if (!step.is_made(simulation_.replaced_finding)) continue;
      const bool is_wait = step.kind == Step::Kind::wait;
      const size_t index = is_wait ? step.peer : i;
      Task& task = started[index];
      if (!is_wait) task = step.is_message() ? message(step, counts) : collective(*part++);
      if (step.nonblocking && !is_wait) {
        rank.start(task);
        continue;
      }
      rank.finish(task);
      started.erase(index);
    }
    for (auto& entry : started) rank.finish(entry.second);
    seconds_ = std::max(seconds_, s4u::Engine::get_clock());
    if (++ended_ == trace_.steps.size())
      std::cout << Document(seconds_).dump() << '\n' << std::flush;
  }

 private:
  // By peer, channel and direction.
  using MessageCounts = std::map<std::tuple<int, int, bool>, int>;

  Task message(const Step& step, MessageCounts& counts) {
    const int ordinal = counts[{step.peer, step.channel, step.is_send()}]++;
    const auto unused = static_cast<int>(collectives_.calls().size() + tags_.size());
    const auto kind = step.is_send() ? Instruction::Kind::send : Instruction::Kind::receive;
    return {.instructions = {{kind, step.peer, step.bytes}, {Instruction::Kind::wait}},
            .tag = tags_.try_emplace({step.channel, ordinal}, unused).first->second,
            .is_synchronous = step.kind == Step::Kind::ssend};
  }

  Task collective(const TracedCollectives::Part& part) const {
    const TracedCall& call = collectives_.calls()[part.call];
    Schedule schedule = collectives_.schedule_of(part, simulation_.choice_for(call));
    return {.instructions = std::move(schedule.ranks[0]),
            .tag = static_cast<int>(part.call),
            .crowding = job_.platform.crowding(schedule.peers_at_once, call.cell.shape),
            .busy = job_.platform.call_overhead};
  }

  SimulatedJob& job_;
  const CallTrace& trace_;
  const TraceSimulation& simulation_;
  TracedCollectives collectives_;
  std::map<std::pair<int, int>, int> tags_;
  double seconds_ = 0;
  size_t ended_ = 0;
};

}  // namespace

void replay_trace(s4u::Engine& engine, const Platform& platform,
                  const TraceSimulation& simulation) {
  const CallTrace trace = load_trace(simulation.trace);
  SimulatedJob job(platform, simulation.nodes);
  TraceReplay replay(job, trace, simulation);
  job.run(engine, [&](int rank) { replay.run_rank(rank); });
}

}  // namespace hatmpi
