#pragma once

#include "workload/profile.hpp"

// Which of an application's time tuning can reach.
namespace hatmpi {

// Rows without calls hold the time of receiving. It goes to the sends of the same path and sizes,
// in proportion to their number, since the send decides the protocol.
std::vector<MessageUsage> credit_to_sends(const std::vector<MessageUsage>& rows);

bool is_reachable(const CollectiveUsage& row, bool blocking);
// UCX's protocols differ only from a few KiB on.
bool is_reachable(const MessageUsage& row, const Text& pml);
double reachable_seconds(const Profile& profile);
// That less the waiting, and less what the bytes need on the wire.
double avoidable_seconds(const Profile& profile);
// Says how much faster the application would be if that time were gone.
std::string ceiling_text(const Profile& profile);

}  // namespace hatmpi
