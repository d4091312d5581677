// The table of launch-time settings, and their way from the race to the bundle.
#include "bundle/bundle.hpp"
#include "bundle/drift.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "decide/one_rule.hpp"
#include "machine/differences.hpp"
#include "machine/machine_file.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "settings/table.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "verify/checks.hpp"
#include "workflow/tune.hpp"

namespace hatmpi {
namespace {

Machine machine_with_choices() {
  Machine machine = rehearsal_machine();
  machine.stack.components = {"pml_ob1", "pml_ucx", "coll_libnbc"};
  machine.stack.transports = {"dc_mlx5", "rc_mlx5"};
  machine.stack.net_devices = "mlx5_0:1,mlx5_1:1";
  return machine;
}

Strings candidate_labels(const Machine& machine, const Layout& layout, Stage stage) {
  Strings labels;
  for (const auto& setting : candidates_for(machine, layout, stage))
    labels.push_back(setting.label);
  return labels;
}

struct SettingsRun {
  SettingsRun() {
    set_verbosity(Verbosity::errors);
    scenario.noise = no_noise;
    campaign.plan.collectives.clear();
    campaign.plan.threshold = false;
    campaign.plan.settings = true;
    campaign.tuning.settings.nonblocking = {Traffic::iallreduce, Traffic::ibcast, Traffic::ireduce,
                                            Traffic::iallgather, Traffic::iscan,  Traffic::iexscan};
  }

  // Each variable with that value makes the calls whose names hold `call` that much faster.
  void plant(const std::string& name, const std::string& value, double speedup,
             const std::string& call = "") {
    scenario.settings_speedup = [=, earlier = scenario.settings_speedup](
                                    const Environment& settings, const std::string& called,
                                    Bytes bytes) {
      const bool acts = variable(settings, name) == value && has_text(called, call);
      return (acts ? speedup : 1) * (earlier ? earlier(settings, called, bytes) : 1);
    };
  }

  TuneResult run(unsigned seed = 1, double budget = no_deadline) const {
    return tune(rehearsal_site(machine, scenario, seed, budget), Model(),
                {campaign, {.out = scratch.path() / "b"}, scratch.path() / "d"});
  }
  Environment written() const { return variables_of(run().manifest.tuning.settings()); }

