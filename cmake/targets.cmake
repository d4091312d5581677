option(HATMPI_WERROR "Treat warnings as errors" OFF)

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

function(hatmpi_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# A folder of lib/. Its include path is a folder that holds a link to it and nothing else, so that
# including a folder which is not among its dependencies does not compile.
function(hatmpi_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;SHOWS;LINKS")
  list(TRANSFORM arg_USES PREPEND hatmpi_)
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "lib/${folder} uses ${used}, which does not come before it")
    endif()
  endforeach()
  set(view ${PROJECT_BINARY_DIR}/include/${folder}/lib)
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

  set(target hatmpi_${folder})
  hatmpi_sources(sources ${folder})
  if(NOT sources)
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE ${view})
    target_link_libraries(${target} INTERFACE ${arg_USES} ${arg_SHOWS})
    return()
  endif()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${view})
  target_link_libraries(${target} PUBLIC ${arg_USES} ${arg_SHOWS} PRIVATE ${arg_LINKS})
  if(arg_USES)
    target_precompile_headers(${target} REUSE_FROM hatmpi_precompiled)
  endif()
endfunction()

file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(hatmpi_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(hatmpi_precompiled PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(hatmpi_precompiled PRIVATE
  <filesystem> <fmt/format.h> <nlohmann/json.hpp> <random> <set>)

# GCC 13 sets this with -O2, and rejects a precompiled header that differs in it.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-munroll-only-small-loops HATMPI_UNROLLS_SMALL_LOOPS)
if(HATMPI_UNROLLS_SMALL_LOOPS)
  add_compile_options(-munroll-only-small-loops)
endif()

# For code that waits for jobs or writes text. Optimising it fully nearly doubles its build time.
function(hatmpi_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  endforeach()
endfunction()

# Makes each file of a folder a {"name", "text"} entry of NAME.inc, which the target can include.
function(hatmpi_embed target name folder)
  file(GLOB paths CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path IN LISTS paths)
    get_filename_component(file ${path} NAME)
    file(READ ${path} text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
