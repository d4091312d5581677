// Usage: repeated_call allreduce|bcast DOUBLES REPEATS
#include <mpi.h>

#include <string>
#include <vector>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::vector<std::string> words(argv, argv + argc);
  const int count = std::stoi(words.at(2));
  std::vector<double> values(count);
  for (int left = std::stoi(words.at(3)); left > 0; --left) {
    if (words.at(1) == "bcast")
      MPI_Bcast(values.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    else
      MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
