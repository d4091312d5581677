#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace hatmpi {

enum class Exit { done = 0, failed = 1, bad_input = 2, finding = 3 };

// Each of these adds a subcommand's flags and returns what to run once they are parsed.
using Action = std::function<Exit()>;

Action define_probe(CLI::App& command);
Action define_health(CLI::App& command);
Action define_bench(CLI::App& command);
Action define_train(CLI::App& command);
Action define_emit(CLI::App& command);
Action define_tune(CLI::App& command);
Action define_verify(CLI::App& command);
Action define_profile(CLI::App& command);
Action define_replay(CLI::App& command);
Action define_install(CLI::App& command);
Action define_status(CLI::App& command);
Action define_impact(CLI::App& command);
Action define_check(CLI::App& command);
Action define_explain(CLI::App& command);
Action define_report(CLI::App& command);
Action define_build_worker(CLI::App& command);
Action define_evaluate(CLI::App& command);
Action define_import(CLI::App& command);
Action define_export(CLI::App& command);

}  // namespace hatmpi
