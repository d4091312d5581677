#pragma once

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <string>

// The preload library uses this too.
namespace worker {

// How every component has begun since MCA version 2.1 (Open MPI 1.10).
struct ComponentHeader {
  std::array<int, 3> mca_version;
  std::array<char, 16> project;
  std::array<int, 3> project_version;
  std::array<char, 32> framework;
  std::array<int, 3> framework_version;
  std::array<char, 64> name;
};

// "ucx", "ob1", "cm", or "unknown".
inline std::string selected_pml() {
  const auto* header =
      static_cast<const ComponentHeader*>(dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component"));
  if (header == nullptr || std::strcmp(header->framework.data(), "pml") != 0) return "unknown";
  return header->name.data();
}

}  // namespace worker
