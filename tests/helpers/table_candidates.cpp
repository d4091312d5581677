// For a machine file, a node count and the ranks per node, prints every launch-time setting that
// could be tried: a line of JSON each.
#include <iostream>

#include "machine/machine_file.hpp"
#include "settings/table.hpp"

int main(int /*argc*/, char** argv) try {
  using namespace hatmpi;
  const Machine machine = load_machine(argv[1]);
  const Layout layout{std::stoi(argv[2]), {std::stoi(argv[3])}};
  for (const auto& stage : names_of<Stage>()) {
    for (const auto& setting : candidates_for(machine, layout, from_name<Stage>(stage).value())) {
      Document points = Document::array();
      for (const auto& point : points_for(setting, {layout.ranks(), layout.nodes}))
        points.push_back({name_of(point.traffic), point.bytes, point.first_nodes});
      Environment variables = stage_variables(setting.stage);
      add_variables(variables, setting.variables);
      std::cout << to_json({{"label", setting.label},
                            {"stage", stage},
                            {"variables", variables},
                            {"points", points}},
                           -1);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
