#include "server/sessions/input_tap.h"

#include <utility>

#include "connectors/messages/excerpt.h"

namespace penstock::server {
namespace {

class TapReader final : public Reader, private ReadOutput {
 public:
  TapReader(StageRun& run, std::unique_ptr<Reader> reader) : run_(run), reader_(std::move(reader)) {}

  bool claim() override {
    {
      std::unique_lock lock(run_.board.mutex);
      if (!run_.stage.is_live) run_.wait_for_turn(lock);
      if (run_.is_cancelled) return false;
    }
    return reader_->claim();
  }
  void read(ReadOutput& output) override {
    output_ = &output;
    run_.partition = 0;
    reader_->read(*this);
  }
  std::optional<uint64_t> line_of(Position position) override { return reader_->line_of(position); }

 private:
  void count(size_t rows) {
    const std::scoped_lock lock(run_.board.mutex);
    run_.rows_in += rows;
  }

  void start_partition(PartitionId partition) override { output_->start_partition(run_.partition = partition); }
  void emit(const Batch& batch) override {
    count(batch.rows.size());
    output_->emit(batch);
  }
  void reject_record(Position position, std::string_view raw, std::string_view reason) override {
    count(1);
    output_->reject_record(position, raw, reason);
  }
  void skip_empty_row() override { output_->skip_empty_row(); }

  StageRun& run_;
  std::unique_ptr<Reader> reader_;
  ReadOutput* output_ = nullptr;
};

class InputTap final : public Source {
 public:
  InputTap(StageRun& run, std::unique_ptr<Source> input, std::optional<Time> start)
      : run_(run), input_(std::move(input)), start_(start) {
    // A broker must not give it a message instead of the job.
    if (run.stage.type == "mqtt") dynamic_cast<Sampleable&>(*input_).sample({});
  }

  void restore(const ConnectorState& state) override {
    if (state.saved) start_.reset();
    input_->restore(state);
  }

  void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) override {
    if (start_) input_->start_from(*start_);
    // As in a job, rows with no time of their own all have the same, whichever input they are from.
    request.row_time = run_.plan->start();
    input_->open(scan, std::move(request), surroundings);
  }

  std::unique_ptr<Reader> make_reader() override { return std::make_unique<TapReader>(run_, input_->make_reader()); }

  std::string identity() const override { return input_->identity(); }
  Settle save(Buffer& state) override { return input_->save(state); }
  Progress progress() const override { return input_->progress(); }
  Origin locate(Position position) override { return input_->locate(position); }
  std::span<const Partition> partitions() override { return input_->partitions(); }
  std::optional<int> wake_descriptor() const override { return input_->wake_descriptor(); }
  bool ended() const override { return input_->ended(); }
  std::vector<Diagnostic> warnings() const override { return input_->warnings(); }
  std::vector<std::string> header() const override { return input_->header(); }

 private:
  StageRun& run_;
  std::unique_ptr<Source> input_;
  std::optional<Time> start_;
};

}  // namespace

std::unique_ptr<Source> tap_input(StageRun& run, std::unique_ptr<Source> input, std::optional<Time> start) {
  return std::make_unique<InputTap>(run, std::move(input), start);
}

}  // namespace penstock::server
