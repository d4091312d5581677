#include "report/status.hpp"

#include "commands.hpp"
#include "flags.hpp"

namespace hatmpi {

Action define_status(CLI::App& command) {
  auto json = std::make_shared<bool>(false);
  add_json_flag(command, *json);
  return [json] {
    const Document status = status_document(current_environment());
    print_result(*json, status, status_lines(status));
    return Exit::done;
  };
}

}  // namespace hatmpi
