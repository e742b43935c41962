#include "formats/avro/datum_reader.h"

#include <algorithm>

namespace penstock::avro {
namespace {

using Meaning = Logical::Meaning;

Value from_number(const Step& step, int64_t number, Arena& arena) {
  if (step.logical.meaning == Meaning::timestamp) return time_from_epoch(number, step.logical.unit);
  if (step.logical.meaning == Meaning::time_of_day) return time_of_day(number, step.logical.unit, arena);
  return step.read == Kind::float_ ? Value::real32(static_cast<float>(number))
                                   : Value::real(static_cast<double>(number));
}

Value from_bytes(const Step& step, std::string_view bytes, Arena& arena) {
  if (step.logical.meaning == Meaning::decimal) return decimal_from_bytes(bytes, step.logical.scale, arena);
  if (step.logical.meaning == Meaning::uuid) return uuid_text(bytes, arena);
  switch (step.written) {
    case Kind::boolean: return Value::boolean(bytes[0] != 0);
    case Kind::float_:
      return step.read == Kind::float_ ? finite_real32(load<float>(bytes.data()))
                                       : finite_real(load<float>(bytes.data()));
    case Kind::double_: return finite_real(load<double>(bytes.data()));
    default: return step.read == Kind::string ? checked_text(bytes) : Value::of_bytes(Type::binary, bytes);
  }
}

}  // namespace

template <DatumReader::Mode mode>
const char* DatumReader::walk_other(const Step& step, const char* at, Value& value, size_t depth) {
  if (distrusts(mode)) allowance_ -= static_cast<int64_t>(step.weight);
  if (distrusts(mode) && allowance_ < 0) {
    return fail("it expands to far more than its size, or than max_record_size allows");
  }
  if (step.written < Kind::array) {
    at = walk_scalar<mode>(step, at, value);
    if (mode == Mode::check && at != nullptr) note(value);
    return at;
  }
  if (step.mismatched) {
    if (mode == Mode::check) fault_ = "the reader's schema has no type for the value";
    return pass_over<mode>(*step.children[0], at, depth);
  }
  if (distrusts(mode) && depth >= max_depth_) return fail("it is nested deeper than max_depth allows");
  return step.written == Kind::record ? walk_record<mode>(step, at, value, depth)
                                      : walk_items<mode>(step, at, value, depth);
}

template <DatumReader::Mode mode>
const char* DatumReader::walk_scalar(const Step& step, const char* at, Value& value) {
  if (mode == Mode::check) scratch_.reset();
  Arena& arena = mode == Mode::read ? *arena_ : scratch_;
  int64_t number = 0;
  std::string_view bytes;
  switch (step.written) {
    case Kind::null: value = Value(); return at;
    case Kind::int_:
    case Kind::long_:
      at = read_number<mode>(at, number);
      if (mode == Mode::check || mode == Mode::read) value = from_number(step, number, arena);
      return at;
    case Kind::enum_:
      at = read_number<mode>(at, number);
      if (static_cast<size_t>(number) >= step.values.size()) return fail("an enum has no such symbol");
      value = step.values[static_cast<size_t>(number)];
      return at;
    case Kind::boolean:
      if (static_cast<uint8_t>(*at) > 1) return fail("a boolean is neither true nor false");
      at = read_bytes<mode>(at, 1, bytes);
      break;
    case Kind::float_: at = read_bytes<mode>(at, sizeof(float), bytes); break;
    case Kind::double_: at = read_bytes<mode>(at, sizeof(double), bytes); break;
    case Kind::fixed: at = read_bytes<mode>(at, step.size, bytes); break;
    default: at = read_sized<mode>(at, bytes);
  }
  if ((mode == Mode::check || mode == Mode::read) && at != nullptr) value = from_bytes(step, bytes, arena);
  return at;
}

// Items come in runs, each after its count. A negative count is followed by the run's size.
template <DatumReader::Mode mode>
const char* DatumReader::walk_items(const Step& step, const char* at, Value& value, size_t depth) {
  const bool is_map = step.written == Kind::map;
  NestedBuilder* items = mode == Mode::read ? &builder(depth) : nullptr;
  for (int64_t count = 0; (at = read_number<mode>(at, count)) != nullptr && count != 0;) {
    if (int64_t size = 0; count < 0) at = read_number<mode>(at, size);
    if (at == nullptr) return nullptr;
    const uint64_t total = count < 0 ? -static_cast<uint64_t>(count) : static_cast<uint64_t>(count);
    if (distrusts(mode) && total > static_cast<uint64_t>(allowance_ + (end_ - at))) {
      return fail("an array or map has an impossible count");
    }
    for (uint64_t i = 0; i < total; ++i) {
      std::string_view key;
      if (is_map) at = read_sized<mode>(at, key);
      if (at == nullptr) return nullptr;
      if (mode == Mode::check && is_map && !is_ascii(key)) note(checked_text(key));
      Value item;
      at = walk<mode>(*step.children[0], at, item, depth + 1);
      if (at == nullptr) return nullptr;
      if constexpr (mode == Mode::read) is_map ? items->add(key, item) : items->add(item);
    }
  }
  if constexpr (mode == Mode::read) value = is_map ? items->finish_record(*arena_) : items->finish_array(*arena_);
  return at;
}

template <DatumReader::Mode mode>
const char* DatumReader::walk_record(const Step& step, const char* at, Value& value, size_t depth) {
  if constexpr (mode == Mode::read) {
    const std::span<Value> values(arena_->allocate<Value>(step.names.size()), step.names.size());
    at = read_fields(step, at, values, depth);
    NestedBuilder& record = builder(depth);
    for (size_t i = 0; i < values.size(); ++i) record.add(step.names[i], values[i]);
    value = record.finish_record(*arena_);
  } else {
    for (const auto& [field, place] : step.fields) {
      at = place == Step::Field::dropped ? pass_over<mode>(*field, at, depth + 1)
                                         : walk<mode>(*field, at, value, depth + 1);
      if (at == nullptr) break;
    }
  }
  return at;
}

const char* DatumReader::read_fields(const Step& record, const char* at, std::span<Value> values, size_t depth) {
  if (record.has_defaults) std::ranges::copy(record.values, values.begin());
  for (const auto& [step, place] : record.fields) {
    at = place == Step::Field::dropped ? pass_over<Mode::read>(*step, at, depth)
                                       : walk<Mode::read>(*step, at, values[place], depth + 1);
  }
  return at;
}

template <DatumReader::Mode mode>
[[gnu::noinline]] const char* DatumReader::pass_over(const Step& step, const char* at, size_t depth) {
  return walk<distrusts(mode) ? Mode::skip : Mode::skip_checked>(step, at, unused_, depth);
}

NestedBuilder& DatumReader::builder(size_t depth) {
  if (depth >= builders_.size()) builders_.resize(depth + 1);
  return builders_[depth];
}

template const char* DatumReader::walk_other<DatumReader::Mode::skip>(const Step&, const char*, Value&, size_t);
template const char* DatumReader::walk_other<DatumReader::Mode::check>(const Step&, const char*, Value&, size_t);
template const char* DatumReader::walk_other<DatumReader::Mode::read>(const Step&, const char*, Value&, size_t);

}  // namespace penstock::avro
