#include "variables.hpp"

#include <dlfcn.h>

#include <array>
#include <cstring>

namespace worker {
namespace {

template <typename Use>
bool with_variable(const std::string& name, const Use& use) {
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name.c_str(), &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) != MPI_SUCCESS) {
    return false;
  }
  const int status = use(handle);
  MPI_T_cvar_handle_free(&handle);
  return status == MPI_SUCCESS;
}

// How every component has begun since MCA version 2.1 (Open MPI 1.10).
struct ComponentHeader {
  std::array<int, 3> mca_version;
  std::array<char, 16> project;
  std::array<int, 3> project_version;
  std::array<char, 32> framework;
  std::array<int, 3> framework_version;
  std::array<char, 64> name;
};

}  // namespace

void open_variables() {
  int provided = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
}

std::optional<int> read_variable(const std::string& name) {
  int value = 0;
  if (!with_variable(name, [&](auto handle) { return MPI_T_cvar_read(handle, &value); }))
    return std::nullopt;
  return value;
}

bool write_variable(const std::string& name, int value) {
  return with_variable(name, [&](auto handle) { return MPI_T_cvar_write(handle, &value); });
}

std::string running_version() {
  // Such as "Open MPI v4.1.4, package: ...".
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string prefix = "Open MPI v";
  const std::string all = text.data();
  return all.rfind(prefix, 0) == 0 ? all.substr(prefix.size(), all.find(',') - prefix.size())
                                   : "other";
}

std::string selected_pml() {
  const auto* header =
      static_cast<const ComponentHeader*>(dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component"));
  if (header == nullptr || std::strcmp(header->framework.data(), "pml") != 0) return "unknown";
  return header->name.data();
}

}  // namespace worker
