#include <sstream>

#include "testing.hpp"
#include "workload/own_stack.hpp"
#include "workload/profile_file.hpp"
#include "workload/reach.hpp"
#include "workload/shapes.hpp"
#include "workload/summary.hpp"

namespace hatmpi {
namespace {

// Two ranks on two nodes. Rank 1's threads were in MPI for twice the length of the run.
constexpr const char* two_rank_record = R"(trace 4 2
rank 0 0 10 4 0 0 0
group 5 0 1
collective allreduce 5 1 4 3 24 4 0
rank 1 1 10 20 1 0 0
collective allreduce 5 1 4 3 24 12 0
messages 1 0 11 2 3000 8 0
end
)";

Profile profile_of_record(const std::string& record) {
  std::istringstream stream(record);
  return summarise(read_job_record(stream));
}

TEST_CASE("subsets of four nodes with six ranks each get their shapes") {
  std::vector<int> nodes;
  for (int rank = 0; rank < 24; ++rank) nodes.push_back(rank / 6);
  const Placement placement(nodes);
  CHECK(placement.kind_of({6, 7, 8, 9, 10, 11}) == ShapeKind::node);
  CHECK(placement.kind_of({0, 7, 12, 23}) == ShapeKind::one_per_node);
  CHECK(placement.kind_of({7, 6, 5, 4}) == ShapeKind::row);
  CHECK(placement.kind_of({1, 5, 9, 13, 17, 21}) == ShapeKind::column);
  CHECK(placement.kind_of({13, 17, 21}) == ShapeKind::column);
  CHECK(placement.kind_of({1, 2, 3, 4}) == ShapeKind::irregular);
  CHECK(placement.kind_of({0, 1, 3}) == ShapeKind::irregular);
  CHECK(placement.shape_of({7, 6, 5, 4}) == Shape{4, 2});
}

TEST_CASE("a profile holds means over ranks, and no rank exceeds its run time") {
  const Profile profile = profile_of_record(two_rank_record);
  CHECK(profile.mpi_seconds == 7);
  CHECK(profile.non_commutative);
  REQUIRE(profile.collectives.size() == 1);
  CHECK(profile.collectives[0].cell() == Cell{Collective::allreduce, {2, 2}, 8});
  CHECK(profile.collectives[0].usage.calls == 3);
  CHECK(profile.collectives[0].usage.seconds == 5);
  REQUIRE(profile.point_to_point.size() == 1);
  CHECK(profile.point_to_point[0].usage.mean_bytes() == 1500);
  CHECK(profile.point_to_point[0].usage.seconds == 2);
}

TEST_CASE(
    "waiting goes to the sends of its size, and the ceiling counts only what tuning reaches") {
  const std::string record = R"(trace 4 1
rank 0 0 10 9 0 0 0
messages 0 1 16 30 1200000 1 0
messages 0 1 4 30 240 1 0
messages 0 0 4 10 80 0 0
receiving 0 16 0 0 1 0
receiving 0 4 0 0 4 0
other Win_fence 5 2
pml ucx
end
)";
  const Profile profile = profile_of_record(record);
  std::map<std::pair<Send, Bytes>, double> seconds;
  for (const auto& row : profile.point_to_point)
    seconds[{row.send, row.usage.min_bytes}] = row.usage.seconds;
  CHECK(seconds == decltype(seconds){{{Send::blocking, 32768}, 2},
                                     {{Send::blocking, 8}, 4},
                                     {{Send::nonblocking, 8}, 1}});
  CHECK(has_text(ceiling_text(profile), "20.0% in calls that tuning reaches"));
  CHECK(has_text(ceiling_text(profile), "1.25x"));
  CHECK(has_text(profile_text(profile), "win_fence"));
  CHECK(reachable_seconds(profile_of_record(replace_all(record, "pml ucx", "pml ob1"))) == 0);
}

