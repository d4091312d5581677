#include "bundle/bundle.hpp"
#include "bundle/evidence_files.hpp"
#include "bundle/regeneration.hpp"
#include "commands.hpp"
#include "health/baseline.hpp"
#include "machine/machine_file.hpp"
#include "openmpi/rules/lint.hpp"
#include "openmpi/rules/reader.hpp"
#include "probe/probe.hpp"
#include "support/terminal.hpp"
#include "tuning_flags.hpp"
#include "workflow/site_check.hpp"
#include "workflow/stored_run.hpp"

namespace hatmpi {
namespace {

struct CheckFlags {
  std::string bundle;
  std::string machine;
  std::string against;
  std::string rules;
  std::optional<Version> openmpi;
  WantedLayout layout;
  bool assume_commutative = false;
  bool strict = false;
  bool json = false;
};

Exit check_rules(const CheckFlags& flags) {
  Document findings = Document::array();
  const std::string rules = read_bytes(flags.rules, max_rules_bytes);
  const bool is_hans = looks_like_han_rules(rules);
  std::string text = is_hans ? flags.rules + " is a rules file for han, not for tuned.\n" : "";
  if (!is_hans && has_hans_shape(rules))
    text = flags.rules +
           " fits the grammars of both tuned and han. It is checked as tuned's, because han takes "
           "components only by name.\n";
  bool fails = false;
  for (const auto& finding : lint_rules(rules, flags.openmpi, flags.assume_commutative)) {
    findings.push_back({{"line", finding.line},
                        {"severity", name_of(finding.severity)},
                        {"message", finding.message}});
    text += fmt::format("{}{}: {}: {}\n", flags.rules,
                        finding.line > 0 ? fmt::format(":{}", finding.line) : "",
                        name_of(finding.severity), finding.message);
    fails = fails || flags.strict || finding.severity == LintSeverity::error;
  }
  print_result(
      flags.json,
      {{"passed", !fails}, {"component", is_hans ? "han" : "tuned"}, {"findings", findings}},
      findings.empty() ? text + flags.rules + ": no findings\n" : text);
  return fails ? Exit::finding : Exit::done;
}

Exit check_speed(const CheckFlags& flags) {
  const RunComparison comparison =
      compare_runs(load_run_of(flags.bundle), load_run_of(flags.against));
  if (comparison.timings == 0) {
    throw InputError(
        "{} and {} have no timing in common; measure the same calls on the same nodes and ranks "
        "per node",
        flags.bundle, flags.against);
  }
  print_result(flags.json, comparison.document(), comparison.text());
  return comparison.is_slower() ? Exit::finding : Exit::done;
}

Exit check_against(const CheckFlags& flags) {
  if (!is_bundle(flags.bundle) || !is_bundle(flags.against)) return check_speed(flags);
  const Manifest before = load_manifest(flags.bundle);
  const Manifest after = load_manifest(flags.against);
  Strings sentences = bundle_differences(before, after);
  for (const auto& shift : compare_runs(carried_by(before), carried_by(after)).shifts) {
    if (shift.is_slower()) sentences.push_back(shift.sentence());
  }
  for (const auto& file : edited_files(before, flags.bundle))
    sentences.push_back(fmt::format("{}/{} was edited by hand", flags.bundle, file));
  for (const auto& file : edited_files(after, flags.against))
    sentences.push_back(fmt::format("{}/{} was edited by hand", flags.against, file));
  print_result(
      flags.json, {{"differences", sentences}},
      sentences.empty() ? "The bundles are the same in effect.\n" : join(sentences, "\n") + "\n");
  return sentences.empty() ? Exit::done : Exit::finding;
}

Machine machine_to_compare(const CheckFlags& flags) {
  return flags.machine.empty() ? probe_this_node(LaunchFlags().launcher().environment).machine
                               : load_machine(flags.machine);
}

Exit check_several(const CheckFlags& flags) {
  if (flags.layout.nodes || !flags.layout.ranks_per_node.empty() || flags.strict)
    throw InputError(
        "--nodes, --ranks-per-node and --strict are for one bundle, and {} holds several",
        flags.bundle);
  std::optional<Machine> node;
  const std::vector<BundleRow> rows = check_bundles(
      flags.bundle,
      [&]() -> const Machine& { return node ? *node : node.emplace(machine_to_compare(flags)); },
      LaunchFlags().launcher().environment);
  if (!flags.machine.empty() && !node)
    log_warning("--machine was not used, because the site file names each partition's machine");
  print_result(flags.json, bundle_table_document(rows), bundle_table(rows));
  return are_current(rows) ? Exit::done : Exit::finding;
}

Exit check_drift(const CheckFlags& flags) {
  if (holds_bundles(flags.bundle)) return check_several(flags);
  const Manifest manifest = load_manifest(flags.bundle);
  const Machine now = machine_to_compare(flags);
  const Drift drift = find_drift(manifest, flags.bundle, now, flags.layout);
  std::vector<Strings> table{{"what", "bundle", "now", "verdict"}};
  Document list = Document::array();
  for (const auto& entry : drift.differences) {
    const std::string verdict = entry.unchecked    ? "not checked"
                                : entry.is_stale() ? "stale"
                                                   : "warning";
    table.push_back({entry.key, entry.before, entry.after, verdict});
    list.push_back({{"key", entry.key},
                    {"before", entry.before},
                    {"after", entry.after},
                    {"verdict", verdict}});
  }
  const Strings unsafe = faults_of(manifest);
  const bool has_failed = manifest.status() == Status::failed;
  const bool fails =
      drift.is_stale() || !unsafe.empty() || has_failed || (flags.strict && drift.has_unchecked());
  const auto [command, request] = regeneration_of(manifest, flags.bundle, flags.layout);
  std::string verdict = fails ? "Some facts were not checked, which --strict does not allow."
                              : "The bundle is current.";
  if (drift.is_stale()) verdict = "The bundle is stale. To regenerate it: " + command;
  if (has_failed) verdict = "The bundle has failed verification. To regenerate it: " + command;
  if (!unsafe.empty()) {
    verdict = fmt::format("The bundle breaks correct programs:\n  {}\n{}To regenerate it: {}",
                          join(unsafe, "\n  "),
                          manifest.has_old_loaders
                              ? "Installing it again mends that, and needs no new measurements.\n"
                              : "",
                          command);
  }
  print_result(flags.json,
               {{"current", !fails},
                {"differences", list},
                {"unsafe_rules", unsafe},
                {"status", name_of(manifest.status())},
                {"regenerate", command},
                {"flags", request}},
               (list.empty() ? "" : format_table(table)) + verdict + "\n");
  return fails ? Exit::finding : Exit::done;
}

}  // namespace

Action define_check(CLI::App& command) {
  auto flags = std::make_shared<CheckFlags>();
  auto* bundle =
      command.add_option("BUNDLE", flags->bundle,
                         "A bundle, a site's folder or a prefix; with --against, also a dataset");
  command.add_option("--machine", flags->machine, "Compare with this machine file, not this node")
      ->type_name("FILE")
      ->needs(bundle);
  command
      .add_option("--against", flags->against,
                  "Say how this newer bundle differs, or where this newer dataset is slower")
      ->type_name("BUNDLE_OR_DATASET")
      ->needs(bundle)
      ->excludes("--machine");
  auto* rules =
      command.add_option("--rules", flags->rules, "Lint a rules file of tuned or han instead")
          ->type_name("FILE")
          ->excludes(bundle);
  add_parsed(command, "--openmpi", flags->openmpi, parse_version, "a version such as 5.0.7",
             "The Open MPI that reads those rules")
      ->type_name("VERSION")
      ->needs(rules);
  command
      .add_flag("--assume-commutative", flags->assume_commutative,
                "Accept rules that need commutative operations")
      ->needs(rules);
  add_layout_flags(command, flags->layout);
  command.add_flag("--strict", flags->strict,
                   "Also fail on facts that could not be checked, and on lint warnings");
  add_json_flag(command, flags->json);
  return [flags] {
    if (!flags->rules.empty()) return check_rules(*flags);
    if (flags->bundle.empty()) throw InputError("give a BUNDLE, or --rules FILE");
    return flags->against.empty() ? check_drift(*flags) : check_against(*flags);
  };
}

}  // namespace hatmpi
