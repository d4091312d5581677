# In the order of docs/architecture.md. A folder can include only the folders that it USES, and
# what those use. SHOWS names the third-party libraries in its headers, and LINKS the others.
hatmpi_library(support SHOWS fmt::fmt nlohmann_json::nlohmann_json
               LINKS spdlog::spdlog PkgConfig::yaml PkgConfig::crypto PkgConfig::archive boost_headers)
hatmpi_library(numerics LINKS boost_headers Eigen3::Eigen)
hatmpi_library(policy USES support numerics)
hatmpi_library(transfer USES support)
hatmpi_library(openmpi USES transfer)
hatmpi_library(launch USES support)
hatmpi_embed(hatmpi_launch loaders ${PROJECT_SOURCE_DIR}/loaders)
hatmpi_library(machine USES openmpi)
hatmpi_library(settings USES machine)
hatmpi_library(probe USES launch settings LINKS PkgConfig::hwloc ibverbs_headers PkgConfig::curl ${CMAKE_DL_LIBS})
hatmpi_library(dataset USES numerics machine settings)
hatmpi_library(import USES policy dataset)
hatmpi_library(model USES policy dataset LINKS PkgConfig::xgboost Eigen3::Eigen)
hatmpi_library(measure USES policy launch dataset)
hatmpi_library(workload USES launch dataset)
hatmpi_library(replay USES measure workload)
hatmpi_library(simulate USES replay)
hatmpi_library(decide USES model workload)
hatmpi_library(search USES measure decide)
hatmpi_library(bundle USES launch decide)
hatmpi_library(verify USES replay search bundle)
hatmpi_library(health USES measure)
hatmpi_library(evaluate USES bundle)
hatmpi_library(report USES bundle health)
hatmpi_library(workflow USES probe import simulate verify health)
hatmpi_optimise_lightly(hatmpi_machine hatmpi_settings hatmpi_bundle hatmpi_verify
                        hatmpi_health hatmpi_evaluate hatmpi_report hatmpi_workflow)
# Unoptimised, Eigen's kernels took a third of the sanitized tests' time.
set_source_files_properties(numerics/least_squares.cpp model/gaussian_process.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
