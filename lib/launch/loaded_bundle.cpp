#include "launch/loaded_bundle.hpp"

namespace hatmpi {

Environment without_bundle(Environment environment) {
  for (const auto& name : split(variable(environment, loaded_variables_name).value_or(""))) {
    environment.erase(name);
    if (auto saved = environment.extract(saved_value_prefix + name)) {
      environment[name] = saved.mapped();
    }
  }
  environment.erase(loaded_variables_name);
  return environment;
}

}  // namespace hatmpi
