option(HATMPI_WERROR "Treat warnings as errors" OFF)
option(HATMPI_PRECOMPILE "Precompile third-party headers" OFF)

# Structures here have defaults for the members that an initialiser leaves out.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${HATMPI_WERROR}>:-Werror>)

# The build tree has the shape of an installation, so the program finds its parts the same way.
set(HATMPI_LIBEXEC ${PROJECT_BINARY_DIR}/libexec/hatmpi)
set(HATMPI_SHARE ${PROJECT_BINARY_DIR}/share/hatmpi)
file(MAKE_DIRECTORY ${HATMPI_SHARE})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data/model ${HATMPI_SHARE}/model SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/apps/worker ${HATMPI_SHARE}/worker SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/apps/trace ${HATMPI_SHARE}/trace SYMBOLIC)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/contrib ${HATMPI_SHARE}/contrib SYMBOLIC)

add_library(hatmpi_headers INTERFACE)
target_include_directories(hatmpi_headers INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(hatmpi_headers SYSTEM INTERFACE ${BOOST_HEADERS})
target_link_libraries(hatmpi_headers INTERFACE
  fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json Eigen3::Eigen  PkgConfig::hwloc PkgConfig::ibverbs PkgConfig::xgboost PkgConfig::yaml PkgConfig::crypto)

function(hatmpi_sources variable folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(hatmpi_precompile target)
  if(NOT HATMPI_PRECOMPILE)
    return()
  elseif(target STREQUAL hatmpi_support)
    target_precompile_headers(${target} PRIVATE
      <filesystem> <fmt/format.h> <nlohmann/json.hpp> <random> <set>)
  else()
    target_precompile_headers(${target} REUSE_FROM hatmpi_support)
  endif()
endfunction()
