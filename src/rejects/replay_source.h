#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/messages/message_input.h"
#include "rejects/gates.h"

namespace penstock::rejects {

// Stands in for a stream input, and gives its chosen records with the times and attributes that they had.
class ReplaySource final : public Source {
 public:
  // The branches that each record missed again, by its place among the chosen.
  using Missed = std::map<size_t, std::set<std::string>>;

  // The last three outlive it.
  ReplaySource(flow::InputDecoding decoding, std::vector<Gate> gates, const RejectLines& lines,
               const std::deque<Chosen>& records, Missed& missed);

  void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) override;
  std::unique_ptr<Reader> make_reader() override;
  Progress progress() const override { return {next_, records_.size()}; }
  Origin locate(Position position) override;
  std::vector<Diagnostic> warnings() const override { return {}; }
  std::vector<std::string> header() const override { return {}; }

  // For a row that is rejected again. A record that is still one row keeps its id, so that it is delivered once from
  // whichever file it is replayed.
  void amend(Position position, ReplayNote& note);

 private:
  friend class ReplayReader;

  flow::InputDecoding decoding_;
  std::vector<Gate> gates_;
  const RejectLines& lines_;
  const std::deque<Chosen>& records_;
  Missed& missed_;
  const Scan* scan_ = nullptr;
  DecodeRequest request_;
  std::optional<MessageInput> messages_;
  std::atomic<size_t> next_ = 0;
  std::vector<std::atomic<uint32_t>> rows_;  // That each record has yielded.
};

}  // namespace penstock::rejects
