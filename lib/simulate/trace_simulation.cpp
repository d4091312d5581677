#include "simulate/trace_simulation.hpp"

#include "simulate/simulation.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr std::int64_t most_simulated_messages = 20'000'000;
// That timing has only a few messages.
constexpr double most_difference_of_one_link = 1.3;

}  // namespace

Document TraceSimulation::document() const {
  Document list = Document::array();
  for (const auto& [cell, choice] : choices) {
    list.push_back(Document::array({cell.collective, cell.shape.ranks, cell.shape.nodes, cell.bytes,
                                    choice.component, choice.algorithm, choice.parameters}));
  }
  return {{"trace", trace.string()},
          {"nodes", nodes},
          {"replaced", replaced_finding},
          {"choices", list}};
}

TraceSimulation TraceSimulation::read(const Document& document) {
  TraceSimulation simulation{document.at("trace").get<std::string>(), document.at("nodes"),
                             document.at("replaced")};
  for (const Document& row : document.at("choices"))
    simulation.choices[{row.at(0), {row.at(1), row.at(2)}, row.at(3)}] = {row.at(4), row.at(5),
                                                                          row.at(6)};
  return simulation;
}

bool was_recorded_on(const Profile& profile, const Platform& platform) {
  const Path path = profile.world.nodes > 1 ? Path::inter : Path::intra;
  if (!profile.links.contains(path)) return false;
  const double ratio = profile.links.at(path).bytes_per_second * 1e-6 *
                       platform.costs(path).transfer_time(MiB) / MiB;
  return std::max(ratio, 1 / ratio) < most_difference_of_one_link;
}

void require_few_messages(const CallTrace& trace, const TracedCollectives& collectives,
                          const TraceSimulation& simulation) {
  std::int64_t messages = 0;
  for (const auto& steps : trace.steps)
    messages +=
        std::count_if(steps.begin(), steps.end(), [](const Step& step) { return step.is_send(); });
  for (size_t i = 0; i < collectives.calls().size() && messages <= most_simulated_messages; ++i) {
    const TracedCall& call = collectives.calls()[i];
    const int ranks = call.cell.shape.ranks;
    // One rank that is not the root stands for all.
    const Schedule part = collectives.schedule_of({i, (call.steps[0]->peer + 1) % ranks},
                                                  simulation.choice_for(call));
    messages += ranks * std::count_if(part.ranks[0].begin(), part.ranks[0].end(),
                                      [](const Instruction& instruction) {
                                        return instruction.kind == Instruction::Kind::send;
                                      });
  }
  if (messages <= most_simulated_messages) return;
  throw InputError(
      "{} makes over {} million messages, which would take hours to simulate; record a shorter "
      "window with --trace-for",
      simulation.trace.string(), most_simulated_messages / 1'000'000);
}

double simulate_trace(const Platform& platform, const TraceSimulation& simulation,
                      double deadline) {
  Child simulator(Command{{find_simulator()}, current_environment()});
  const Document request{{"platform", platform_document(platform)},
                         {"replay", simulation.document()}};
  simulator.write_line(request.dump());
  if (const auto seconds = parse_number(simulator.read_line(deadline).value_or("")))
    return *seconds;
  if (now_seconds() >= deadline)
    throw RunError("the budget ran out before the simulation had ended");
  simulator.finish(now_seconds() + 1);
  throw RunError("SimGrid failed on {}: {}", simulation.trace.string(),
                 last_words(simulator.errors()));
}

}  // namespace hatmpi
