#include "launch/loaded_bundle.hpp"

namespace hatmpi {

Environment without_bundle(Environment environment) {
  const auto values = variable(environment, "HATMPI_VALUES");
  for (const auto& name : split(variable(environment, "HATMPI_VARIABLES").value_or(""))) {
    const auto saved = environment.extract("HATMPI_SAVED_" + name);
    const std::string entry = ";" + name + "=" + variable(environment, name).value_or("") + ";";
    const bool is_users_now = values && !name.starts_with("HATMPI_") && !has_text(*values, entry);
    if (is_users_now) continue;
    environment.erase(name);
    if (saved) environment[name] = saved.mapped();
  }
  environment.erase("HATMPI_VARIABLES");
  return environment;
}

Command BundleLoading::before(Command command) const {
  if (script.empty()) return command;
  for (const auto& [name, value] : variables) command.environment[name] = value;
  command.words.insert(command.words.begin(),
                       {"/bin/sh", "-c", R"(. "$0"; exec "$@")", script.string()});
  return command;
}

}  // namespace hatmpi
