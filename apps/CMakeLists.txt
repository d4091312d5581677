hatmpi_sources(sources hatmpi)
add_executable(hatmpi ${sources})
target_link_libraries(hatmpi PRIVATE hatmpi_workflow hatmpi_evaluate hatmpi_impact hatmpi_report CLI11::CLI11)
target_compile_definitions(hatmpi PRIVATE HATMPI_VERSION="${PROJECT_VERSION}")
set_target_properties(hatmpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_precompile_headers(hatmpi PRIVATE <CLI/CLI.hpp> <fmt/format.h> <nlohmann/json.hpp>)
hatmpi_optimise_lightly(hatmpi)

# C++17, MPI and UCX only: `hatmpi build-worker` compiles the same files with a site's mpicxx.
hatmpi_sources(sources worker)
add_executable(hatmpi-worker ${sources})
target_link_libraries(hatmpi-worker PRIVATE MPI::MPI_CXX PkgConfig::ucx ${CMAKE_DL_LIBS})
target_compile_options(hatmpi-worker PRIVATE -O2)
set_target_properties(hatmpi-worker PROPERTIES
  CXX_STANDARD 17 ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${HATMPI_LIBEXEC})

# Also C++17 and MPI only. It is loaded into other people's programs, so it is always optimised and
# never needs a sanitizer's run time.
hatmpi_sources(sources trace)
add_library(hatmpi-trace MODULE ${sources})
target_link_libraries(hatmpi-trace PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
target_compile_options(hatmpi-trace PRIVATE -O2 -fno-sanitize=all)
target_link_options(hatmpi-trace PRIVATE -fno-sanitize=all)
set_target_properties(hatmpi-trace PROPERTIES
  CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${HATMPI_LIBEXEC})
configure_file(trace/hatmpi-trace-exec ${HATMPI_LIBEXEC}/hatmpi-trace-exec COPYONLY)

# A program of its own, so that hatmpi runs without SimGrid and links no MPI.
if(simgrid_FOUND)
  hatmpi_sources(sources simulator)
  add_executable(hatmpi-simulator ${sources})
  target_link_libraries(hatmpi-simulator PRIVATE hatmpi_simulate PkgConfig::simgrid)
  set_target_properties(hatmpi-simulator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HATMPI_LIBEXEC})
else()
  message(STATUS "Building without SimGrid (libsimgrid-dev), so --simulate is unavailable")
endif()

add_custom_target(programs)
add_dependencies(programs hatmpi hatmpi-worker hatmpi-trace)
if(TARGET hatmpi-simulator)
  add_dependencies(programs hatmpi-simulator)
endif()
