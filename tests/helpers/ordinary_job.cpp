// A program with the habits that a careless bundle would break. Each rank prints one line of JSON:
// a digest of what it computed, the variables that steer it, and whether it can read the rules.
// With the argument "spawn", it first spawns a copy of itself and merges with that.
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<unsigned>;

class Job {
 public:
  explicit Job(MPI_Comm comm) : comm_(comm) {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &ranks_);
  }

  std::string report() {
    for (const int count : {1024, 16384}) reduce(count);
    transpose();
    pass_null_types();
    if (partner() < ranks_) rely_on_buffering();
    exchange_persistently();
    return R"({"rank": )" + std::to_string(rank_) + R"(, "ranks": )" + std::to_string(ranks_) +
           R"(, "digest": )" + std::to_string(digest_);
  }

 private:
  int partner() const { return rank_ ^ 1; }

  Numbers own_numbers(int count) const {
    Numbers numbers(count);
    std::iota(numbers.begin(), numbers.end(), 100000U * (rank_ + 1));
    return numbers;
  }

  void note(const Numbers& numbers) {
    for (const unsigned number : numbers) digest_ = digest_ * 1000003 + number;
  }

  void reduce(int count) {
    const auto keep_first = [](void* in, void* out, int* length, MPI_Datatype*) {
      std::copy_n(static_cast<unsigned*>(in), *length, static_cast<unsigned*>(out));
    };
    MPI_Op not_commuting = MPI_OP_NULL;
    MPI_Op_create(keep_first, 0, &not_commuting);
    for (MPI_Op operation : {MPI_SUM, not_commuting}) {
      Numbers result(count);
      MPI_Allreduce(own_numbers(count).data(), result.data(), count, MPI_UNSIGNED, operation,
                    comm_);
      note(result);
    }
    MPI_Op_free(&not_commuting);
  }

  void transpose() {
    constexpr int rows = 64;
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Type_vector(rows, 1, ranks_, MPI_UNSIGNED, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(unsigned), &column);
    MPI_Type_commit(&column);
    Numbers result = own_numbers(rows * ranks_);
    MPI_Alltoall(own_numbers(rows * ranks_).data(), 1, column, result.data(), rows, MPI_UNSIGNED,
                 comm_);
    note(result);
    MPI_Type_free(&column);
    MPI_Type_free(&strided);
  }

  void pass_null_types() {
    Numbers all = own_numbers(4 * ranks_);
    Numbers share(4);
    const bool is_root = rank_ == 0;
    MPI_Scatter(is_root ? all.data() : nullptr, is_root ? 4 : 0, is_root ? MPI_UNSIGNED : nullptr,
                share.data(), 4, MPI_UNSIGNED, 0, comm_);
    MPI_Alltoall(MPI_IN_PLACE, 0, nullptr, all.data(), 4, MPI_UNSIGNED, comm_);
    note(share);
    note(all);
  }

  void rely_on_buffering() {
    Numbers numbers = own_numbers(8192);
    MPI_Send(numbers.data(), 8192, MPI_UNSIGNED, partner(), 1, comm_);
    MPI_Recv(numbers.data(), 8192, MPI_UNSIGNED, partner(), 1, comm_, MPI_STATUS_IGNORE);
    note(numbers);
  }

  void exchange_persistently() {
    Numbers sent = own_numbers(256);
    Numbers received(256);
    MPI_Bcast(sent.data(), 128, MPI_UNSIGNED, 0, comm_);
    MPI_Reduce(sent.data(), received.data(), 256, MPI_UNSIGNED, MPI_SUM, 0, comm_);
    std::array<MPI_Request, 2> requests{};
    MPI_Recv_init(received.data(), 256, MPI_UNSIGNED, (rank_ + ranks_ - 1) % ranks_, 2, comm_,
                  requests.data());
    MPI_Send_init(sent.data(), 256, MPI_UNSIGNED, (rank_ + 1) % ranks_, 2, comm_, &requests[1]);
    for (int round = 0; round < 4; ++round) {
      MPI_Startall(2, requests.data());
      // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know persistent requests.
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      note(received);
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int ranks_ = 0;
  std::uint64_t digest_ = 0;
};

std::string settings() {
  std::string text;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string variable = *entry;
    const auto begins = [&](const char* start) { return variable.rfind(start, 0) == 0; };
    if (!begins("OMPI_MCA_coll_") && !begins("UCX_RNDV_") && !begins("MINE=")) continue;
    text +=
        (text.empty() ? "\"" : ", \"") + variable.replace(variable.find('='), 1, "\": \"") + "\"";
  }
  const char* rules = std::getenv("OMPI_MCA_coll_tuned_dynamic_rules_filename");
  return R"("settings": {)" + text + R"(}, "reads_rules": )" +
         (rules != nullptr && access(rules, R_OK) == 0 ? "true" : "false");
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm other_job = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other_job);
  const bool is_child = other_job != MPI_COMM_NULL;
  if (argc > 1) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_job,
                   MPI_ERRCODES_IGNORE);
  }
  MPI_Comm comm = MPI_COMM_WORLD;
  if (other_job != MPI_COMM_NULL) MPI_Intercomm_merge(other_job, is_child ? 1 : 0, &comm);
  std::cout << Job(comm).report() + ", " + settings() + "}\n" << std::flush;
  MPI_Barrier(comm);
  if (other_job != MPI_COMM_NULL) {
    MPI_Comm_free(&comm);
    MPI_Comm_disconnect(&other_job);
  }
  MPI_Finalize();
}
