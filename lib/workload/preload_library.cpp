#include "workload/preload_library.hpp"

#include "launch/installation.hpp"

namespace hatmpi {
namespace {

MpiPart preload_part(const Environment& environment) {
  return {"trace", "libhatmpi-trace.so", environment};
}

}  // namespace

fs::path find_preload_library(const Environment& environment) {
  return preload_part(environment).find();
}

fs::path build_preload_library(const Environment& environment) {
  return preload_part(environment)
      .build("trace", {"-shared", "-fPIC", "-fvisibility=hidden", "-ldl"});
}

}  // namespace hatmpi
