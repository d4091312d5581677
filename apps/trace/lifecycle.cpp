// The preload library of `hatmpi profile`. At MPI_Finalize rank 0 writes every rank's record to one
// file, which lib/workload/job_record.cpp reads.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "buffering_log.hpp"
#include "call_log.hpp"
#include "interpose.hpp"
#include "links.hpp"
#include "message_log.hpp"

namespace trace {
namespace {

constexpr int record_version = 4;

// mpirun forwards every variable whose name starts with OMPI_.
const char* output_folder() { return std::getenv("OMPI_HATMPI_TRACE_FOLDER"); }

int world_size() {
  int size = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

int begin(int result) {
  if (result == MPI_SUCCESS && output_folder() != nullptr) {
    message_log.start(world_size());
    recorder.start();
    buffering_log.start(world_size());
    call_log.start(world_size());
  }
  return result;
}

// One rank at a time, so that rank 0 never holds more than one record.
void collect(std::string text, MPI_Comm comm) {
  std::string path = std::string(output_folder()) + "/job-XXXXXX";
  FILE* file = fdopen(mkstemp(path.data()), "w");
  if (file == nullptr) {
    std::fprintf(stderr, "hatmpi: rank 0 cannot write to %s\n", output_folder());
  }
  text =
      "trace " + std::to_string(record_version) + ' ' + std::to_string(world_size()) + '\n' + text;
  for (int rank = 0; rank < world_size(); ++rank) {
    if (rank > 0) {
      int length = 0;
      PMPI_Sendrecv(nullptr, 0, MPI_CHAR, rank, 0, &length, 1, MPI_INT, rank, 0, comm,
                    MPI_STATUS_IGNORE);
      text.resize(length);
      PMPI_Recv(text.data(), length, MPI_CHAR, rank, 0, comm, MPI_STATUS_IGNORE);
    }
    if (file != nullptr) std::fwrite(text.data(), 1, text.size(), file);
  }
  if (file != nullptr && (std::fputs("end\n", file) < 0 || std::fclose(file) != 0)) {
    std::fprintf(stderr, "hatmpi: cannot write %s: %s\n", path.c_str(), std::strerror(errno));
  }
}

void finish() {
  recorder.stop();
  double run_seconds = now() - recorder.started();
  std::string text = recorder.text();
  text += buffering_log.text();
  text += message_log.text();
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  PMPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comm);
  PMPI_Comm_rank(comm, &rank);
  text += time_links(comm);
  if (call_log.is_on()) {
    PMPI_Allreduce(MPI_IN_PLACE, &run_seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    text += call_log.text(run_seconds);
  }
  if (rank == 0) {
    collect(text, comm);
  } else {
    const int length = static_cast<int>(text.size());
    PMPI_Recv(nullptr, 0, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
    PMPI_Send(&length, 1, MPI_INT, 0, 0, comm);
    PMPI_Send(text.data(), length, MPI_CHAR, 0, 0, comm);
  }
  PMPI_Comm_free(&comm);
}

// Open MPI hands out the same handle again for other ranks.
void forget(const MPI_Comm* comm) {
  const auto lock = recorder.lock();
  if (comm == nullptr) return;
  recorder.forget(*comm);
  call_log.forget(*comm);
}

}  // namespace

HATMPI_WRAP(Init, int* argc, char*** argv) { return begin(HATMPI_REAL(Init)(argc, argv)); }

HATMPI_WRAP(Init_thread, int* argc, char*** argv, int required, int* provided) {
  return begin(HATMPI_REAL(Init_thread)(argc, argv, required, provided));
}

HATMPI_WRAP(Finalize, void) {
  if (recorder.is_on()) finish();
  return HATMPI_REAL(Finalize)();
}

HATMPI_WRAP(Comm_free, MPI_Comm* comm) {
  forget(comm);
  return HATMPI_REAL(Comm_free)(comm);
}

HATMPI_WRAP(Comm_disconnect, MPI_Comm* comm) {
  forget(comm);
  return HATMPI_REAL(Comm_disconnect)(comm);
}

}  // namespace trace
