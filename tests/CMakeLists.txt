find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(rehearsal STATIC rehearsal/cluster.cpp rehearsal/job_history.cpp rehearsal/truth.cpp)
target_include_directories(rehearsal PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rehearsal PUBLIC hatmpi_workflow hatmpi_impact)

hatmpi_sources(sources unit)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE hatmpi_report rehearsal hatmpi_evaluate Catch2::Catch2WithMain rapidcheck)
target_compile_definitions(unit_tests PRIVATE HATMPI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising assertions takes longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE unit/testing.hpp <fmt/format.h> <nlohmann/json.hpp>)
add_test(NAME unit COMMAND unit_tests)

# Programs and stand-ins for the integration tests.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/helpers)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/helpers)
add_subdirectory(helpers)
