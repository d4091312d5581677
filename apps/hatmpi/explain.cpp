#include "commands.hpp"
#include "flags.hpp"
#include "report/explanation.hpp"
#include "workflow/stored_run.hpp"

namespace hatmpi {
namespace {

struct ExplainFlags {
  std::string bundle;
  Collective collective{};
  int ranks = 0;
  std::optional<int> ranks_per_node;
  std::optional<Bytes> bytes;
  std::optional<Level> level;
  bool json = false;
};

Exit run_explain(const ExplainFlags& flags) {
  const bool has_size = flags.collective != Collective::barrier;
  if (has_size && !flags.bytes) throw InputError("{} needs --bytes", name_of(flags.collective));
  if (flags.bytes >= max_message_bytes)
    throw InputError("--bytes must be below {}", format_bytes(max_message_bytes));
  const Manifest whole = load_manifest(flags.bundle);
  const Manifest manifest =
      whole.for_layout(flags.ranks_per_node.value_or(whole.tuning.layout.densest()));
  const Cell cell{
      flags.collective,
      Shape::packed(flags.ranks, flags.ranks_per_node.value_or(manifest.tuning.layout.densest())),
      has_size ? *flags.bytes : 0};
  const CallExplanation explanation =
      explain_call(manifest.at(flags.level.value_or(manifest.tuning.level())),
                   measurements_behind(manifest), load_named_model({}), cell);
  print_result(flags.json, explanation.document(), explanation.text());
  return Exit::done;
}

}  // namespace

Action define_explain(CLI::App& command) {
  auto flags = std::make_shared<ExplainFlags>();
  command.add_option("BUNDLE", flags->bundle, "The bundle folder")->required();
  const auto one_collective = [](const std::string& text) {
    const auto named = parse_tunable_collectives({lower(text)});
    return named.size() == 1 ? std::optional(named[0]) : std::nullopt;
  };
  add_parsed(command, "--collective", flags->collective, one_collective, "one collective",
             "The call, such as allreduce")
      ->type_name("NAME")
      ->required();
  add_count(command, "--ranks", flags->ranks, 2, max_ranks, "The communicator's size")->required();
  add_size(command, "--bytes", flags->bytes, "The message size, as OSU prints it");
  add_count(command, "--ranks-per-node", flags->ranks_per_node, 1, 16384,
            "Its ranks on each node (default: the bundle's)");
  add_level_flag(command, flags->level, "The level to ask about");
  add_json_flag(command, flags->json);
  return [flags] { return run_explain(*flags); };
}

}  // namespace hatmpi
