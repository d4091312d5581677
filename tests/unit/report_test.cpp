// The report's tables.
#include "report/bundle_sections.hpp"
#include "testing.hpp"

namespace hatmpi {

TEST_CASE("a report gives each program's gain at each level") {
  Manifest manifest;
  CHECK(applications_section(manifest).empty());
  manifest.other = manifest.tuning;
  manifest.other->rules.level = Level::fast;
  manifest.other->verified = {{overall_subject, 3, 2, 4},
                              {run_time_subject("<cg>"), 1.1, 1.05, 1.2}};
  CHECK(has_text(applications_section(manifest),
                 "<td>&lt;cg&gt;</td>\n<td>no change</td>\n<td>1.10× (1.05 to 1.20)"));
  manifest.program = {"./ft"};
  CHECK(has_text(applications_section(manifest), "<td>./ft</td>\n<td>no change</td>\n<td>3.00×"));
}

TEST_CASE("a report lists a machine's misconfigurations, each once") {
  Tuning tuning;
  CHECK(findings_section(tuning.machine).empty());
  tuning.machine.stack.debug_builds = {"openmpi"};
  CHECK(has_text(findings_section(tuning.machine), "<td>debug_build</td>"));
  CHECK(!has_text(verdict_section(tuning), "debug"));
}

}  // namespace hatmpi
