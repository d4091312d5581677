! A hand-written all-to-all and an MPI_Allreduce, through the binding that the test defines.
program traffic
#if defined(USE_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(USE_F08)
  type(MPI_Request) :: requests(2)
#else
#if !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: requests(2)
#endif
  integer :: me, ranks, step, to, from, error, i
  double precision :: out(25, 0:63), in(25, 0:63)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  out = reshape([(i + 10000 * me, i = 1, size(out))], shape(out))
  do step = 1, ranks - 1
    to = mod(me + step, ranks)
    from = mod(me - step + ranks, ranks)
    call MPI_Irecv(in(1, from), 25, MPI_DOUBLE_PRECISION, from, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(out(1, to), 25, MPI_DOUBLE_PRECISION, to, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Allreduce(MPI_IN_PLACE, out, 25, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  if (me == 0) print '(a, i0)', 'sum=', nint(out(1, 0))
  call MPI_Finalize(error)
end program
