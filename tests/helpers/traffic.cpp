// An application for `hatmpi profile`: traffic NAME:REPEATS:INTS[:GROUPS]... runs each named kind
// of traffic. With GROUPS, every GROUPS-th rank forms a team, all on MPI_COMM_WORLD.
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Team {
  int me, size, first, stride, ints;
  int round = 0;
  std::vector<int> out = std::vector<int>(ints * size);
  std::vector<int> in = std::vector<int>(ints * size);

  int world(int member) const { return first + stride * ((member + size) % size); }
  int* own(int block) { return &out[(block + size) % size * ints]; }
  int* got(int block) { return &in[(block + size) % size * ints]; }
  void refill() {
    ++round;
    for (size_t i = 0; i < out.size(); ++i) {
      out[i] = 1 + static_cast<int>(i) + 1000003 * world(me) + 7919 * round;
    }
  }
};

// Macros, so that every send is a call site of its own.
#define SEND(from, blocks, to) \
  MPI_Send(from, (blocks)*t.ints, MPI_INT, t.world(to), 0, MPI_COMM_WORLD)
#define RECV(into, blocks, from) \
  MPI_Recv(into, (blocks)*t.ints, MPI_INT, t.world(from), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
#define SWAP(from, into, count, to, source)                                                  \
  MPI_Sendrecv(from, count, MPI_INT, to, 0, into, count, MPI_INT, source, 0, MPI_COMM_WORLD, \
               MPI_STATUS_IGNORE)

void keep_own_block(Team& t) { std::copy_n(t.own(0), t.ints, t.got(t.me)); }

void alltoall(Team& t) {
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < t.size; ++peer) {
    MPI_Irecv(t.got(peer), t.ints, MPI_INT, t.world(peer), 0, MPI_COMM_WORLD,
              &requests.emplace_back());
    MPI_Isend(t.own(peer), t.ints, MPI_INT, t.world(peer), 0, MPI_COMM_WORLD,
              &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void alltoall_ordered(Team& t) {
  for (int peer = 0; peer < t.size; ++peer) {
    if (peer < t.me) {
      RECV(t.got(peer), 1, peer);
      SEND(t.own(peer), 1, peer);
    } else if (peer > t.me) {
      SEND(t.own(peer), 1, peer);
      RECV(t.got(peer), 1, peer);
    }
  }
}

// Each rank keeps the first block of what arrives and passes on the rest.
void alltoall_ring(Team& t) {
  std::vector<int> store(t.ints * t.size * t.size);
  const int* from = t.own(1);
  for (int left = t.size - 1; left > 0; --left) {
    int* into = &store[left * t.size * t.ints];
    SWAP(from, into, left * t.ints, t.world(t.me + 1), t.world(t.me - 1));
    from = into + t.ints;
  }
}

void allgather(Team& t) {
  for (int step = 1; step < t.size; ++step) {
    SWAP(t.own(0), t.got(t.me - step), t.ints, t.world(t.me + step), t.world(t.me - step));
  }
}

void allgather_ring(Team& t) {
  keep_own_block(t);
  for (int step = 0; step < t.size - 1; ++step) {
    SWAP(t.got(t.me - step), t.got(t.me - step - 1), t.ints, t.world(t.me + 1), t.world(t.me - 1));
  }
}

void allgather_ring_copying(Team& t) {
  for (int step = 0; step < t.size - 1; ++step) {
    SWAP(t.own(0), t.got(0), t.ints, t.world(t.me + 1), t.world(t.me - 1));
    std::copy_n(t.got(0), t.ints, t.own(0));
  }
}

void allgather_ring_replacing(Team& t) {
  for (int step = 0; step < t.size; ++step) {
    MPI_Sendrecv_replace(t.own(0), t.ints, MPI_INT, t.world(t.me + 1), 0, t.world(t.me - 1), 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void allgather_tree(Team& t) {
  keep_own_block(t);
  for (int width = 1; width < t.size; width *= 2) {
    const int peer = t.me ^ width;
    SWAP(t.got(t.me / width * width), t.got(peer / width * width), width * t.ints, t.world(peer),
         t.world(peer));
  }
}

void bcast(Team& t) {
  if (t.me != 0) RECV(t.got(0), 1, 0);
  for (int peer = 1; t.me == 0 && peer < t.size; ++peer) SEND(t.own(0), 1, peer);
}

void bcast_zeros(Team& t) {
  std::fill(t.out.begin(), t.out.end(), 0);
  bcast(t);
}

void bcast_ring(Team& t) {
  if (t.me == 0) {
    SEND(t.own(0), 1, 1);
  } else {
    RECV(t.got(0), 1, t.me - 1);
    if (t.me + 1 < t.size) SEND(t.got(0), 1, t.me + 1);
  }
}

// The ranks below one in a binomial tree, itself included.
int span_of(const Team& t) { return t.me == 0 ? t.size : t.me & -t.me; }

void bcast_tree(Team& t) {
  if (t.me != 0) RECV(t.own(0), 1, t.me - span_of(t));
  for (int half = span_of(t) / 2; half > 0; half /= 2) SEND(t.own(0), 1, t.me + half);
}

void scatter(Team& t) {
  if (t.me != 0) RECV(t.got(0), 1, 0);
  for (int peer = 1; t.me == 0 && peer < t.size; ++peer) SEND(t.own(peer), 1, peer);
}

void scatter_ring(Team& t) {
  if (t.me != 0) RECV(t.own(t.me), t.size - t.me, t.me - 1);
  if (t.me + 1 < t.size) SEND(t.own(t.me + 1), t.size - t.me - 1, t.me + 1);
}

void scatter_tree(Team& t) {
  if (t.me != 0) RECV(t.own(t.me), span_of(t), t.me - span_of(t));
  for (int half = span_of(t) / 2; half > 0; half /= 2) SEND(t.own(t.me + half), half, t.me + half);
}

void gather(Team& t) {
  if (t.me != 0) SEND(t.own(0), 1, 0);
  for (int peer = 1; t.me == 0 && peer < t.size; ++peer) RECV(t.got(peer), 1, peer);
}

void gather_ring(Team& t) {
  keep_own_block(t);
  if (t.me + 1 < t.size) RECV(t.got(t.me + 1), t.size - t.me - 1, t.me + 1);
  if (t.me != 0) SEND(t.got(t.me), t.size - t.me, t.me - 1);
}

void gather_tree(Team& t) {
  keep_own_block(t);
  for (int half = 1; half < span_of(t); half *= 2) RECV(t.got(t.me + half), half, t.me + half);
  if (t.me != 0) SEND(t.got(t.me), span_of(t), t.me - span_of(t));
}

void halo(Team& t) {
  SWAP(t.own(0), t.got(0), t.ints, t.world(t.me + 1), t.world(t.me - 1));
  SWAP(t.own(1), t.got(1), t.ints, t.world(t.me - 1), t.world(t.me + 1));
}

void halo_of_constants(Team& t) {
  std::fill(t.out.begin(), t.out.end(), 42);
  halo(t);
}

// Nine points on a grid two ranks wide, without wrapping.
void halo_with_corners(Team& t) {
  for (int direction = 0; direction < 9; ++direction) {
    const int right = direction % 3 - 1;
    const int down = direction / 3 - 1;
    const auto neighbour = [&](int sign) {
      const int x = t.me % 2 + sign * right;
      const int y = t.me / 2 + sign * down;
      return x < 0 || x > 1 || y < 0 || y >= t.size / 2 ? MPI_PROC_NULL : t.world(2 * y + x);
    };
    SWAP(t.own(direction), t.got(direction), right * down != 0 ? 1 : t.ints, neighbour(1),
         neighbour(-1));
  }
}

// Looks like a ring broadcast, but every rank changes the data.
void running_sum(Team& t) {
  if (t.me != 0) RECV(t.own(0), 1, t.me - 1);
  *t.own(0) += 1;
  if (t.me + 1 < t.size) SEND(t.own(0), 1, t.me + 1);
}

void random_pairs(Team& t) {
  std::mt19937 random(t.round);
  for (int i = 0; i < t.size; ++i) {
    const auto from = static_cast<int>(random() % t.size);
    const auto to = static_cast<int>(random() % t.size);
    if (from != to && t.me == from) SEND(t.own(to), 1, to);
    if (from != to && t.me == to) RECV(t.got(from), 1, from);
  }
}

void persistent_ring(Team& t) {
  std::vector<MPI_Request> requests(2);
  MPI_Recv_init(t.got(0), t.ints, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(t.own(0), t.ints, MPI_INT, t.world(t.me + 1), 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Startall(2, requests.data());
  for (int done = 0; done == 0;) MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
  for (auto& request : requests) MPI_Request_free(&request);
}

// Rank 1 waits for 200 ms in each of a collective and a polled receive.
void late_rank(Team& t) {
  const auto delay = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(t.me == 0 ? 200 : 0));
  };
  delay();
  MPI_Barrier(MPI_COMM_WORLD);
  delay();
  if (t.me == 0) SEND(t.own(0), 1, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  if (t.me == 1) MPI_Irecv(t.got(0), t.size * t.ints, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void collectives(Team& t) {
  MPI_Allreduce(t.own(0), t.got(0), t.ints, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, t.got(0), t.ints, MPI_INT, MPI_COMM_WORLD);
  MPI_Gather(t.me == 0 ? MPI_IN_PLACE : t.own(0), t.me == 0 ? 0 : t.ints, MPI_INT, t.got(0),
             t.me == 0 ? t.ints : 0, MPI_INT, 0, MPI_COMM_WORLD);
  const std::vector<int> counts(t.size, t.ints);
  MPI_Reduce_scatter(t.own(0), t.got(0), counts.data(), MPI_INT, MPI_BOR, MPI_COMM_WORLD);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(t.own(0), t.ints, MPI_INT, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void neighbours_and_window(Team& t) {
  MPI_Comm ring = MPI_COMM_NULL;
  const int periodic = 1;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &t.size, &periodic, 0, &ring);
  MPI_Neighbor_allgather(t.own(0), t.ints, MPI_INT, t.got(0), t.ints, MPI_INT, ring);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ineighbor_alltoall(t.own(0), t.ints, MPI_INT, t.got(0), t.ints, MPI_INT, ring, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&ring);
  MPI_Win window = MPI_WIN_NULL;
  int* shared = nullptr;
  MPI_Win_allocate(4L * t.ints, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  MPI_Win_fence(0, window);
  MPI_Put(t.own(0), t.ints, MPI_INT, (t.me + 1) % t.size, 0, t.ints, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

// Pairs of neighbours, every other rank, and all but the last.
void subsets(Team& t) {
  for (const int colour : {t.me / 2, t.me % 2, t.me + 1 < t.size ? 0 : MPI_UNDEFINED}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &comm);
    if (comm == MPI_COMM_NULL) continue;
    MPI_Bcast(t.own(0), t.ints, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
  }
}

void non_commutative(Team& t) {
  MPI_Op keep_right = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 0, &keep_right);
  MPI_Reduce(t.own(0), t.got(0), t.ints, MPI_INT, keep_right, 0, MPI_COMM_WORLD);
  MPI_Op_free(&keep_right);
}

// The operation commutes, but each number lies after the address of its element.
void shifted_reduction(Team& t) {
  const int displacement = 1;
  MPI_Datatype shifted = MPI_DATATYPE_NULL;
  MPI_Datatype resized = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(1, 1, &displacement, MPI_INT, &shifted);
  // Only the true lower bound still tells.
  MPI_Type_create_resized(shifted, 0, sizeof(int), &resized);
  MPI_Type_commit(&resized);
  MPI_Op nothing = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &nothing);
  MPI_Reduce(t.own(0), t.got(0), t.ints, resized, nothing, 0, MPI_COMM_WORLD);
  MPI_Op_free(&nothing);
  MPI_Type_free(&resized);
  MPI_Type_free(&shifted);
}

// The count is ignored too, and is not 0, so that a recorder which multiplied the two would crash.
void null_type_scatter(Team& t) {
  MPI_Scatter(t.own(0), t.ints, t.me == 0 ? MPI_INT : nullptr, t.got(0), t.ints, MPI_INT, 0,
              MPI_COMM_WORLD);
}

void null_type_gather(Team& t) {
  MPI_Gather(t.me == 0 ? MPI_IN_PLACE : t.own(0), t.ints, t.me == 0 ? nullptr : MPI_INT, t.got(0),
             t.ints, MPI_INT, 0, MPI_COMM_WORLD);
}

void null_type_alltoall(Team& t) {
  MPI_Alltoall(MPI_IN_PLACE, t.ints, nullptr, t.got(0), t.ints, MPI_INT, MPI_COMM_WORLD);
}

void null_type_allgatherv(Team& t) {
  const std::vector<int> counts(t.size, t.ints);
  std::vector<int> places;
  for (int peer = 0; peer < t.size; ++peer) places.push_back(peer * t.ints);
  MPI_Allgatherv(MPI_IN_PLACE, t.ints, nullptr, t.got(0), counts.data(), places.data(), MPI_INT,
                 MPI_COMM_WORLD);
}

// Ends only because the sends are buffered.
void send_first(Team& t) {
  SEND(t.own(0), 1, t.me + 1);
  RECV(t.got(0), 1, t.me - 1);
}

void buffered_send_first(Team& t) {
  int bytes = 4 * t.ints + MPI_BSEND_OVERHEAD;
  std::vector<char> room(bytes);
  MPI_Buffer_attach(room.data(), bytes);
  MPI_Bsend(t.own(0), t.ints, MPI_INT, t.world(t.me + 1), 0, MPI_COMM_WORLD);
  RECV(t.got(0), 1, t.me - 1);
  void* detached = nullptr;
  MPI_Buffer_detach(&detached, &bytes);
}

void receive_first(Team& t) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(t.got(0), t.ints, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
  SEND(t.own(0), 1, t.me + 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void persistent_receive_first(Team& t) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Recv_init(t.got(0), t.ints, MPI_INT, t.world(t.me - 1), 0, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  SEND(t.own(0), 1, t.me + 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

// Once around the ring, with receives that name no sender.
void matched_relay(Team& t) {
  if (t.me == 0) SEND(t.own(0), 1, 1);
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(t.world(t.me - 1), 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Imrecv(t.got(0), t.ints, MPI_INT, &message, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (t.me != 0) SEND(t.own(0), 1, t.me + 1);
}

// Four threads send 2,000 messages each to their own rank.
void threads(Team& t) {
  std::vector<std::thread> running;
  for (int tag = 0; tag < 4; ++tag) {
    running.emplace_back([&t, tag] {
      std::vector<int> in(t.ints);
      for (int i = 0; i < 2000; ++i) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Irecv(in.data(), t.ints, MPI_INT, t.world(t.me), tag, MPI_COMM_WORLD, &request);
        MPI_Send(t.own(0), t.ints, MPI_INT, t.world(t.me), tag, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
    });
  }
  for (auto& thread : running) thread.join();
}

void print_memory(Team& t) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (t.me == 0) std::printf("peak_kib=%ld\n", usage.ru_maxrss);
}

void print_variable(Team&) {
  const char* value = std::getenv("OWN_VARIABLE");
  std::printf("own=%s\n", value != nullptr ? value : "");
}

void abort_job(Team&) { MPI_Abort(MPI_COMM_WORLD, 7); }

#define KIND(name) \
  { #name, name }
const std::map<std::string, void (*)(Team&)> kinds{KIND(alltoall),
                                                   KIND(alltoall_ordered),
                                                   KIND(alltoall_ring),
                                                   KIND(allgather),
                                                   KIND(allgather_ring),
                                                   KIND(allgather_ring_copying),
                                                   KIND(allgather_ring_replacing),
                                                   KIND(allgather_tree),
                                                   KIND(bcast),
                                                   KIND(bcast_zeros),
                                                   KIND(bcast_ring),
                                                   KIND(bcast_tree),
                                                   KIND(scatter),
                                                   KIND(scatter_ring),
                                                   KIND(scatter_tree),
                                                   KIND(gather),
                                                   KIND(gather_ring),
                                                   KIND(gather_tree),
                                                   KIND(halo),
                                                   KIND(halo_of_constants),
                                                   KIND(halo_with_corners),
                                                   KIND(running_sum),
                                                   KIND(random_pairs),
                                                   KIND(persistent_ring),
                                                   KIND(late_rank),
                                                   KIND(collectives),
                                                   KIND(subsets),
                                                   KIND(neighbours_and_window),
                                                   KIND(non_commutative),
                                                   KIND(shifted_reduction),
                                                   KIND(null_type_scatter),
                                                   KIND(null_type_gather),
                                                   KIND(null_type_alltoall),
                                                   KIND(null_type_allgatherv),
                                                   KIND(send_first),
                                                   KIND(buffered_send_first),
                                                   KIND(receive_first),
                                                   KIND(persistent_receive_first),
                                                   KIND(matched_relay),
                                                   KIND(threads),
                                                   KIND(print_memory),
                                                   KIND(print_variable),
                                                   KIND(abort_job)};

}  // namespace

int main(int argc, char** argv) {
  const bool threaded = argc > 1 && std::string(argv[1]).starts_with("threads");
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 1; i < argc; ++i) {
    std::string words = argv[i] + std::string(":1:1:1");
    std::replace(words.begin(), words.end(), ':', ' ');
    std::string name;
    int repeats = 0;
    int ints = 0;
    int groups = 0;
    std::istringstream(words) >> name >> repeats >> ints >> groups;
    Team team{rank / groups, size / groups, rank % groups, groups, ints, 1000 * i};
    for (int repeat = 0; repeat < repeats; ++repeat) {
      team.refill();
      kinds.at(name)(team);
    }
  }
  MPI_Finalize();
}
