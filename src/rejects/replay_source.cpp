#include "rejects/replay_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "connectors/messages/envelopes.h"
#include "rejects/record_decoder.h"

namespace penstock::rejects {
namespace {

// Below a record's number, a position counts the rows that it yields.
constexpr int row_bits = 20;
constexpr uint32_t last_row = (uint32_t{1} << row_bits) - 1;

size_t record_at(Position position) { return (position & ((Position{1} << position_offset_bits) - 1)) >> row_bits; }

}  // namespace

// Takes the rows of both kinds of decoder, and puts each back in its record's place.
class ReplayReader final : public Reader, private DecodeTarget, private ReadOutput {
 public:
  explicit ReplayReader(ReplaySource& source)
      : DecodeTarget(source.request_),
        source_(source),
        decoder_(source.decoding_, source.request_),
        envelopes_(*source.scan_) {}

  bool claim() override {
    index_ = source_.next_;
    source_.next_ = end_ = std::min<size_t>(index_ + source_.request_.batch_size, source_.records_.size());
    return index_ < end_;
  }

  void read(ReadOutput& output) override {
    output_ = &output;
    for (; index_ < end_; ++index_) {
      line_ = source_.lines_.read(source_.records_[index_].place);
      if (!line_.note || line_.note->id != source_.records_[index_].id) {
        throw Error::failure(fmt::format("{} changed while it was read", source_.lines_.path()));
      }
      if (line_.note->format.name == "message" && source_.messages_) {
        decode_message();
      } else {
        decoder_.decode(*line_.raw, *line_.note, *this);
      }
    }
  }

 private:
  Value attribute(Attribute which) const { return field_of(line_.note->attributes.get(), attribute_key(which)); }

  void decode_message() {
    if (!message_decoder_) message_decoder_ = source_.messages_->make_decoder();
    Buffer headers;
    if (const Value kept = attribute(Attribute::headers); kept.type() == Type::record) {
      for (const auto& [name, value] : fields_of(kept))
        append_header(headers, {name, value.has_bytes() ? MaybeBytes(value.bytes()) : std::nullopt});
    }
    const Message message{.value = *line_.raw, .headers = headers.view(), .time = line_.note->time};
    message_decoder_->decode(partition(), {&message, 1}, *this);
  }

  // The origin of a message ends in the number of its partition, if its topic has any.
  MessagePartition partition() const {
    const std::string& origin = line_.origin.source;
    MessagePartition partition;
    std::from_chars(origin.data() + (origin.rfind(' ') + 1), origin.data() + origin.size(), partition.number);
    return partition;
  }

  // The fields that rows get from their messages.
  void fill_stand_ins(Batch& batch) {
    const Message message{.time = line_.note->time};
    envelopes_.fill(batch, partition(), std::vector(batch.size, RowOrigin{&message}));
  }

  Position next_position() {
    const uint32_t row = std::min(source_.rows_[index_]++, last_row);
    return Position{source_.scan_->input} << position_offset_bits | Position{index_} << row_bits | row;
  }

  void emit(Batch& batch) override { emit(std::as_const(batch)); }
  void emit(const Batch& decoded) override {
    Batch batch = decoded;
    auto* times = batch.arena->allocate<Time>(batch.size);
    auto* positions = batch.arena->allocate<Position>(batch.size);
    for (const Row row : batch.rows) {
      times[row] = line_.note->time;
      positions[row] = next_position();
    }
    batch.times = times;
    batch.positions = positions;
    const auto fill = [&](ColumnId column, Value value) {
      batch.columns[column] = Column::constant(&(*batch.arena->allocate<Value>(1) = value));
    };
    if (source_.messages_) fill_stand_ins(batch);
    for (const auto& [column, request] : source_.scan_->fields) {
      if (!request.attribute) continue;
      fill(column,
           request.attribute == Attribute::arrival ? Value::time(line_.note->time) : attribute(*request.attribute));
    }
    for (const Gate& gate : source_.gates_)
      fill(gate.column, Value::boolean(gate.admits(*source_.records_[index_].route)));
    output_->emit(batch);
  }

  void reject_replayable(Position /*position*/, std::string_view raw, std::string_view reason,
                         const RecordFacts& facts) override {
    output_->reject_replayable(next_position(), raw, reason, {facts.format, line_.note->time});
  }
  void reject_at(Position position, std::string_view raw, std::string_view reason) override {
    reject_replayable(position, raw, reason, {line_.note->format});
  }
  void reject_record(Position position, std::string_view raw, std::string_view reason) override {
    reject_at(position, raw, reason);
  }
  void start_partition(PartitionId /*partition*/) override {}
  void skip_empty_row() override { output_->skip_empty_row(); }
  void refuse_long_record(Position /*position*/) override {
    throw Error::failure(fmt::format("The record in line {} of {} is longer than max_record_size", line_.place.number,
                                     source_.lines_.path()));
  }

  ReplaySource& source_;
  RecordDecoder decoder_;
  EnvelopeColumns envelopes_;
  std::unique_ptr<MessageDecoder> message_decoder_;
  ReadOutput* output_ = nullptr;
  size_t index_ = 0;
  size_t end_ = 0;
  RejectLine line_;
};

ReplaySource::ReplaySource(flow::InputDecoding decoding, std::vector<Gate> gates, const RejectLines& lines,
                           const std::deque<Chosen>& records, Missed& missed)
    : decoding_(std::move(decoding)),
      gates_(std::move(gates)),
      lines_(lines),
      records_(records),
      missed_(missed),
      rows_(records.size()) {}

void ReplaySource::open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) {
  scan_ = &scan;
  request_ = std::move(request);
  if (decoding_.payload) messages_.emplace(*decoding_.payload).open(scan, request_, surroundings);
}

std::unique_ptr<Reader> ReplaySource::make_reader() { return std::make_unique<ReplayReader>(*this); }

Origin ReplaySource::locate(Position position) {
  const size_t index = record_at(position);
  return index < records_.size() ? lines_.read(records_[index].place).origin : Origin();
}

void ReplaySource::amend(Position position, ReplayNote& note) {
  const size_t index = record_at(position);
  const Chosen& record = records_[index];
  const ReplayNote earlier = lines_.read(record.place).note.value_or(note);
  note.attributes = earlier.attributes;
  if (note.format.name == typed_json && earlier.format.name == partial_json) note.format = earlier.format;
  if (note.format == earlier.format) note.types = earlier.types;
  const auto is_off_route = [&](const std::string& branch) { return !std::ranges::contains(*record.route, branch); };
  std::erase_if(note.branches, is_off_route);
  if (note.branches.empty()) note.branches = *record.route;
  if (!note.shared && !record.has_twin && rows_[index] == 1) {
    note.id = record.id;
    missed_[index].insert_range(note.branches);
  }
  note.shared |= earlier.shared;
}

}  // namespace penstock::rejects
