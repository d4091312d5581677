#include "buffering_log.hpp"
#include "call_log.hpp"
#include "interpose.hpp"
#include "message_log.hpp"
#include "requests.hpp"

#define HATMPI_CALLER \
  (this_thread.fortran_caller != nullptr ? this_thread.fortran_caller : __builtin_return_address(0))

namespace trace {
namespace {

struct Transfer {
  const void* buffer;
  int count;
  MPI_Datatype type;
  int peer;
  MPI_Comm comm;
  // Of a send: its tag, and its name in the call log.
  int tag = 0;
  const char* mode = "send";
};

// A transfer in terms that outlive its datatype and communicator.
struct Resolved {
  const Group* group = nullptr;
  Region region;
  int peer = 0;
  bool is_send = false;
  std::int64_t communicator = 0;
  int tag = 0;
  const char* mode = nullptr;
  SendOrigin origin = {};
};

constexpr size_t max_persistent_requests = 16384;
auto& persistent_requests = *new std::unordered_map<MPI_Request, Resolved>;
auto& probed_messages = *new std::unordered_map<MPI_Message, Resolved>;

Resolved resolve(const Transfer& transfer, bool is_send) {
  if (transfer.peer == MPI_PROC_NULL) return {nullptr, {}, MPI_PROC_NULL, is_send};
  const Group* group = recorder.group_of(transfer.comm);
  if (group == nullptr) return {nullptr, {}, BufferingLog::anyone, is_send};
  return {group,
          region_of(transfer.buffer, transfer.count, transfer.type),
          group->world_rank(transfer.peer),
          is_send,
          call_log.key_of(transfer.comm),
          transfer.tag,
          transfer.mode};
}

void log_send(const Resolved& send, MPI_Request request) {
  if (send.group == nullptr) return;
  call_log.sent(send.mode, {send.communicator, send.peer, send.tag, send.origin}, send.region.bytes,
                request);
}

Pending pending_receive(const Resolved& receive, MPI_Request request) {
  return {request, nullptr, receive.group, receive.region.address, receive.communicator};
}

// Open MPI posts the receive of an exchange, sends, and then waits. This stands for its request.
MPI_Request log_exchange(const Resolved& send) {
  MPI_Request stand_in = MPI_REQUEST_NULL;
  call_log.posted(stand_in);
  log_send(send, nullptr);
  return stand_in;
}

// Fills in its origin.
Tally* note_send(const void* caller, Resolved& send, bool blocking) {
  if (send.group == nullptr) return nullptr;
  Tally& tally = recorder.messages(send.peer, blocking, send.region.bytes);
  ++tally.calls;
  tally.bytes += send.region.bytes;
  if (send.peer >= 0) send.origin = message_log.sent(caller, *send.group, send.peer, send.region);
  return &tally;
}

// Of a communicator beyond the recorder's limit too.
int world_peer(int peer, MPI_Comm comm) {
  const Group* group = recorder.group_of(comm);
  return group != nullptr ? group->world_rank(peer) : BufferingLog::anyone;
}

void note_standard_send(const Transfer& send) {
  if (send.peer == MPI_PROC_NULL) return;
  buffering_log.sent(world_peer(send.peer, send.comm), bytes_of(send.count, send.type));
}

void note_start(const void* caller, Resolved transfer, MPI_Request request, double seconds) {
  if (!transfer.is_send && transfer.peer != MPI_PROC_NULL) {
    if (transfer.group == nullptr)
      buffering_log.posted(BufferingLog::anyone);
    else
      buffering_log.posted(transfer.peer, transfer.region.bytes);
  }
  if (transfer.group == nullptr) return;
  if (transfer.is_send) {
    Tally* tally = note_send(caller, transfer, false);
    tally->seconds += seconds;
    remember({request, tally});
    log_send(transfer, request);
  } else {
    this_thread.polled_seconds += seconds;
    remember(pending_receive(transfer, request));
    call_log.posted(request);
  }
}

// Runs `note` under the lock after a call that succeeded, so its arguments are known to be valid.
template <typename Call, typename Note>
int observe(const Call& call, const Note& note) {
  if (!is_recorded()) return call();
  const Timed done = timed(call);
  const auto lock = recorder.lock();
  recorder.add_time(done.seconds);
  if (done.result == MPI_SUCCESS) note(done.seconds);
  return done.result;
}

void note_blocking_receive(const Resolved& receive, const MPI_Status& status, double seconds,
                           MPI_Request request = nullptr) {
  if (receive.group != nullptr) {
    note_receive(pending_receive(receive, request), status, true, seconds);
  } else if (receive.peer != MPI_PROC_NULL) {
    buffering_log.posted(BufferingLog::anyone);
  }
}

Resolved take_probed(MPI_Message message, const void* buffer, int count, MPI_Datatype type) {
  auto found = probed_messages.extract(message);
  if (found.empty()) return {nullptr, {}, BufferingLog::anyone};
  found.mapped().region = region_of(buffer, count, type);
  return found.mapped();
}

void note_persistent(const Transfer& transfer, bool is_send, MPI_Request request) {
  if (persistent_requests.size() < max_persistent_requests) {
    persistent_requests[request] = resolve(transfer, is_send);
  }
}

void note_starts(const void* caller, int count, const MPI_Request* requests, double seconds) {
  for (int i = 0; i < count; ++i) {
    const auto found = persistent_requests.find(requests[i]);
    if (found != persistent_requests.end())
      note_start(caller, found->second, requests[i], seconds / count);
    else
      buffering_log.posted(BufferingLog::anyone);
  }
}

}  // namespace

void remember_probed(MPI_Message message, MPI_Comm comm) {
  if (message != MPI_MESSAGE_NO_PROC && probed_messages.size() < max_persistent_requests)
    probed_messages[message] = resolve({nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, comm}, false);
}

#define HATMPI_SEND(blocking, immediate, persistent, mode, is_standard)                           \
  HATMPI_WRAP(blocking, const void* buffer, int count, MPI_Datatype type, int peer, int tag,      \
              MPI_Comm comm) {                                                                    \
    const void* caller = HATMPI_CALLER;                                                           \
    return observe([&] { return HATMPI_REAL(blocking)(buffer, count, type, peer, tag, comm); },   \
                   [&](double seconds) {                                                          \
                     Resolved send = resolve({buffer, count, type, peer, comm, tag, mode}, true); \
                     if (Tally* tally = note_send(caller, send, true)) tally->seconds += seconds; \
                     if (is_standard) note_standard_send({buffer, count, type, peer, comm});      \
                     log_send(send, nullptr);                                                     \
                   });                                                                            \
  }                                                                                               \
  HATMPI_WRAP(immediate, const void* buffer, int count, MPI_Datatype type, int peer, int tag,     \
              MPI_Comm comm, MPI_Request* request) {                                              \
    const void* caller = HATMPI_CALLER;                                                           \
    return observe(                                                                               \
        [&] { return HATMPI_REAL(immediate)(buffer, count, type, peer, tag, comm, request); },    \
        [&](double seconds) {                                                                     \
          note_start(caller, resolve({buffer, count, type, peer, comm, tag, mode}, true),         \
                     *request, seconds);                                                          \
        });                                                                                       \
  }                                                                                               \
  HATMPI_WRAP(persistent, const void* buffer, int count, MPI_Datatype type, int peer, int tag,    \
              MPI_Comm comm, MPI_Request* request) {                                              \
    return observe(                                                                               \
        [&] { return HATMPI_REAL(persistent)(buffer, count, type, peer, tag, comm, request); },   \
        [&](double) {                                                                             \
          note_persistent({buffer, count, type, peer, comm, tag, mode}, true, *request);          \
        });                                                                                       \
  }

HATMPI_SEND(Send, Isend, Send_init, "send", true)
HATMPI_SEND(Ssend, Issend, Ssend_init, "ssend", false)
HATMPI_SEND(Bsend, Ibsend, Bsend_init, "bsend", false)
HATMPI_SEND(Rsend, Irsend, Rsend_init, "send", false)

HATMPI_WRAP(Recv, void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
            MPI_Status* status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return observe(
      [&] { return HATMPI_REAL(Recv)(buffer, count, type, peer, tag, comm, status); },
      [&](double seconds) {
        note_blocking_receive(resolve({buffer, count, type, peer, comm}, false), *status, seconds);
      });
}

HATMPI_WRAP(Irecv, void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
            MPI_Request* request) {
  return observe(
      [&] { return HATMPI_REAL(Irecv)(buffer, count, type, peer, tag, comm, request); },
      [&](double seconds) {
        note_start(nullptr, resolve({buffer, count, type, peer, comm}, false), *request, seconds);
      });
}

HATMPI_WRAP(Mprobe, int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  return observe([&] { return HATMPI_REAL(Mprobe)(source, tag, comm, message, status); },
                 [&](double) {
                   remember_probed(*message, comm);
                   call_log.other("Probe");
                 });
}

HATMPI_WRAP(Mrecv, void* buffer, int count, MPI_Datatype type, MPI_Message* message,
            MPI_Status* status) {
  MPI_Message probed = message != nullptr ? *message : MPI_MESSAGE_NULL;
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return observe([&] { return HATMPI_REAL(Mrecv)(buffer, count, type, message, status); },
                 [&](double seconds) {
                   note_blocking_receive(take_probed(probed, buffer, count, type), *status,
                                         seconds);
                 });
}

HATMPI_WRAP(Imrecv, void* buffer, int count, MPI_Datatype type, MPI_Message* message,
            MPI_Request* request) {
  MPI_Message probed = message != nullptr ? *message : MPI_MESSAGE_NULL;
  return observe([&] { return HATMPI_REAL(Imrecv)(buffer, count, type, message, request); },
                 [&](double seconds) {
                   note_start(nullptr, take_probed(probed, buffer, count, type), *request, seconds);
                 });
}

HATMPI_WRAP(Recv_init, void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
            MPI_Request* request) {
  return observe(
      [&] { return HATMPI_REAL(Recv_init)(buffer, count, type, peer, tag, comm, request); },
      [&](double) {
        note_persistent({buffer, count, type, peer, comm}, false, *request);
      });
}

// Open MPI sends this with MPI_Send's protocol.
HATMPI_WRAP(Sendrecv, const void* out, int out_count, MPI_Datatype out_type, int to, int out_tag,
            void* in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
            MPI_Status* status) {
  const void* caller = HATMPI_CALLER;
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  return observe(
      [&] {
        return HATMPI_REAL(Sendrecv)(out, out_count, out_type, to, out_tag, in, in_count, in_type,
                                     from, in_tag, comm, status);
      },
      [&](double seconds) {
        Resolved send = resolve({out, out_count, out_type, to, comm, out_tag}, true);
        Tally* tally = note_send(caller, send, true);
        if (tally != nullptr) tally->seconds += seconds;
        note_blocking_receive(resolve({in, in_count, in_type, from, comm}, false), *status,
                              tally != nullptr ? 0 : seconds, log_exchange(send));
        // After the receive, which does not wait for it.
        note_standard_send({out, out_count, out_type, to, comm});
      });
}

HATMPI_WRAP(Sendrecv_replace, void* buffer, int count, MPI_Datatype type, int to, int out_tag,
            int from, int in_tag, MPI_Comm comm, MPI_Status* status) {
  MPI_Status own;
  if (status == MPI_STATUS_IGNORE) status = &own;
  Resolved send;
  Tally* tally = nullptr;
  // Before the call, which overwrites what was sent.
  if (is_recorded() && comm != MPI_COMM_NULL && type != MPI_DATATYPE_NULL && count >= 0) {
    const auto lock = recorder.lock();
    send = resolve({buffer, count, type, to, comm, out_tag}, true);
    tally = note_send(HATMPI_CALLER, send, true);
  }
  return observe(
      [&] {
        return HATMPI_REAL(Sendrecv_replace)(buffer, count, type, to, out_tag, from, in_tag, comm,
                                             status);
      },
      [&](double seconds) {
        if (tally != nullptr) tally->seconds += seconds;
        note_blocking_receive(resolve({buffer, count, type, from, comm}, false), *status,
                              tally != nullptr ? 0 : seconds, log_exchange(send));
        note_standard_send({buffer, count, type, to, comm});
      });
}

HATMPI_WRAP(Start, MPI_Request* request) {
  const void* caller = HATMPI_CALLER;
  return observe([&] { return HATMPI_REAL(Start)(request); },
                 [&](double seconds) { note_starts(caller, 1, request, seconds); });
}

HATMPI_WRAP(Startall, int count, MPI_Request* requests) {
  const void* caller = HATMPI_CALLER;
  return observe([&] { return HATMPI_REAL(Startall)(count, requests); },
                 [&](double seconds) { note_starts(caller, count, requests, seconds); });
}

HATMPI_WRAP(Request_free, MPI_Request* request) {
  if (is_recorded() && request != nullptr) {
    const auto lock = recorder.lock();
    persistent_requests.erase(*request);
  }
  return HATMPI_REAL(Request_free)(request);
}

}  // namespace trace
