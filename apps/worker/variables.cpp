#include "variables.hpp"

#include <dlfcn.h>

#include <array>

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

int* storage_of(const std::string& name) {
  const auto find = reinterpret_cast<int (*)(const char*, int*)>(
      dlsym(RTLD_DEFAULT, "mca_base_var_find_by_name"));
  const auto locate = reinterpret_cast<int (*)(int, int**, void*, void*)>(
      dlsym(RTLD_DEFAULT, "mca_base_var_get_value"));
  int index = 0;
  int* storage = nullptr;
  if (find != nullptr && locate != nullptr && find(name.c_str(), &index) == 0)
    locate(index, &storage, nullptr, nullptr);
  return storage;
}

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
  if (with_variable(name, [&](auto handle) { return MPI_T_cvar_write(handle, &value); }))
    return true;
  // Open MPI declares Allgatherv's parameters constant, though it reads them for each communicator
  // like all the others.
  int* storage = name.rfind("coll_tuned_allgatherv_", 0) == 0 ? storage_of(name) : nullptr;
  if (storage != nullptr) *storage = value;
  return storage != nullptr;
}

}  // namespace worker
