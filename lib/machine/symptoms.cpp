#include "machine/symptoms.hpp"

#include <array>
#include <set>

namespace hatmpi {
namespace {

// A line shows it when it holds both texts.
struct Symptom {
  const char* name;
  const char* first;
  const char* second;
};

constexpr std::array symptoms{
    Symptom{"devx", "ERROR", "mlx5dv_devx_"},
    Symptom{"psm_contexts", "hfi_userinit", "assign_context command failed"},
    Symptom{"single_copy", "Read -1, expected", "errno = 1"},
    Symptom{"single_copy", "process_vm_", "Operation not permitted"},
    Symptom{"refused_connection", "connect", "No route to host"},
    Symptom{"refused_connection", "Error:", "No route to host (113)"},
    Symptom{"stray_connection", "received unexpected process identifier", ""},
    Symptom{"stray_connection", "accepted a TCP connection from what appears to be", ""},
};

}  // namespace

Strings symptoms_in(std::string_view output) {
  std::set<std::string> found;
  for (const Symptom& symptom : symptoms) {
    for (auto rest = has_text(output, symptom.first) ? output : ""; !rest.empty();) {
      const std::string_view line = take_line(rest);
      // "errno = 14" is a bad address in the program itself.
      if (has_text(line, symptom.first) && has_text(line, symptom.second) &&
          !has_text(line, "errno = 14"))
        found.insert(symptom.name);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace hatmpi
