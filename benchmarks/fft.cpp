// For applications.py: three-dimensional transforms by FFTW, there and back.
#include <fftw3-mpi.h>

#include <cstdio>

int main(int argc, char** argv) {
  constexpr ptrdiff_t side = 64;
  constexpr int steps = 20;
  MPI_Init(&argc, &argv);
  fftw_mpi_init();
  ptrdiff_t planes = 0;
  ptrdiff_t first_plane = 0;
  const ptrdiff_t points =
      fftw_mpi_local_size_3d(side, side, side, MPI_COMM_WORLD, &planes, &first_plane);
  fftw_complex* in = fftw_alloc_complex(points);
  fftw_complex* out = fftw_alloc_complex(points);
  // An estimated plan is the same in every run.
  fftw_plan there =
      fftw_mpi_plan_dft_3d(side, side, side, in, out, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_plan back =
      fftw_mpi_plan_dft_3d(side, side, side, out, in, MPI_COMM_WORLD, FFTW_BACKWARD, FFTW_ESTIMATE);
  for (ptrdiff_t i = 0; i < points; ++i) in[i][0] = in[i][1] = static_cast<double>(i % 7);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    fftw_execute(there);
    fftw_execute(back);
  }
  if (first_plane == 0) std::printf("time %g\n", MPI_Wtime() - start);
  MPI_Finalize();
}
