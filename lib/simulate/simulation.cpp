#include "simulate/simulation.hpp"

#include "launch/installation.hpp"
#include "machine/site_defaults.hpp"
#include "support/error.hpp"

namespace hatmpi {

fs::path find_simulator() {
  fs::path path = libexec_folder() / "hatmpi-simulator";
  if (!fs::exists(path)) {
    throw InputError(
        "this hatmpi was built without SimGrid; install libsimgrid-dev and build it again to "
        "simulate");
  }
  return path;
}

SimulatedMeasurer::SimulatedMeasurer(fs::path simulator, Machine machine, const Platform& platform)
    : simulator_(std::move(simulator)), machine_(std::move(machine)), platform_(platform) {}

std::optional<Choice> SimulatedMeasurer::simulated_choice(const Cell& cell,
                                                          const Choice& choice) const {
  if (!is_tunable(cell.collective)) return std::nullopt;
  if (!choice.is_default()) return counterpart_of(cell, choice);
  const Choice usual = default_choice(machine_, cell);
  return counterpart_of(cell, usual == default_choice(Machine{}, cell) ? Choice{} : usual);
}

bool SimulatedMeasurer::offers(const Cell& cell, const Choice& choice) const {
  return simulated_choice(cell, choice).has_value();
}

double SimulatedMeasurer::simulate(const Cell& cell, int packing, const Choice& choice) {
  constexpr double patience_seconds = 3600;
  if (!running_ || running_job_ != std::pair{cell.shape, packing}) {
    running_job_ = {cell.shape, packing};
    running_.reset();
    running_ = std::make_unique<Child>(Command{{simulator_}, current_environment()});
    const Document heading{{"platform", platform_document(platform_)},
                           {"ranks", cell.shape.ranks},
                           {"ranks_per_node", packing}};
    running_->write_line(heading.dump());
  }
  const Document request{{"collective", cell.collective},
                         {"bytes", cell.bytes},
                         {"algorithm", choice.algorithm},
                         {"parameters", choice.parameters}};
  running_->write_line(request.dump());
  const auto time =
      parse_number(running_->read_line(now_seconds() + patience_seconds).value_or(""));
  if (time > 0) return *time;
  running_->finish(now_seconds() + 1);
  throw RunError("SimGrid failed on {} with {} at {} ranks and {}: {}", name_of(cell.collective),
                 describe(cell.collective, choice), cell.shape.ranks, format_bytes(cell.bytes),
                 last_words(running_->errors()));
}

std::vector<Measurement> SimulatedMeasurer::measure(const Batch& batch) {
  std::vector<Measurement> rows;
  const int packing = packing_of(batch.cell.shape, {batch.layout});
  for (const auto& choice : batch.choices) {
    const auto simulated = simulated_choice(batch.cell, choice);
    if (!simulated) continue;
    const std::tuple key{batch.cell, packing, *simulated};
    if (!times_.contains(key)) times_.emplace(key, simulate(batch.cell, packing, *simulated));
    rows.push_back({.cell = batch.cell,
                    .choice = choice,
                    .time_us = round_to_digits(times_.at(key), 5),
                    .statistic = platform_.statistic,
                    .origin = Origin::simulated,
                    .component = Component::tuned,
                    .layout = batch.layout});
  }
  return rows;
}

}  // namespace hatmpi
