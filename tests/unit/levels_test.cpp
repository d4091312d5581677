// What the two levels of a bundle may hold, and what becomes of each in verification.
#include "decide/levels.hpp"

#include "bundle/bundle.hpp"
#include "bundle/routing.hpp"
#include "bundle/settings.hpp"
#include "decide/decide.hpp"
#include "openmpi/releases.hpp"
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "support/log.hpp"
#include "testing.hpp"
#include "verify/failure.hpp"
#include "workflow/tune.hpp"
#include "workflow/verify.hpp"

namespace hatmpi {
namespace {

const Layout two_by_two{2, {2}};

// The choice takes that share of the default's time.
void add_timings(Dataset& dataset, Collective collective, const Choice& choice, const Shape& shape,
                 const std::vector<Bytes>& sizes, double share = 0.5) {
  for (const Bytes bytes : sizes) {
    const Cell cell{collective, shape, collective == Collective::barrier ? 0 : bytes};
    append(dataset.measurements, {{cell, {}, 100}, {cell, choice, 100 * share}});
  }
}

// Eager wins below the crossover, and UCX itself switches at 256 KiB and at `isend_default`.
void add_protocols(Dataset& dataset, Path path, Bytes crossover, Bytes isend_default) {
  for (const Send send : all_sends) {
    const Bytes usual = send == Send::blocking ? 256 * KiB : isend_default;
    for (Bytes bytes = KiB; bytes <= MiB; bytes *= 2) {
      append(dataset.protocols,
             {{path, send, Protocol::eager, bytes, bytes < crossover ? 10.0 : 40.0, 9, {}, usual},
              {path, send, Protocol::rendezvous, bytes, 20, 9, {}, usual}});
    }
  }
}

Tuning decided_at(Level level, const Dataset& dataset, Trust trust = Trust::confident,
                  const Assumptions& granted = {}) {
  return decide(Model(), dataset, {two_by_two, {trust, granted, level}});
}

}  // namespace

TEST_CASE("whatever wins, the safe level's rules are right for any program on Open MPI 4.1 too") {
  CHECK(holds([] {
    Dataset dataset{rehearsal_machine()};
    dataset.machine.stack.openmpi = *rc::gen::element<std::string>("4.1.4", "5.0.7");
    const Collective collective = *rc::gen::elementOf(tunable_collectives());
    const Choice winner = *rc::gen::elementOf(tuned_choices(collective, openmpi_5));
    for (const Shape shape : {Shape{2, 1}, Shape{4, 2}})
      add_timings(dataset, collective, winner, shape, {64, 4 * KiB, 64 * KiB, MiB});
    const Tuning safe = decided_at(Level::safe, dataset);
    for (const auto& change : changes_in(safe))
      RC_ASSERT(is_writable(change.collective, change.choice, oldest_openmpi, false));
    for (const auto& entry : tuned_rules(safe))
      RC_ASSERT(!facts_of(entry.first).rules_read_ignored_type);
    RC_ASSERT(assumptions_of(safe).empty());
  }));
}

TEST_CASE("the safe level lowers no threshold, and has one value for both paths") {
  int raised = 0;
  CHECK(holds([&] {
    Dataset dataset{rehearsal_machine()};
    dataset.machine.stack.ucx = "1.18.0";
    dataset.machine.memory_bytes = 1024 * GiB;
    const Bytes isend_default = Bytes{1} << any_int(12, 21);
    for (const Path path : {Path::intra, Path::inter})
      add_protocols(dataset, path, Bytes{1} << any_int(10, 23), isend_default);
    const Thresholds values =
        decided_at(Level::safe, dataset, Trust::measured).thresholds.in_force();
    RC_ASSERT(values.intra == values.inter);
    RC_ASSERT(values.inter.value_or(MiB) >= std::max(256 * KiB, isend_default));
    RC_ASSERT(values.blocking.value_or(MiB) >= 256 * KiB);
    raised += values.any() ? 1 : 0;
  }));
  CHECK(raised > 0);
}

TEST_CASE("a low --min-threshold brings a lower threshold into the safe level") {
  Dataset dataset{rehearsal_machine()};
  add_protocols(dataset, Path::inter, 64 * KiB, 8 * KiB);
  CHECK(decided_at(Level::fast, dataset).thresholds.in_force().inter == 64 * KiB);
  CHECK_FALSE(decided_at(Level::safe, dataset).thresholds.live);
  CHECK(decided_at(Level::safe, dataset, Trust::confident, granted_by_floor(16 * KiB))
            .thresholds.live);
  CHECK(granted_by_floor(256 * KiB).empty());
}

TEST_CASE("a threshold that fails at the fast level leaves the safe one alone") {
  Tuning fast{
      "", rehearsal_machine(), two_by_two, {.level = Level::fast}, {{64 * KiB, 64 * KiB}, true}};
  Tuning safe{"", rehearsal_machine(), two_by_two, {}, {{MiB, MiB}, true}};
  const Withdrawal loss{{ChangeKind::threshold}, 0.8};
  withdraw(safe, found_in(fast, loss));
  CHECK(safe.thresholds.live);
  withdraw(fast, found_in(safe, loss));
  CHECK_FALSE(fast.thresholds.live);
}

TEST_CASE("an algorithm is forced only where it spans the layout and loses nowhere") {
  const Choice linear = Choice::tuned(Collective::scatter, "linear_nb");
  const std::vector<Bytes> sizes{64, 4 * KiB, 64 * KiB};
  Dataset dataset{rehearsal_machine()};
  const auto is_forced = [&](Trust trust) {
    return decided_at(Level::safe, dataset, trust).forced.contains(Collective::scatter);
  };
  add_timings(dataset, Collective::scatter, linear, {4, 2}, sizes);
  CHECK_FALSE(is_forced(Trust::confident));
  add_timings(dataset, Collective::scatter, linear, {2, 1}, sizes);
  CHECK_FALSE(is_forced(Trust::measured));
  REQUIRE(is_forced(Trust::confident));

  Tuning tuning = decided_at(Level::safe, dataset);
  CHECK(variables_for(tuning, {}).variables().at("OMPI_MCA_coll_tuned_scatter_algorithm") == "3");
  withdraw(tuning, changes_in(tuning).back(), Reason::failed_verification);
  CHECK((tuning.forced.empty() && !tuning.changes_anything()));

  add_timings(dataset, Collective::scatter, linear, {2, 1}, {MiB}, 1.5);
  CHECK_FALSE(is_forced(Trust::confident));
}

TEST_CASE("only --stack lets the safe level replace a value that the site has set") {
  Machine machine = rehearsal_machine();
  const LaunchSetting scheme{"", Stage::protocol, {{"UCX_RNDV_SCHEME", "auto"}}, {}};
  const LaunchSetting under_stack{"", Stage::transport, {{"UCX_TLS", "all"}}, {}};
  CHECK(assumptions_of(scheme, machine).empty());
  machine.site_settings = {{"UCX_RNDV_SCHEME", {"put_zcopy"}}, {"UCX_TLS", {"tcp,self"}}};
  CHECK(assumptions_of(scheme, machine) == Assumptions{Assumption::no_workaround});
  CHECK(assumptions_of(under_stack, machine).empty());
}

TEST_CASE("a setting that names a part of the stack is for the fast level") {
  const auto is_safe = [](const std::string& name, const std::string& value) {
    return assumptions_of(LaunchSetting{.variables = {{name, value}}}, rehearsal_machine()).empty();
  };
  CHECK((is_safe("UCX_TLS", "all") && is_safe("UCX_RNDV_SCHEME", "auto") &&
         is_safe("OMPI_MCA_coll_adapt_priority", "0")));
  CHECK_FALSE(is_safe("UCX_TLS", "dc,sm,self"));
  CHECK_FALSE(is_safe("OMPI_MCA_pml", "ucx"));
  CHECK_FALSE(is_safe("OMPI_MCA_coll_han_bcast_up_module", "1"));
  CHECK_FALSE(is_safe("OMPI_MCA_coll_han_priority", "35"));
}

TEST_CASE("tune finds and verifies each level's own best choice") {
  set_verbosity(Verbosity::errors);
  const Machine machine = rehearsal_machine();
  const Choice ring = Choice::tuned(Collective::allreduce, "ring");
  const Choice doubling = Choice::tuned(Collective::allreduce, "recursive_doubling");
  const Scenario scenario{planted_truth(textbook_time, machine,
                                        [&](const Cell&, const Choice& choice) {
                                          return choice == ring ? 3 : choice == doubling ? 2 : 1;
                                        }),
                          no_noise};
  const TemporaryFolder scratch;
  const Plan plan{.collectives = {Collective::allreduce},
                  .min_bytes = KiB,
                  .max_bytes = MiB,
                  .ranks = {16},
                  .threshold = false};
  tune(rehearsal_site(machine, scenario, 1), Model(),
       {{plan, {{2, {8}}}}, {.out = scratch.path() / "b"}, scratch.path() / "d"});
  const Manifest manifest = load_manifest(scratch.path() / "b");
  CHECK(manifest.tuning.level() == Level::safe);
  for (const auto& [level, best] : {std::pair{Level::safe, doubling}, {Level::fast, ring}}) {
    CHECK(manifest.at(level).decision_for(Collective::allreduce, 16, 64 * KiB).choice == best);
    CHECK(manifest.at(level).status == Status::verified);
  }
}

TEST_CASE("only a precise timing of the same thing undoes a loss") {
  const std::vector<Verified> loss{{"rule", 0.8, 0.7, 0.9}, {"other", 1, 0.5, 2}};
  CHECK_FALSE(refutes_losses({{"other", 1.2, 1.1, 1.3}}, loss));
  CHECK_FALSE(refutes_losses({{"rule", 1.1, 0.6, 2}}, loss));
  CHECK(refutes_losses({{"rule", 1.1, 1, 1.2}}, loss));
}

TEST_CASE("a program's loss fails a bundle until that program shows none") {
  const TemporaryFolder scratch;
  Manifest manifest{{"", rehearsal_machine(), two_by_two}, scratch.path() / "b"};
  write_bundle(manifest, manifest.home);
  const auto status_after = [&](const Verified& figure) {
    keep_programs_verdict(load_manifest(manifest.home), figure, figure.high < 1);
    return load_manifest(manifest.home).status();
  };
  CHECK(status_after({"./solver", 0.8, 0.7, 0.9}) == Status::failed);
  CHECK(status_after({"./other", 1.2, 1.1, 1.3}) == Status::failed);
  CHECK(status_after({"./solver", 1.2, 1.1, 1.3}) == Status::unverified);
}

}  // namespace hatmpi
