add_library(fake_verbs MODULE fake_verbs.cpp)
target_include_directories(fake_verbs SYSTEM PRIVATE ${ibverbs_INCLUDE_DIRS})

add_library(algorithm_trace MODULE ${PROJECT_SOURCE_DIR}/apps/worker/algorithm_trace.cpp)
target_link_libraries(algorithm_trace PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
