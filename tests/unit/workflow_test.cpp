#include <cmath>
#include "property.hpp"
#include "rehearsal/cluster.hpp"
#include "testing.hpp"
#include "workflow/budget.hpp"
#include "workflow/emit.hpp"
#include "workflow/verify.hpp"

namespace hatmpi {

TEST_CASE(
    "jobs end before the budget and the allocation do, and a batch job has room for its budget") {
  CHECK(std::isinf(usable_seconds({}, {})));
  CHECK(usable_seconds(600, 3600) == 597);
  CHECK(usable_seconds(3600, 1200) == 1140);
  CHECK(holds([] {
    const double budget = std::exp(any_number(-3, 12));
    RC_ASSERT(usable_seconds(budget, {}) < budget);
    RC_ASSERT(usable_seconds(budget, 60 * batch_minutes_for(budget)) == usable_seconds(budget, {}));
  }));
}

TEST_CASE("another version brings its own components, and keeps the site's") {
  Machine machine = rehearsal_machine();
  machine.stack.coll = {"hcoll", "tuned"};
  machine.stack.ucx_protocols = "v1";
  retarget(machine, "4.1.8", {});
  CHECK((machine.stack.coll == Strings{"hcoll", "tuned"} && machine.stack.ucx_protocols == "v1"));
  retarget(machine, "5.0.7", "1.18.0");
  CHECK((machine.stack.coll == Strings{"hcoll", "han", "tuned"} && !machine.stack.ucx_protocols));
  CHECK(has_text(input_error_of([&] { retarget(machine, "4.0.5", {}); }), "older than"));
}

TEST_CASE("a bundle is verified on as much of its layout as the site has") {
  Site site = rehearsal_site(rehearsal_machine(), {}, 1);
  site.launcher.allocation.nodes = 4;
  CHECK(layout_to_verify({16, {8, 32, 128}}, site) == Layout{4, {8, 32}});
  CHECK(layout_to_verify({2, {128}}, site) == Layout{2, {32}});
}

}  // namespace hatmpi