  TemporaryFolder scratch;
  Machine machine = machine_with_choices();
  Campaign campaign{{}, {{4, {8}}, {.level = Level::fast}}};
  Scenario scenario;
};

}  // namespace

TEST_CASE("UCC is offered the algorithms of its release, unless ucc.conf chooses them") {
  Machine machine = machine_with_choices();
  machine.stack.ucc_collectives = {"allreduce", "reduce"};
  machine.stack.coll = {"ucc", "tuned"};
  const auto algorithms_of = [&](const char* ucc) {
    machine.stack.ucc = ucc;
    std::set<std::string> names;
    for (const auto& setting : candidates_for(machine, {2, {8}}, Stage::collectives)) {
      if (const Text score = variable(setting.variables, "UCC_TL_UCP_TUNE"))
        names.insert(split(*score, "@").back());
    }
    return join({names.begin(), names.end()}, " ");
  };
  CHECK(algorithms_of("1.3.0") == "knomial sra_knomial");
  CHECK(algorithms_of("1.4.4") == "dbt knomial sra_knomial srg");
  CHECK(algorithms_of("1.8.0") == "dbt knomial ring sra_knomial srg");
  machine.stack.ucc_sections = 1;
  CHECK(algorithms_of("1.8.0").empty());
}

TEST_CASE("a setting that cannot matter on the machine is no candidate") {
  Machine machine = machine_with_choices();
  const auto offers = [&](const Layout& layout, const std::string& label) {
    return contains(candidate_labels(machine, layout, Stage::protocol), label);
  };
  CHECK(offers({2, {8}}, "ucx_max_rndv_rails=1"));
  for (const auto& [ucx, value] : {std::pair{"1.15.0", "on"}, {"1.23.0", "try"}}) {
    machine.stack.ucx = ucx;
    CHECK(offers({2, {8}}, std::string("ucx_ib_pci_relaxed_ordering=") + value));
  }
  CHECK_FALSE(offers({2, {8}}, "ucx_ib_pci_relaxed_ordering=on"));
  CHECK_FALSE(offers({2, {8}}, "ucx_rndv_scheme=auto"));
  CHECK(candidate_labels(machine, {1, {8}}, Stage::protocol).empty());
  machine.fabric.kind = FabricKind::tcp;
  machine.stack.net_devices = "eth0";
  machine.site_settings["UCX_RNDV_SCHEME"] = {"AM"};
  CHECK(candidate_labels(machine, {1, {8}}, Stage::protocol) == Strings{"ucx_rndv_scheme=auto"});
  CHECK_FALSE(offers({2, {8}}, "ucx_max_rndv_rails=1"));
  machine.stack.pml = "ob1";
  CHECK(candidate_labels(machine, {2, {8}}, Stage::protocol).empty());
  CHECK(candidate_labels(machine, {2, {8}}, Stage::transport) == Strings{"pml=ucx"});
}

TEST_CASE("a component that the site has raised is tried without") {
  Machine machine = machine_with_choices();
  machine.stack.components = {"coll_adapt"};
  machine.stack.coll = {"adapt", "tuned"};
  machine.site_settings["OMPI_MCA_coll_adapt_priority"] = {"90"};
  const LaunchSettings offered = candidates_for(machine, {2, {8}}, Stage::collectives);
  REQUIRE(offered.size() == 1);
  CHECK(offered[0].label == "coll_adapt_priority=0");
  CHECK(machine_under(machine, offered).stack.coll == Strings{"tuned"});
}

TEST_CASE("the site's scores for UCC are tried without the entries that can be timed") {
  Machine machine = machine_with_choices();
  machine.stack.ucc_collectives = {"allreduce", "alltoallv", "bcast"};
  machine.stack.coll = {"ucc", "tuned"};
  const auto offered_for = [&](const std::string& scores) {
    machine.site_settings["UCC_TL_UCP_TUNE"] = {scores};
    LaunchSettings offered = candidates_for(machine, {2, {8}}, Stage::transport);
    append(offered, candidates_for(machine, {2, {8}}, Stage::collectives));
    std::erase_if(offered, [](const LaunchSetting& setting) { return !setting.sets_any("UCC_"); });
    return offered;
  };
  const auto some =
      offered_for("0-4k:Allreduce,bcast:@dbt#alltoallv:@hybrid#bcast:cuda:0#4k-inf:20");
  REQUIRE(some.size() == 1);
  CHECK(some[0].variables.at("UCC_TL_UCP_TUNE") == "alltoallv:@hybrid#bcast:cuda:0#4k-inf:20");
  CHECK(some[0].effect.traffic == std::vector{Traffic::allreduce, Traffic::bcast});
  CHECK(legal_calls_for(some[0], {2, {8}}).at(0).collective == Collective::allreduce);
  CHECK(offered_for("allreduce:@dbt").at(0).variables.at("UCC_TL_UCP_TUNE") == "fanin:host:10");
  CHECK(offered_for("allreduce,alltoallv:@0").empty());
  machine.stack.coll = {"tuned"};
  CHECK(offered_for("allreduce:@dbt").empty());
}

TEST_CASE("every candidate has its own label, plain values and traffic to be judged on") {
  CHECK(holds([] {
    Machine machine = machine_with_choices();
    append(machine.stack.components,
           {"coll_han", "coll_adapt", "coll_sm", "coll_xhc", "coll_acoll"});
    machine.stack.openmpi = any_int(0, 1) == 0 ? "4.1.6" : "5.0.8";
    machine.stack.ucc_collectives = {"allreduce", "bcast"};
    if (any_int(0, 2) == 0) machine.stack.coll = {"ucc", "han", "tuned"};
    const Layout layout{any_int(2, 500), {any_int(1, 128)}};
    for (const auto& name : names_of<Stage>()) {
      std::set<std::string> labels;
      for (const auto& setting : candidates_for(machine, layout, from_name<Stage>(name).value())) {
        RC_ASSERT(labels.insert(setting.label).second && !has_text(setting.label, "/"));
        RC_ASSERT(!points_for(setting, {layout.ranks(), layout.nodes}).empty());
        for (const auto& entry : setting.variables)
          RC_ASSERT(is_library_variable(entry.first) && is_plain_value(entry.second));
      }
    }
  }));
}

TEST_CASE("a planted bad value of each of UCX's settings is undone, and verified") {
  for (const auto& [name, bad, usual] : {std::tuple{"UCX_ZCOPY_THRESH", "1", "auto"},
                                         {"UCX_RNDV_SCHEME", "am", "auto"},
                                         {"UCX_MAX_RNDV_RAILS", "1", "2"},
                                         {"UCX_IB_PCI_RELAXED_ORDERING", "off", "auto"}}) {
    SettingsRun site;
    site.machine.site_settings[name] = {bad, {{name, usual}}};
    site.plant(name, usual, 1.5);
    const Tuning tuning = site.run().manifest.tuning;
    CHECK(variables_of(tuning.settings()) == Environment{{name, usual}});
    CHECK(tuning.status == Status::verified);
    CHECK(variables_of(load_manifest(site.scratch.path() / "b").tuning.settings()).at(name) ==
          usual);
    CHECK(site.run().measured.launches == 0);
  }
}

TEST_CASE("no setting is written when none differs, however noisy the launches") {
  for (unsigned seed = 0; seed < 2; ++seed) {
    SettingsRun site;
    site.scenario.noise = {};
    site.campaign.tuning.settings.stack = true;
    const Tuning tuning = site.run(seed).manifest.tuning;
    CHECK(tuning.settings().empty());
    CHECK(contains(tuning.settings_left, "ucx_zcopy_thresh"));
  }
}

TEST_CASE("a setting that loses on any traffic is not written, whatever it gains elsewhere") {
  for (const char* loser : {"halo", "allreduce"}) {
    SettingsRun site;
    site.plant("UCX_RNDV_SCHEME", "am", 2, "send");
    site.plant("UCX_RNDV_SCHEME", "am", 0.8, loser);
    CHECK(site.written().empty());
  }
}

TEST_CASE("winners that touch the same traffic are raced on top of each other") {
  SettingsRun both;
  both.plant("UCX_RNDV_SCHEME", "am", 1.5);
  both.plant("UCX_ZCOPY_THRESH", "4096", 1.3);
  CHECK(both.written() == Environment{{"UCX_RNDV_SCHEME", "am"}, {"UCX_ZCOPY_THRESH", "4096"}});
  SettingsRun either;
  either.scenario.settings_speedup = [](const Environment& settings, const std::string&, Bytes) {
    return variable(settings, "UCX_RNDV_SCHEME") == "am" ? 1.5
           : settings.contains("UCX_ZCOPY_THRESH")       ? 1.3
                                                         : 1;
  };
  CHECK(either.written() == Environment{{"UCX_RNDV_SCHEME", "am"}});
}

TEST_CASE("independent settings share their launches, and a failing one spoils no other") {
  SettingsRun site;
  site.machine.stack.pml = "cm";
  site.plant("OMPI_MCA_coll_libnbc_iscan_algorithm", "recursive_doubling", 2, "iscan");
  site.plant("OMPI_MCA_coll_libnbc_ibcast_algorithm", "knomial", 2, "ibcast");
  const TuneResult result = site.run();
  CHECK(result.manifest.tuning.settings().size() == 2);
  // Eight values and the baseline in three rounds, and then the legal calls.
  CHECK(result.measured.launches <= 3 * 3 + 2);
  SettingsRun failing;
  failing.scenario = site.scenario;
  failing.scenario.fails_under = [](const Environment& settings) {
    return settings.contains("OMPI_MCA_coll_libnbc_ireduce_algorithm");
  };
  CHECK(failing.written().size() == 2);
}

TEST_CASE("a winner that breaks a legal call makes way for the next best") {
  SettingsRun site;
  const std::string name = "OMPI_MCA_coll_libnbc_iallreduce_algorithm";
  site.plant(name, "recursive_doubling", 2, "iallreduce");
  site.plant(name, "binomial", 1.5, "iallreduce");
  site.scenario.corrupts_under = [=](const Environment& settings) {
    return variable(settings, name) == "recursive_doubling";
  };
  CHECK(site.written() == Environment{{name, "binomial"}});
}

TEST_CASE("only --stack overrides the site's pml, and the threshold is then tuned under UCX") {
  for (const bool stack : {false, true}) {
    SettingsRun site;
    site.machine.stack.pml = "cm";
    site.campaign.plan.threshold = true;
    site.campaign.tuning.settings.stack = stack;
    site.plant("OMPI_MCA_pml", "ucx", 2);
    site.plant("UCX_RNDV_SCHEME", "am", 1.3);
    Tuning tuning = site.run().manifest.tuning;
    CHECK(tuning.settings().size() == (stack ? 2 : 0));
    CHECK(tuning.thresholds.live == stack);
    withdraw(tuning, Withdrawal{{.kind = ChangeKind::launch, .label = "pml=ucx"}, 0.5});
    CHECK_FALSE(tuning.changes_anything());
  }
}

TEST_CASE("--stack removes an old override, and keeps rc from larger jobs") {
  SettingsRun site;
  site.campaign.tuning.settings.stack = true;
  site.machine.site_settings["UCX_RC_SEG_SIZE"] = {"256", {{"UCX_RC_MLX5_SEG_SIZE", "8256"}}};
  site.plant("UCX_RC_MLX5_SEG_SIZE", "8256", 1.5);
  CHECK(site.written() == Environment{{"UCX_RC_MLX5_SEG_SIZE", "8256"}});
  SettingsRun rc;
  rc.campaign.tuning.settings.stack = true;
  rc.plant("UCX_TLS", "rc,sm,self", 1.5);
  const Dataset dataset = rc.run().measured.dataset;
  const LaunchSettings settings =
      decide(Model(), dataset, {{64, {8}}, {.level = Level::fast}}).settings();
  REQUIRE(settings.size() == 1);
  CHECK(settings[0].most_ranks == 32);
  CHECK(decide(Model(), dataset, {{64, {8}}}).settings().empty());
  CHECK(decide(Model(), dataset, {{4, {16}}, {.level = Level::fast}}).settings().empty());
}

TEST_CASE("a stored race keeps its winner, whatever the table says today") {
  SettingsRun site;
  site.plant("UCX_RNDV_SCHEME", "am", 2);
  site.run();
  Dataset dataset = load_dataset(site.scratch.path() / "d");
  const auto decided = [&] { return decide(Model(), dataset, site.campaign.tuning); };
  const auto is_halo = [](const TrafficPoint& point) { return point.traffic == Traffic::halo; };
  std::erase_if(dataset.traffic, [&](const TrafficTiming& row) { return is_halo(row.point); });
  CHECK(has_text(decided().notes.at(0), "ucx_rndv_scheme=am gained in its race, but is not set"));

  // As from a release that had no halo exchange, and another value.
  for (auto& arm : dataset.arms) std::erase_if(arm.points, is_halo);
  for (auto& arm : dataset.arms) {
    if (arm.label.ends_with("=am")) arm.setting->variables = {{"UCX_RNDV_SCHEME", "rkey_ptr"}};
  }
  CHECK(variables_of(decided().settings()) == Environment{{"UCX_RNDV_SCHEME", "rkey_ptr"}});
  // As from one that stored no arms.
  dataset.arms.clear();
  CHECK(variables_of(decided().settings()) == Environment{{"UCX_RNDV_SCHEME", "am"}});
}

TEST_CASE("a stored winner that has since proved harmful leaves datasets and bundles") {
  SettingsRun site;
  site.plant("UCX_RNDV_SCHEME", "am", 2);
  const TuneResult result = site.run();
  const std::map<Environment, std::string> harms{
      {{{"OMPI_MCA_coll_adapt_priority", "40"}}, "persistent requests"},
      {{{"UCX_RNDV_SCHEME", "get_zcopy"}}, "run out of memory"},
      {{{"UCX_RNDV_SCHEME", "put_zcopy"}}, "run out of memory"}};
  for (const auto& [variables, harm] : harms) {
    Dataset dataset = result.measured.dataset;
    for (auto& arm : dataset.arms) arm.setting->variables = variables;
    const Tuning tuning = decide(Model(), dataset, site.campaign.tuning);
    CHECK((tuning.settings().empty() && has_text(tuning.notes.at(0), harm)));
    Tuning stored = result.manifest.tuning;
    stored.set_settings({find_arm(dataset, "protocol/ucx_rndv_scheme=am")->setting.value()});
    CHECK(has_text(join(unsafe_changes(stored), " "), harm));
    CHECK(cut_down_to(Level::fast, stored).settings().empty());
  }
}

TEST_CASE("a race whose largest points do not fit the memory still has a winner") {
  SettingsRun site;
  site.campaign.plan.max_memory = 4 * MiB;
  site.plant("UCX_RNDV_SCHEME", "am", 2);
  const TuneResult result = site.run();
  CHECK(variables_of(result.manifest.tuning.settings()) == Environment{{"UCX_RNDV_SCHEME", "am"}});
  CHECK(result.measured.untried_settings.empty());
}

TEST_CASE("a withdrawn setting does not come back, and a comparison of bundles names it") {
  SettingsRun site;
  site.plant("UCX_RNDV_SCHEME", "am", 1.5);
  const Tuning before = site.run().manifest.tuning;
  record_withdrawals(site.scratch.path() / "d", {{changes_in(before).at(0), 0.8}});
  const Tuning after = site.run().manifest.tuning;
  CHECK(level_differences(before, after) == Strings{"UCX_RNDV_SCHEME was am and is not set"});
}

TEST_CASE("an algorithm for UCC is no change of its own, and goes with UCC's last rule") {
  Tuning tuning{"", machine_with_choices(), {4, {8}}};
  tuning.machine.stack.ucc_collectives = {"allreduce", "bcast"};
  const LaunchSettings offered = candidates_for(tuning.machine, tuning.layout, Stage::ucc);
  CHECK(offered.back().name() == "ucc_allreduce");
  tuning.collectives[Collective::allreduce] = {{32, 32, {{0, {Component::ucc}}}}};
  tuning.set_settings({offered.at(0)});
  REQUIRE(changes_in(tuning).size() == 1);
  Change rule = changes_in(tuning)[0];
  rule.from_bytes = KiB;
  withdraw(tuning, Withdrawal{rule, 0.5});
  CHECK(tuning.settings().size() == 1);
  withdraw(tuning, Withdrawal{changes_in(tuning).at(0), 0.5});
  CHECK_FALSE(tuning.changes_anything());
}

TEST_CASE("a plan without collectives races none of their settings") {
  SettingsRun site;
  site.machine.stack.pml = "cm";
  site.campaign.tuning.settings = {};
  CHECK(site.run().measured.launches == 0);
}

TEST_CASE("a transport that slows every job's start must gain much") {
  for (const double speedup : {1.2, 2.0}) {
    SettingsRun site;
    site.campaign.tuning.settings.stack = true;
    site.plant("UCX_TLS", "dc,sm,self", speedup);
    site.plant("UCX_TLS", "dc,sm,self", 0.5 / speedup, "job_start");
    const TuneResult result = site.run();
    const Tuning& tuning = result.manifest.tuning;
    CHECK(variables_of(tuning.settings()).contains("UCX_TLS") == (speedup > 1.5));
    CHECK(has_text(join(tuning.notes, " "), "with the bundle, starting a job takes") ==
          (speedup > 1.5));
    CHECK(has_text(join(tuning.notes, " "), "not worth their cost") == false);
  }
}

TEST_CASE("a component that slows every job's start wins its race only for profiles") {
  SettingsRun site;
  site.machine.stack.components.emplace_back("coll_xhc");
  site.campaign.tuning.settings.nonblocking.clear();
  site.plant("OMPI_MCA_coll_xhc_priority", "40", 2);
  site.plant("OMPI_MCA_coll_xhc_priority", "40", 0.25, "job_start");
  site.campaign.tuning.collectives = {Collective::barrier};
  const Dataset dataset = site.run().measured.dataset;
  TuningOptions options = site.campaign.tuning;
  CHECK(decide(Model(), dataset, options).settings().empty());
  options.calls = {{"solver", "barrier", 32, 8, 0, 0.6, 1e6}};
  CHECK(label_of(decide(Model(), dataset, options).settings()) == "coll_xhc_priority=40");
}

TEST_CASE("a short budget goes to the threshold, and says which settings were not tried") {
  SettingsRun site;
  site.campaign.plan.threshold = true;
  const TuneResult result = site.run(1, 150);
  CHECK(result.manifest.tuning.thresholds.live);
  CHECK(result.measured.untried_settings.contains("ucx_rndv_scheme"));
}

TEST_CASE("quick launches leave no setting untried, though a guess at their cost would") {
  SettingsRun site;
  site.scenario.launch_seconds = 0.3;
  site.campaign.plan.threshold = true;
  site.campaign.plan.collectives = usual_collectives();
  site.campaign.plan.max_bytes = 64;
  site.plant("UCX_RNDV_SCHEME", "am", 1.5);
  const TuneResult result = site.run(1, 92);
  CHECK(result.measured.untried_settings.empty());
  CHECK(variables_of(result.manifest.tuning.settings()).contains("UCX_RNDV_SCHEME"));
}

TEST_CASE("a setting that had no time comes late, is verified, and comes again from the dataset") {
  SettingsRun site;
  site.campaign.plan.threshold = true;
  site.plant("UCX_ZCOPY_THRESH", "4096", 1.5);
  const Tuning tuning = site.run(1, 600).manifest.tuning;
  const Dataset dataset = load_dataset(site.scratch.path() / "d");
  CHECK(find_arm(dataset, "late_protocol/ucx_zcopy_thresh=4096") != nullptr);
  CHECK(variables_of(tuning.settings()) == Environment{{"UCX_ZCOPY_THRESH", "4096"}});
  CHECK((tuning.thresholds.live && tuning.status == Status::verified));
  CHECK(level_differences(tuning, decide(Model(), dataset, site.campaign.tuning)).empty());
  CHECK(level_differences(tuning, site.run().manifest.tuning).empty());
}

TEST_CASE("a threshold that had no time comes late, and the dataset can still be continued") {
  SettingsRun site;
  site.campaign.plan = {.collectives = {Collective::allreduce}, .max_bytes = 64, .ranks = {32}};
  site.campaign.tuning.settings = {};
  const Tuning tuning = site.run(1, 130).manifest.tuning;
  CHECK(load_dataset(site.scratch.path() / "d").measurements.back().settings == default_label);
  CHECK((tuning.thresholds.live && tuning.status == Status::verified));
  site.campaign.plan.max_bytes = 256;
  CHECK(site.run().manifest.tuning.thresholds.live);
}

TEST_CASE("a budget is four fifths used while settings wait, and is never exceeded") {
  for (const bool finds_a_gain : {false, true}) {
    for (const double budget : {150, 200, 300}) {
      SettingsRun run;
      run.campaign.plan = {.max_bytes = 64, .ranks = {32}, .settings = true};
      run.campaign.tuning.settings = {};
      run.scenario.threshold_speedup = [](Traffic) { return 1.0; };
      run.scenario.truth =
          planted_truth(textbook_time, run.machine,
                        [=](const Cell&, const Choice&) { return finds_a_gain ? 1.5 : 1; });
      const Site site = rehearsal_site(run.machine, run.scenario, 1, budget);
      const TuneResult result =
          tune(site, Model(),
               {run.campaign, {.out = run.scratch.path() / "b"}, run.scratch.path() / "d"});
      CAPTURE(finds_a_gain, budget, site.now());
      CHECK((!result.measured.untried_settings.empty() || budget > 150));
      CHECK((result.measured.untried_settings.empty() || site.now() >= 0.8 * budget));
      CHECK(site.now() <= budget);
      CHECK((result.manifest.tuning.status == Status::verified) == finds_a_gain);
    }
  }
}

TEST_CASE("a site's settings survive its machine file, and a change in them is drift") {
  Machine machine = machine_with_choices();
  machine.site_settings["UCX_RC_SEG_SIZE"] = {"2 k", {{"UCX_RC_MLX5_SEG_SIZE", "8256"}}};
  const std::string text = to_yaml(machine_document(machine));
  CHECK(read_machine(YamlNode::parse(text, "m")).site_settings == machine.site_settings);
  CHECK(describe_stale(differences(machine, machine_with_choices())) ==
        "UCX_RC_SEG_SIZE 2 k -> unset");
  CHECK(describe_stale(differences(rehearsal_machine(), machine)).empty());
  CHECK(has_text(input_error_of([&] {
                   read_machine(YamlNode::parse(replace_all(text, "8256", "$(id)"), "m"));
                 }),
                 "must be one word"));
}

TEST_CASE("one rule for all sizes must cover small and large ones, and lose at none") {
  const Choice binomial = Choice::tuned(Collective::gather, "binomial");
  const auto rule_at = [&](const std::map<Bytes, double>& gains) {
    std::vector<Evidence> sizes;
    for (const auto& [bytes, gain] : gains) {
      Evidence& size = sizes.emplace_back(Evidence{bytes});
      (gain >= 0 ? size.admissible : size.losing)[binomial] = {gain, Origin::measured, gain > 0.1};
    }
    return one_rule_from(sizes);
  };
  CHECK(rule_at({{16, 0.5}, {KiB, -0.02}, {MiB, 0}}).choice == binomial);
  CHECK(rule_at({{16, 0.9}, {KiB, 0.9}, {MiB, -0.1}}).reason == Reason::sizes_disagree);
  CHECK(rule_at({{16, 0.9}, {KiB, 0.9}}).reason == Reason::not_measured);
  CHECK(rule_at({{KiB, 0.9}, {MiB, 0.9}}).reason == Reason::not_measured);
}

TEST_CASE("hcoll gives up a collective only through a switch that was seen to work") {
  for (const bool obeys : {false, true}) {
    SettingsRun site;
    site.machine.stack.coll = {"hcoll", "tuned"};
    site.campaign.tuning.settings = {};
    site.campaign.plan = {.max_bytes = 4 * KiB, .ranks = {32}, .threshold = false};
    site.scenario.hcoll_obeys = {Collective::alltoall};
    if (obeys) site.scenario.hcoll_obeys.push_back(Collective::allreduce);
    site.scenario.hcoll_speedup = [](const Cell& cell) {
      return cell.collective == Collective::allreduce ? 0.5 : 3;
    };
    const Tuning tuning = site.run().manifest.tuning;
    CHECK(tuning.takes_from_hcoll(Collective::allreduce) == obeys);
    CHECK(tuning.hcoll.size() == (obeys ? 1 : 0));
    CHECK((tuning.status == Status::verified) == obeys);
    CHECK(has_text(read_bytes(site.scratch.path() / "b/loader/settings.txt", MiB),
                   "HCOLL_ML_DISABLE_ALLREDUCE 1") == obeys);
  }
}

}  // namespace hatmpi