TEST_CASE("the ceiling leaves out the wire, polling, and waiting for a late rank") {
  // Alltoall's bytes need half of its time, and the barrier only waits for rank 1.
  const Profile profile = profile_of_record(R"(trace 4 2
rank 0 0 10 10 0 0 0
group 5 0 1
collective alltoall 5 1 20 3 3000000 8 0
collective barrier 5 1 0 1 0 1 0
messages 1 0 20 1 1000000 2 2
link 1 0 1000000
rank 1 1 10 7 0 0 0
collective alltoall 5 1 20 3 3000000 4 0
collective barrier 5 1 0 1 0 0 0
messages 1 0 20 1 1000000 2 1
end
)");
  CHECK(reachable_seconds(profile) == 8.5);
  CHECK(avoidable_seconds(profile) == 3.5);
  CHECK(has_text(ceiling_text(profile), "more than 1.54x"));
  CHECK(avoidable_seconds(read_profile(YamlNode::parse(to_yaml(profile_document(profile)), "p"))) ==
        3.5);
}

// Of a job on one node, in which each rank has these lines.
JobRecord record_with(const Strings& lines) {
  std::string text = fmt::format("trace 4 {}\n", lines.size());
  for (size_t rank = 0; rank < lines.size(); ++rank)
    text += fmt::format("rank {} 0 10 4 0 0 0\n{}\n", rank, lines[rank]);
  std::istringstream stream(text + "end\n");
  return read_job_record(stream);
}

Met no_buffering_with(const Strings& lines) {
  return summarise(record_with(lines)).assumptions.at(Assumption::no_buffering);
}

TEST_CASE("only sends that wait for each other prove that a program needs buffering") {
  const auto with_steps = [](Strings steps) {
    for (auto& line : steps) line.insert(0, "buffering 8192 0 ");
    return no_buffering_with(steps);
  };
  CHECK(with_steps({"s 1 r 1", "s 0 r 0"}) == Met::no);
  CHECK(with_steps({"s 1 r 2", "s 2 r 0", "s 0 r 1"}) == Met::no);
  CHECK(with_steps({"s 0 r 0"}) == Met::no);
  CHECK(with_steps({"s 1 r 1 s 1 r 1", "r 0 s 0 s 0 r 0"}) == Met::no);
  CHECK(with_steps({"r 2 s 1 r 1", "s 0 r 0", "s 0"}) == Met::no);
  CHECK(with_steps({"s 1 r 1 s 1 r 1", "r 0 s 0 r 0 s 0"}) == Met::unknown);
  CHECK(with_steps({"s 1 r 2", "s 2 r 0", "r 1 s 0"}) == Met::unknown);
  CHECK(with_steps({"r -1 s 1", "s 0 r 0"}) == Met::unknown);
  // What a rank did after its log ended is not known.
  CHECK(with_steps({"s 1 s 1 r 1", "r 0"}) == Met::unknown);
  CHECK_THROWS_AS(with_steps({"s 1"}), RunError);
  CHECK_THROWS_AS(with_steps({"s -1"}), RunError);
}

TEST_CASE("a send went by rendezvous if it reached the threshold of its own path") {
  const auto with = [](const std::string& thresholds, const std::string& sizes) {
    return no_buffering_with({"thresholds " + thresholds + "\nbuffering " + sizes});
  };
  CHECK(with("auto 256K y", "0 0") == Met::yes);
  CHECK(with("auto 256K y", "0 8192") == Met::unknown);
  CHECK(with("inf 8K y", "8192 0") == Met::unknown);
  CHECK(with("intra:8K,inter:32K 256K y", "8192 32768") == Met::yes);
  CHECK(with("intra:8K,inter:32K 256K y", "8192 32767") == Met::unknown);
  CHECK(with("intra:8K,inter:32K 256K n", "8192 32768") == Met::unknown);
  CHECK(with("8K,inter:auto 16K y", "8192 16384") == Met::yes);
}

