#include "server/preview/sample_source.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "connectors/messages/envelopes.h"
#include "data/json_text.h"
#include "formats/field_census.h"
#include "rejects/record_decoder.h"

namespace penstock::server::preview {
namespace {

// So many records' names are suggested for one that no row has.
constexpr size_t records_for_names = 100;

Value attribute_of(const SampledRecord& record, Attribute attribute) {
  const Value value = field_of(record.attributes.get(), attribute_key(attribute));
  return value.is_null() ? Value() : value;
}

Value first_field(Value record, std::string_view name) {
  for (const Field& field : fields_of(record)) {
    if (same_name(field.name, name)) return field.value;
  }
  return Value::absent();
}

class SampleSource final : public Source {
 public:
  SampleSource(std::span<const SampledRecord> records, bool has_messages)
      : records_(records), has_messages_(has_messages) {}

  void open(const Scan& scan, DecodeRequest request, Surroundings& /*surroundings*/) override {
    scan_ = scan;
    request_ = std::move(request);
    next_ = 0;
    stand_ins_.clear();
    for (Scan::Field& field : request_.fields) {
      stand_ins_.push_back(has_messages_ ? EnvelopeColumns::stand_in_for(field.request.name) : std::nullopt);
      field.request.may_be_missing |= stand_ins_.back().has_value();
    }
  }

  std::unique_ptr<Reader> make_reader() override { return std::make_unique<SampleReader>(*this); }
  Progress progress() const override { return {}; }
  std::vector<std::string> header() const override { return {}; }

  Origin locate(Position position) override {
    if (record_index(position) >= records_.size()) return {};
    const SampledRecord& record = records_[record_index(position)];
    Arena arena;
    const Value offset = attribute_of(record, Attribute::offset);
    return {std::string(display_text(attribute_of(record, Attribute::source_name), arena)),
            offset.is_null() ? 0 : static_cast<uint64_t>(offset.as_integer())};
  }

  std::vector<Diagnostic> warnings() const override {
    return records_.empty() ? std::vector<Diagnostic>() : census_.warnings(request_, "No row of the sample");
  }

 private:
  class SampleReader final : public Reader, private DecodeTarget {
   public:
    explicit SampleReader(SampleSource& source) : DecodeTarget(source.request_), source_(source) {}

    bool claim() override {
      first_ = source_.next_;
      source_.next_ = end_ = std::min<size_t>(first_ + source_.request_.batch_size, source_.records_.size());
      return first_ < end_;
    }

    void read(ReadOutput& output) override {
      output_ = &output;
      for (size_t index = first_; index < end_; ++index) add(index);
      flush();
      source_.census_.add(*this);
    }

   private:
    void add(size_t index) {
      const SampledRecord& record = source_.records_[index];
      const Position position = Position{source_.scan_.input} << position_offset_bits | index;
      const Value row = record.content.get();
      if (!record.fault.empty()) return reject_at(position, row.bytes(), record.fault);
      for (size_t i = 0; i < source_.stand_ins_.size(); ++i) {
        const FieldRequest& request = source_.request_.fields[i].request;
        const Value value = request.may_repeat ? first_field(row, request.name) : field_of(row, request.name);
        if (value.is_error())
          return reject_at(position, display_text(row, arena()), field_fault(request.name, value.reason()));
        const std::optional<Attribute> stand_in = source_.stand_ins_[i];
        field(i) = value.is_absent() && stand_in ? attribute_of(record, *stand_in) : value;
      }
      if (index < records_for_names) {
        for (const Field& known : fields_of(row)) note_name(known.name);
      }
      if (source_.has_messages_) set_row_time(record.time);
      end_row_at(position, rejects::raw_row_of(row));
    }

    void emit(Batch& batch) override {
      for (const auto& [column, request] : source_.scan_.fields) {
        if (!request.attribute || request.attribute == Attribute::arrival) continue;
        auto* values = batch.arena->allocate<Value>(batch.size);
        for (const Row row : batch.rows)
          values[row] = attribute_of(source_.records_[record_index(batch.positions[row])], *request.attribute);
        batch.columns[column] = Column(values);
      }
      output_->emit(batch);
    }

    void reject_at(Position position, std::string_view raw, std::string_view reason) override {
      output_->reject_record(position, raw, reason);
    }
    void skip_empty_row() override {}
    void refuse_long_record(Position position) override {
      reject_at(position, "", "it is longer than max_record_size");
    }

    SampleSource& source_;
    ReadOutput* output_ = nullptr;
    size_t first_ = 0;
    size_t end_ = 0;
  };

  std::span<const SampledRecord> records_;
  bool has_messages_;
  Scan scan_;
  DecodeRequest request_;
  std::vector<std::optional<Attribute>> stand_ins_;  // For each of the request's fields.
  size_t next_ = 0;
  FieldCensus census_;  // A trial has one thread.
};

}  // namespace

std::unique_ptr<Source> make_sample_source(std::span<const SampledRecord> records, bool has_messages) {
  return std::make_unique<SampleSource>(records, has_messages);
}

}  // namespace penstock::server::preview
