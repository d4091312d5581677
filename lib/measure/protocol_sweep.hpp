#pragma once

#include "dataset/journal.hpp"
#include "measure/session.hpp"

namespace hatmpi {

// Per node, 'e' when a message of this size went eagerly and 'r' when by rendezvous.
std::string observe_protocols(Session& session, Path path, Send send, Bytes bytes, int patience_us);

// Times eager, rendezvous and the default between two ranks of the job while the others rest, for
// whatever the journal does not hold yet. Returns the pml in use, or nothing when no launch was
// needed.
Text sweep_protocols(const Site& site, const Shape& job, const Pace& pace, Environment settings,
                     bool allow_tcp_fallback, Journal& journal);

}  // namespace hatmpi
