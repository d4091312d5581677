cmake_minimum_required(VERSION 3.21)
project(hatmpi VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "Tunes UCX and Open MPI for a cluster")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Each folder is one unit in a unity build.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(BUILD_TESTING "Build the tests" ON)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(lib)
add_subdirectory(apps)
if(HATMPI_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/packaging.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
