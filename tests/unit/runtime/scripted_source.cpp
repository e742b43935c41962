#include "runtime/scripted_source.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "data/packing.h"
#include "formats/json/json.h"

namespace penstock {
namespace {

constexpr uint64_t piece_size = 3;
constexpr int partition_shift = 32;

class ScriptedSource final : public Source {
 public:
  explicit ScriptedSource(Script& script) : script_(script), next_(script.partitions.size()) {
    script.acknowledged.resize(next_.size());
    for (PartitionId id = 0; id < next_.size(); ++id) partitions_.push_back({id, std::to_string(id)});
  }

  void restore(const ConnectorState& state) override {
    Unpacker saved(state.saved.value_or(""));
    for (size_t i = 0; i < next_.size(); ++i) {
      if (state.saved) next_[i] = saved.get<uint64_t>();
      EXPECT_GE(next_[i], script_.acknowledged[i]) << "records were acknowledged before they were safe";
    }
  }
  Settle save(Buffer& state) override {
    saved_ = next_;
    for (const uint64_t offset : next_) state.put(offset);
    return {};
  }
  void commit() override { script_.acknowledged = saved_; }

  void open(const Scan& scan, DecodeRequest request, Surroundings& /*surroundings*/) override {
    first_position_ = Position{scan.input} << position_offset_bits;
    request_ = std::move(request);
  }
  std::unique_ptr<Reader> make_reader() override { return std::make_unique<ScriptReader>(*this); }

  std::span<const Partition> partitions() override {
    for (Partition& partition : partitions_) partition.caught_up = left_in(partition.id) == 0;
    return partitions_;
  }
  bool ended() const override {
    return std::ranges::all_of(partitions_, [&](const Partition& partition) { return left_in(partition.id) == 0; });
  }

  Progress progress() const override { return {}; }
  Origin locate(Position position) override { return {"the script", position - first_position_}; }
  std::vector<Diagnostic> warnings() const override { return {}; }
  std::vector<std::string> header() const override { return {}; }

 private:
  class ScriptReader final : public Reader, DecodeTarget {
   public:
    explicit ScriptReader(ScriptedSource& source) : DecodeTarget(source.request_), source_(source) {}

    bool claim() override {
      const auto turn = [&](const Partition& p) { return std::pair(source_.left_in(p.id) == 0, source_.next_[p.id]); };
      partition_ = std::ranges::min_element(source_.partitions_, {}, turn)->id;
      first_ = source_.next_[partition_];
      end_ = source_.next_[partition_] += std::min(piece_size, source_.left_in(partition_));
      return end_ > first_;
    }

    void read(ReadOutput& output) override {
      output_ = &output;
      output.start_partition(partition_);
      for (uint64_t offset = first_; offset < end_; ++offset) {
        Buffer record(source_.script_.partitions[partition_][offset]);
        *record.room(1) = '\0';
        const auto file = open_json({}, source_.request_, "the script");
        file->frame(record.view(), FileDecoder::More::none);
        start_chunk(record.data(), source_.first_position_ + (Position{partition_} << partition_shift) + offset);
        file->make_chunk_decoder()->decode(record.view(), *this);
        flush();
      }
    }

   private:
    void emit(Batch& batch) override { output_->emit(batch); }
    void reject_at(Position position, std::string_view raw, std::string_view reason) override {
      output_->reject_record(position, raw, reason);
    }
    void skip_empty_row() override {}
    void refuse_long_record(Position /*position*/) override { throw std::logic_error("a script has a long record"); }

    ScriptedSource& source_;
    ReadOutput* output_ = nullptr;
    PartitionId partition_ = 0;
    uint64_t first_ = 0;
    uint64_t end_ = 0;
  };

  uint64_t left_in(PartitionId id) const { return script_.partitions[id].size() - next_[id]; }

  Script& script_;
  std::vector<Partition> partitions_;
  std::vector<uint64_t> next_;
  std::vector<uint64_t> saved_;
  Position first_position_ = 0;
  DecodeRequest request_;
};

}  // namespace

std::unique_ptr<Source> make_scripted_source(Script& script) { return std::make_unique<ScriptedSource>(script); }

}  // namespace penstock
