// A send from Fortran reaches our wrappers from inside Open MPI, so these note the line that
// called.
#include "interpose.hpp"
#include "recorder.hpp"

namespace trace {
namespace {

using Subroutine = void (*)(HATMPI_WORDS);

// Python loads a Fortran module and its libraries where RTLD_NEXT does not look.
Subroutine find_subroutine(const char* name, const void* caller) {
  void* found = dlsym(RTLD_NEXT, name);
  if (Dl_info module{}; found == nullptr && dladdr(caller, &module) != 0) {
    found = dlsym(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
  }
  return reinterpret_cast<Subroutine>(found);
}

}  // namespace

#define HATMPI_SUBROUTINE(name)                                                             \
  HATMPI_EXPORT void name(HATMPI_WORDS) {                                                   \
    static const Subroutine real = find_subroutine("p" #name, __builtin_return_address(0)); \
    this_thread.fortran_caller = __builtin_return_address(0);                               \
    real(HATMPI_PASS_WORDS);                                                                \
    this_thread.fortran_caller = nullptr;                                                   \
  }
#define HATMPI_FORTRAN(name) HATMPI_SUBROUTINE(mpi_##name##_) HATMPI_SUBROUTINE(mpi_##name##_f08_)

HATMPI_FORTRAN(send)
HATMPI_FORTRAN(ssend)
HATMPI_FORTRAN(bsend)
HATMPI_FORTRAN(rsend)
HATMPI_FORTRAN(isend)
HATMPI_FORTRAN(issend)
HATMPI_FORTRAN(ibsend)
HATMPI_FORTRAN(irsend)
HATMPI_FORTRAN(sendrecv)
HATMPI_FORTRAN(sendrecv_replace)
HATMPI_FORTRAN(start)
HATMPI_FORTRAN(startall)

}  // namespace trace
