// What a prefix's history gives to whom, and what real jobs say about it.
#include "bundle/rollout.hpp"

#include "property.hpp"
#include "rehearsal/job_history.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

using EventKind = Event::Kind;

// Its name is its partition, and its last two digits are its MPI and its number.
std::string generation(const std::string& name, int mpi, int number) {
  return fmt::format("{}-{:011}{}", name, mpi, number);
}

Audience audience_of_made_up(const std::string& id) {
  return {"4.1 -", id.substr(id.size() - 2, 1), name_in(id)};
}

std::vector<AccountedJob> accounted(const std::string& text) {
  return parse_accounting(text, "jobs");
}

std::string outline_of(const std::vector<AccountedJob>& jobs) {
  Strings words;
  for (const AccountedJob& job : jobs)
    words.push_back(fmt::format("{} {} {} {}", job.id, replace_all(job.kind, "\n", "/"),
                                job.seconds, static_cast<int>(job.ending)));
  return join(words, ", ");
}

}  // namespace

TEST_CASE(
    "whatever is done to a prefix, each MPI has one generation at most, and others are untouched") {
  CHECK(holds([] {
    Rollout state(audience_of_made_up);
    for (int i = any_int(1, 30); i > 0; --i) {
      const std::string name = any_int(0, 2) == 0 ? "a" : "b";
      const int mpi = any_int(0, 2);
      const std::string id = generation(name, mpi, any_int(0, 4));
      const Event event{i, static_cast<EventKind>(any_int(0, 4)), id, false, 1000};
      const auto elsewhere = [&] {
        return std::pair(state.active(name == "a" ? "b" : "a"),
                         state.replaced_by(generation(name, 1 - mpi, 9), name));
      };
      const auto before = elsewhere();
      state.apply(event);
      RC_ASSERT(elsewhere() == before);
      RC_ASSERT(!state.apply(event));
      RC_ASSERT(std::ssize(state.active(name)) <= 2 && std::ssize(state.trials(name)) <= 2);
      RC_ASSERT(event.kind != EventKind::activated || state.replaced_by(id, name) == id);
      for (const auto& active : state.active(name)) RC_ASSERT(!state.revoked().contains(active));
    }
  }));
}

TEST_CASE("revoking never brings back a generation that was rolled back from") {
  const auto step = [](EventKind kind, int number) {
    return Event{0, kind, generation("a", 0, number)};
  };
  const Rollout state(
      audience_of_made_up,
      {step(EventKind::activated, 1), step(EventKind::activated, 2), step(EventKind::activated, 3),
       step(EventKind::activated, 2), step(EventKind::revoked, 2)});
  CHECK(state.active("a") == Strings{generation("a", 0, 1)});
}

TEST_CASE("a share takes its part of the jobs at any stride of their ids") {
  CHECK(holds([] {
    const int first = any_int(1, 60'000'000);
    const int stride = any_int(1, 1025);
    int chosen = 0;
    for (int i = 0; i < 2000; ++i) chosen += is_in_share(first + i * stride, all_jobs / 10) ? 1 : 0;
    RC_ASSERT(chosen > 140 && chosen < 260);
  }));
}

TEST_CASE("only the jobs of a trial's partition and time are compared") {
  const std::string fresh = generation("a", 0, 2);
  const auto exposures = exposures_in({{0, EventKind::activated, generation("a", 0, 1)},
                                       {100, EventKind::shared, fresh, false, all_jobs / 2},
                                       {200, EventKind::off},
                                       {300, EventKind::on},
                                       {400, EventKind::activated, fresh}},
                                      audience_of_made_up);
  REQUIRE(exposures.size() == 1);
  std::vector<AccountedJob> jobs;
  for (int time = 0; time < 500; ++time) {
    for (const char* partition : {"a", "b"}) jobs.push_back({time + 1, partition, "kind", time});
  }
  const std::vector<LikeJobs> groups = like_jobs(exposures[0], jobs);
  REQUIRE(groups.size() == 1);
  CHECK(groups[0][0].size() + groups[0][1].size() == 200);
  for (const AccountedJob* job : groups[0][1]) CHECK(is_in_share(job->id, all_jobs / 2));
}

TEST_CASE("without a trial, the jobs after the change are compared with those before") {
  const auto exposures =
      exposures_in({{100, EventKind::activated, generation("a", 0, 1)}}, audience_of_made_up);
  const std::vector<AccountedJob> jobs{
      {1, "a", "kind", 99}, {2, "a", "kind", 100}, {3, "a", "kind", 101}};
  const std::vector<LikeJobs> groups = like_jobs(exposures.at(0), jobs);
  CHECK((groups.at(0)[0].size() == 1 && groups[0][1].size() == 2));
}

TEST_CASE("a planted slowdown and planted failures are found, and false alarms are rare") {
  const auto harms = [](const PlantedHistory& planted, int seeds) {
    int found = 0;
    for (int seed = 1; seed <= seeds; ++seed)
      found += impact_on(planted, seed).verdict == Impact::harm ? 1 : 0;
    return found;
  };
  CHECK(harms({.jobs = 1000, .slowdown = 1.1}, 20) >= 19);
  CHECK(harms({.jobs = 1000, .added_failures = 0.2}, 20) == 20);
  CHECK(harms({.jobs = 400}, 300) < 6);
}

TEST_CASE("an open result is mostly settled by as many more jobs as it asks for") {
  int settled = 0;
  for (int seed = 1; seed <= 20; ++seed) {
    const auto more = impact_on({.jobs = 300}, seed).more_jobs.value_or(0);
    settled +=
        impact_on({.jobs = 300 + static_cast<int>(more)}, seed).verdict != Impact::open ? 1 : 0;
  }
  CHECK(settled >= 13);
}

TEST_CASE("sacct's output reads alike in each of its forms") {
  const std::string expected = "7 ann/2//a|b 3723 0, 9 bob/1//c 86400 2";
  CHECK(outline_of(accounted(
            "$ sacct -o "
            "JobID\nJobID|JobName|User|NNodes|Elapsed|State|\n7|a|b|ann|2|01:02:03|COMPLETED|\n"
            "7.batch|batch||1|01:02:03|COMPLETED|\n\n8|c|bob|1|00:01|RUNNING|\n9|c|bob|1|1-00:00:"
            "00|TIMEOUT|\n"
            "9|c|bob|1|1-00:00:00|TIMEOUT|\n10|c|bob|1|00:00:00|CANCELLED by 0|\n")) == expected);
  CHECK(outline_of(accounted("state;USER;ElapsedRaw;JobIDRaw;nnodes;JobName\r\ncompleted;ann;3723;"
                             "7;2;\"a|b\"\r\n;;;;;\r\n"
                             "timeout;bob;86400;9;1;c\r\n")) == expected);
  CHECK(outline_of(accounted("JobID  JobName User NNodes    Elapsed     State \n----- -------- "
                             "---- ------ ---------- --------- \n"
                             "7          a|b  ann      2   01:02:03 COMPLETED \n9            c  "
                             "bob      1 1-00:00:00   TIMEOUT \n")) == expected);
  CHECK(has_text(input_error_of([] { accounted("7|ann|1|60|COMPLETED|a\n"); }), "no heading"));
  CHECK(has_text(input_error_of([] { accounted("JobID|JobName|State\n"); }),
                 "jobs:1: the column user is missing"));
  CHECK(has_text(input_error_of([] {
                   accounted("JobID|User|NNodes|Elapsed|State|JobName\n7|ann|1|soon|FAILED|a\n");
                 }),
                 "jobs:2: 'soon'"));
}

}  // namespace hatmpi
