// UCX is looked up and not linked, so that only the program decides whether and which one is
// loaded.
#include "loaded_stack.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "../worker/running_version.hpp"
#include "../worker/selected_pml.hpp"

namespace trace {
namespace {

template <typename Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// As `ucx_info -c` prints it. Asking UCX takes in its files, and Open MPI's prefix for variables.
std::string configuration_of(void* ucx) {
  constexpr int print_values = 1;
  auto* read = function_in<std::int8_t(const char*, const char*, void**)>(ucx, "ucp_config_read");
  auto* print = function_in<void(const void*, FILE*, const char*, int)>(ucx, "ucp_config_print");
  auto* release = function_in<void(void*)>(ucx, "ucp_config_release");
  void* config = nullptr;
  if (read == nullptr || print == nullptr || release == nullptr) return {};
  if (read("MPI", nullptr, &config) != 0) return {};
  char* printed = nullptr;
  size_t length = 0;
  if (FILE* stream = open_memstream(&printed, &length)) {
    print(config, stream, "", print_values);
    std::fclose(stream);
  }
  release(config);
  std::string text = printed != nullptr ? printed : "";
  std::free(printed);
  return text;
}

std::string value_in(const std::string& configuration, const std::string& name) {
  const size_t found = configuration.find(name + '=');
  if (found == std::string::npos) return "unknown";
  const size_t start = found + name.size() + 1;
  return configuration.substr(start, configuration.find('\n', start) - start);
}

}  // namespace

std::string describe_loaded_stack() {
  std::string text = "openmpi " + worker::running_version() + '\n';
  void* ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (ucx == nullptr) return text;
  auto* version = function_in<const char*()>(ucx, "ucp_get_version_string");
  text += std::string("ucx ") + (version != nullptr ? version() : "unknown") + '\n';
  if (worker::selected_pml() == "ucx") {
    const std::string configuration = configuration_of(ucx);
    text += "thresholds";
    for (const char* name : {"UCX_RNDV_THRESH", "UCX_RNDV_SEND_NBR_THRESH", "UCX_PROTO_ENABLE"})
      text += ' ' + value_in(configuration, name);
    text += '\n';
  }
  dlclose(ucx);
  return text;
}

}  // namespace trace
