#include "workload/dataflow.hpp"

#include <deque>

namespace hatmpi {
namespace {

class DataFollower {
 public:
  DataFollower(const JobRecord& trace, const Forwarding& forwarding, bool with_forwarding)
      : trace_(trace), forwarding_(forwarding), with_forwarding_(with_forwarding) {}

  Dataflow follow(const std::vector<int>& sends) {
    for (const int index : sends) {
      const TracedSend& send = trace_.sends[index];
      last_ordinal_[{send.rank, send.payload.peer}] = send.payload.ordinal;
    }
    for (const int index : sends) add(index);
    for (auto& datum : data_) flow_.data[datum.origin].push_back(std::move(datum));
    return std::move(flow_);
  }

 private:
  // A stretch of a message.
  struct Piece {
    Bytes start;
    Bytes end;
    Datum* datum;
    int hops;
    bool proven;
  };

  void add(int index) {
    const TracedSend& send = trace_.sends[index];
    const TracedSite& site = trace_.sites[send.site];
    flow_.code.insert(site.code);
    std::vector<Piece> pieces = with_forwarding_ ? forwarded_pieces(index) : std::vector<Piece>{};
    const auto is_news = [&](const Piece& piece) {
      return !piece.datum->has_reached(send.payload.peer);
    };
    if (is_beyond_record(index)) {
      beyond_record_.insert(index);
    } else if (closes_ring(send, pieces)) {
      pieces[0].datum->code.insert(site.code);
    } else {
      // Sending what the peer already has starts something new, such as the next broadcast.
      if (std::none_of(pieces.begin(), pieces.end(), is_news)) pieces.clear();
      if (!pieces.empty()) forwarding_sites_.insert(send.site);
      add_own_pieces(send, pieces);
      std::erase_if(pieces, [&](const Piece& piece) { return !is_news(piece); });
      deliver(send, pieces);
      pieces_[index] = std::move(pieces);
    }
    ++sent_by_[send.rank];
    const bool last_logged = ++sent_at_[send.site] == site.logged && site.sends > site.logged;
    if (last_logged && newest_.contains(send.rank)) newest_[send.rank]->near_end_of_record = true;
  }

  std::vector<Piece> forwarded_pieces(int index) const {
    std::vector<Piece> pieces;
    for (const auto& source : forwarding_.sources[index]) {
      const auto found = pieces_.find(source.send);
      if (found == pieces_.end()) continue;
      for (const auto& piece : found->second) {
        const Bytes start = std::max<Bytes>(piece.start + source.offset, 0);
        const Bytes end = std::min(piece.end + source.offset, trace_.sends[index].payload.bytes);
        if (start < end) pieces.push_back({start, end, piece.datum, piece.hops + 1, source.proven});
      }
    }
    std::sort(pieces.begin(), pieces.end(),
              [](const Piece& a, const Piece& b) { return a.start < b.start; });
    return pieces;
  }

  // Records end at different calls on different ranks, and a forwarder must not pass for an origin.
  bool is_beyond_record(int index) const {
    const TracedSend& send = trace_.sends[index];
    if (!forwarding_sites_.contains(send.site)) return false;
    for (const auto& lost : forwarding_.lost_sources[index]) {
      const auto last = last_ordinal_.find({lost.peer, send.rank});
      if (last != last_ordinal_.end() && lost.ordinal > last->second) return true;
    }
    const auto& sources = forwarding_.sources[index];
    return std::any_of(sources.begin(), sources.end(), [this](const Source& source) {
      return beyond_record_.contains(source.send);
    });
  }

  static bool closes_ring(const TracedSend& send, const std::vector<Piece>& pieces) {
    return pieces.size() == 1 && pieces[0].hops > 2 &&
           pieces[0].datum->origin == send.payload.peer &&
           pieces[0].end - pieces[0].start == send.payload.bytes;
  }

  void add_own_pieces(const TracedSend& send, std::vector<Piece>& pieces) {
    const size_t forwarded = pieces.size();
    Bytes start = 0;
    for (size_t i = 0; i <= forwarded; ++i) {
      const Bytes end = i < forwarded ? pieces[i].start : send.payload.bytes;
      if (start < end) pieces.push_back(own_piece(send, start, end));
      if (i < forwarded) start = pieces[i].end;
    }
  }

  // The same memory with the same content is the same datum, until it reaches a rank twice.
  Piece own_piece(const TracedSend& send, Bytes start, Bytes end) {
    const bool whole = end - start == send.payload.bytes;
    const Payload own =
        whole ? send.payload
              : Payload{.bytes = end - start, .address = send.payload.address + start};
    Datum*& latest = latest_[{send.rank, own.address, own.bytes}];
    const auto differ = [](std::uint64_t a, std::uint64_t b) { return a != 0 && b != 0 && a != b; };
    if (latest != nullptr && own.address != 0 && !latest->has_reached(send.payload.peer) &&
        !differ(latest->payload.sample, own.sample) &&
        !differ(latest->payload.digest, own.digest)) {
      return {start, end, latest, 1,
              own.is_telling() && own.digest != 0 && latest->payload.digest != 0};
    }
    latest = &data_.emplace_back(Datum{send.rank, own, sent_by_[send.rank]});
    newest_[send.rank] = latest;
    return {start, end, latest, 1, send.payload.address != 0};
  }

  void deliver(const TracedSend& send, const std::vector<Piece>& pieces) {
    for (const auto& piece : pieces) {
      Datum& datum = *piece.datum;
      datum.holders[send.payload.peer].received += piece.end - piece.start;
      if (send.rank != datum.origin) datum.holders[send.rank].passed_on += piece.end - piece.start;
      datum.code.insert(trace_.sites[send.site].code);
      datum.proven = datum.proven && piece.proven;
      flow_.depth = std::max(flow_.depth, piece.hops);
    }
  }

  const JobRecord& trace_;
  const Forwarding& forwarding_;
  bool with_forwarding_;
  Dataflow flow_;
  std::deque<Datum> data_;
  std::map<int, std::vector<Piece>> pieces_;
  std::map<std::tuple<int, std::int64_t, Bytes>, Datum*> latest_;
  std::map<std::pair<int, int>, std::int64_t> last_ordinal_;
  std::map<int, int> sent_by_;
  std::map<int, std::int64_t> sent_at_;
  std::map<int, Datum*> newest_;
  std::set<int> forwarding_sites_;
  std::set<int> beyond_record_;
};

}  // namespace

Dataflow follow_data(const JobRecord& trace, const Forwarding& forwarding,
                     const std::vector<int>& sends, bool with_forwarding) {
  return DataFollower(trace, forwarding, with_forwarding).follow(sends);
}

}  // namespace hatmpi
