add_library(fake_verbs MODULE fake_verbs.cpp)
target_include_directories(fake_verbs SYSTEM PRIVATE ${ibverbs_INCLUDE_DIRS})

add_library(algorithm_trace MODULE ${PROJECT_SOURCE_DIR}/apps/worker/algorithm_trace.cpp)
target_link_libraries(algorithm_trace PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_library(sabotage MODULE sabotage.cpp)
target_link_libraries(sabotage PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_library(made_up_clock MODULE made_up_clock.cpp)
target_link_libraries(made_up_clock PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_executable(which_algorithm which_algorithm.cpp)
target_link_libraries(which_algorithm PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_library(killer MODULE killer.cpp)
target_link_libraries(killer PRIVATE ${CMAKE_DL_LIBS})

add_library(yield_when_idle MODULE yield_when_idle.cpp)
target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})

add_library(nap_when_idle MODULE nap_when_idle.cpp)

add_library(ucx_spy MODULE ucx_spy.cpp)
target_include_directories(ucx_spy SYSTEM PRIVATE ${ucx_INCLUDE_DIRS})
target_link_libraries(ucx_spy PRIVATE ${CMAKE_DL_LIBS})

add_executable(catalog_choices catalog_choices.cpp)
target_link_libraries(catalog_choices PRIVATE hatmpi_openmpi)

add_executable(rehearse rehearse.cpp)
target_link_libraries(rehearse PRIVATE rehearsal)

add_executable(rehearse_health rehearse_health.cpp)
target_link_libraries(rehearse_health PRIVATE rehearsal)

add_executable(rehearse_impact rehearse_impact.cpp)
target_link_libraries(rehearse_impact PRIVATE rehearsal)

add_executable(builtin_symbol builtin_symbol.cpp)
target_link_libraries(builtin_symbol PRIVATE hatmpi_openmpi)
find_package(Threads REQUIRED)
add_executable(traffic traffic.cpp)
target_link_libraries(traffic PRIVATE MPI::MPI_CXX Threads::Threads)
# The tests look for source lines, which a tail call would hide.
target_compile_options(traffic PRIVATE -O0 -g1 -fno-sanitize=all)
target_link_options(traffic PRIVATE -fno-sanitize=all)

add_executable(message_patterns message_patterns.cpp)
target_link_libraries(message_patterns PRIVATE hatmpi_simulate MPI::MPI_CXX)
set_target_properties(message_patterns PROPERTIES ENABLE_EXPORTS ON)

add_executable(table_candidates table_candidates.cpp)
target_link_libraries(table_candidates PRIVATE hatmpi_settings)

add_executable(traced_calls traced_calls.cpp)
target_link_libraries(traced_calls PRIVATE MPI::MPI_CXX)

add_executable(busy_ring busy_ring.cpp)
target_link_libraries(busy_ring PRIVATE MPI::MPI_CXX)

add_executable(repeated_call repeated_call.cpp)
target_link_libraries(repeated_call PRIVATE MPI::MPI_CXX)

add_executable(ordinary_job ordinary_job.cpp)
target_link_libraries(ordinary_job PRIVATE MPI::MPI_CXX)

add_library(unlinked_tool MODULE unlinked_tool.cpp)
target_include_directories(unlinked_tool SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(unlinked_tool PRIVATE OMPI_SKIP_MPICXX)

foreach(helper catalog_choices table_candidates builtin_symbol rehearse rehearse_health rehearse_impact)
  target_precompile_headers(${helper} REUSE_FROM hatmpi_precompiled)
  hatmpi_optimise_lightly(${helper})
endforeach()