TEST_CASE("every rank must load the series that is on the PATH") {
  const StackVersions on_path{"4.1.4", "1.13.1"};
  CHECK(loads_stack(record_with({"openmpi 4.1.6\nucx 1.13.0"}), on_path) == Met::yes);
  CHECK(loads_stack(record_with({"openmpi 4.1.4", "openmpi 5.0.7"}), on_path) == Met::no);
  CHECK(loads_stack(record_with({"openmpi other"}), on_path) == Met::unknown);
  CHECK(loads_stack(record_with({"openmpi 4.1.4"}), {"4.1.4", {}}) == Met::yes);
  CHECK(loads_stack(record_with({"openmpi 4.1.4\nucx 1.13.1"}), {"4.1.4", {}}) == Met::unknown);
}

TEST_CASE("a profile of an earlier release knows only of a non-commutative operation") {
  const std::string text =
      read_text(HATMPI_SOURCE_DIR "/tests/fixtures/format-1/profile.yaml", max_yaml_bytes);
  auto expected = all_unknown();
  CHECK(read_profile(YamlNode::parse(text, "p")).assumptions == expected);
  expected[Assumption::commutative] = Met::no;
  const std::string other = replace_all(text, "non_commutative: false", "non_commutative: true");
  CHECK(read_profile(YamlNode::parse(other, "p")).assumptions == expected);
}

TEST_CASE("a damaged record gives no profile") {
  CHECK_THROWS_AS(profile_of_record(replace_all(two_rank_record, "end\n", "")), RunError);
  CHECK_THROWS_AS(profile_of_record(replace_all(two_rank_record, "rank 1 1", "rank 1 9")),
                  RunError);
  CHECK_THROWS_AS(profile_of_record(replace_all(two_rank_record, "trace 4", "trace 2")), RunError);
}

TEST_CASE("a profile file reads back, and a wrong one names its line") {
  Profile profile = profile_of_record(two_rank_record);
  profile.command = {"mpirun", "a: b", "", "1.20", "no"};
  profile.loaded = {"4.1.4", "1.20"};
  profile.findings.push_back(
      {Collective::bcast, "ring", true, {"f(int, int) at a.c:3"}, "MPI_Bcast", 2});
  const std::string text = to_yaml(profile_document(profile));
  const auto read = [](const std::string& yaml) {
    return read_profile(YamlNode::parse(yaml, "p"));
  };
  CHECK(to_yaml(profile_document(read(text))) == text);
  const auto error_with = [&](const char* from, const char* to) {
    return input_error_of([&] { read(replace_all(text, from, to)); });
  };
  CHECK(error_with("format: 1", "format: 2").starts_with("p:1: format 2 is newer"));
  CHECK(error_with("mpi_seconds: 7", "mpi_seconds: 11").starts_with("p:6: mpi_seconds is"));
  CHECK(error_with("allreduce", "alreduce").starts_with("p:9: unknown collective"));
  CHECK(error_with("world, ranks: 2", "world, ranks: 3").starts_with("p:9: ranks is"));
  CHECK(has_text(error_with("findings", "finding"), "unknown key"));
  CHECK(has_text(error_with("own_stack", "own_stuck"), "unknown key"));
}

TEST_CASE("a row that rounding lifts above the time in MPI reads as all of that time") {
  const auto read_with_rows_of = [](double seconds) {
    Profile profile = profile_of_record(two_rank_record);
    profile.mpi_seconds = 0.000928878;
    profile.point_to_point.clear();
    profile.collectives.resize(1);
    profile.collectives[0].usage.seconds = seconds;
    profile.other_calls = {{"comm_dup", 1, seconds}};
    return read_profile(YamlNode::parse(to_yaml(profile_document(profile)), "p"));
  };
  const Profile profile = read_with_rows_of(0.00092888);
  CHECK(profile.collectives[0].usage.seconds == profile.mpi_seconds);
  CHECK(profile.other_calls[0].seconds == profile.mpi_seconds);
  CHECK(has_text(input_error_of([&] { read_with_rows_of(0.00093); }), "more than mpi_seconds"));
}

}  // namespace
}  // namespace hatmpi
