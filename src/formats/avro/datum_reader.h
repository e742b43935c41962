#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <utility>

#include "base/limits.h"
#include "data/nested.h"
#include "expr/characters.h"
#include "formats/avro/resolution.h"
#include "formats/typed/varint.h"

namespace penstock::avro {

// Checks and reads binary values in padded memory. Each method takes a value's first byte and returns its end. Damage
// gives null, after which the rest of the block means nothing; a fault concerns one value only. For one thread.
class DatumReader {
 public:
  // For `skip` and `check`.
  void start_block(std::string_view block, const Limits& limits) {
    end_ = block.data() + block.size();
    max_depth_ = limits.max_depth;
    max_row_weight_ = static_cast<int64_t>(limits.max_record_size);
    block_allowance_ = static_cast<int64_t>(block.size() + 64) * max_weight_per_byte;
    allowance_ = granted_ = 0;
    fault_ = nullptr;
    start_row();
  }
  void start_row() {
    block_allowance_ -= granted_ - allowance_;
    allowance_ = granted_ = std::min(block_allowance_, max_row_weight_);
  }

  // Checks the structure alone.
  const char* skip(const Step& step, const char* at) { return walk<Mode::skip>(step, at, unused_, 1); }
  // Also looks for faults.
  const char* check(const Step& step, const char* at) { return walk<Mode::check>(step, at, unused_, 1); }
  // For what `check` found nothing wrong with. Text and bytes are views of the block.
  const char* read(const Step& step, const char* at, Value& value, Arena& arena) {
    arena_ = &arena;
    return walk<Mode::read>(step, at, value, 1);
  }
  // The same for a record, with its fields apart.
  const char* read_fields(const Step& record, const char* at, std::span<Value> values, Arena& arena) {
    arena_ = &arena;
    return read_fields(record, at, values, 0);
  }

  const char* damage() const { return damage_; }
  bool has_fault() const { return fault_ != nullptr; }
  // What was wrong with a value since the last call; null if nothing.
  const char* take_fault() { return std::exchange(fault_, nullptr); }

 private:
  enum class Mode : uint8_t { skip, check, skip_checked, read };
  static constexpr bool distrusts(Mode mode) { return mode <= Mode::check; }
  // Values that take no bytes could otherwise be counted or nested without end.
  static constexpr int64_t max_weight_per_byte = 4096;

  // Plain integers and text, and unions of them, are most of all data.
  template <Mode mode>
  [[gnu::always_inline]] const char* walk(const Step& outer, const char* at, Value& value, size_t depth) {
    const Step* step = &outer;
    int64_t number = 0;
    if (step->written == Kind::union_ && !step->mismatched) {
      at = read_number<mode>(at, number);
      if (distrusts(mode) && (at == nullptr || static_cast<size_t>(number) >= step->children.size())) {
        return fail("a union has no such branch");
      }
      step = step->children[static_cast<size_t>(number)];
    }
    if (step->written == Kind::string && step->read == Kind::string) {
      std::string_view text;
      at = read_sized<mode>(at, text);
      if (mode == Mode::check && at != nullptr && !is_ascii(text)) note(checked_text(text));
      if (mode == Mode::read) value = Value::text(text);
      return at;
    }
    if ((step->read == Kind::long_ || step->read == Kind::int_) && step->logical.meaning == Logical::Meaning::none) {
      at = read_number<mode>(at, number);
      if (mode == Mode::read) value = Value::integer(number);
      return at;
    }
    return walk_other<mode>(*step, at, value, depth);
  }

  template <Mode mode>
  [[gnu::always_inline]] const char* read_number(const char* at, int64_t& number) {
    at = read_zigzag(at, number);
    return distrusts(mode) && (at == nullptr || at > end_) ? fail("a number is too long") : at;
  }

  template <Mode mode>
  [[gnu::always_inline]] const char* read_bytes(const char* at, size_t size, std::string_view& bytes) {
    if (distrusts(mode) && size > static_cast<size_t>(end_ - at)) return fail("a value is longer than the block");
    bytes = {at, size};
    return at + size;
  }

  template <Mode mode>
  [[gnu::always_inline]] const char* read_sized(const char* at, std::string_view& bytes) {
    int64_t size = 0;
    at = read_number<mode>(at, size);
    return distrusts(mode) && at == nullptr ? nullptr : read_bytes<mode>(at, static_cast<size_t>(size), bytes);
  }

  template <Mode mode>
  const char* walk_other(const Step& step, const char* at, Value& value, size_t depth);
  template <Mode mode>
  const char* walk_scalar(const Step& step, const char* at, Value& value);
  template <Mode mode>
  const char* walk_items(const Step& step, const char* at, Value& value, size_t depth);
  template <Mode mode>
  const char* walk_record(const Step& step, const char* at, Value& value, size_t depth);
  const char* read_fields(const Step& record, const char* at, std::span<Value> values, size_t depth);
  template <Mode mode>
  const char* pass_over(const Step& step, const char* at, size_t depth);
  NestedBuilder& builder(size_t depth);

  const char* fail(const char* damage) {
    damage_ = damage;
    return nullptr;
  }
  void note(Value value) {
    if (value.is_error()) fault_ = value.reason();
  }

  const char* end_ = nullptr;
  size_t max_depth_ = 0;
  int64_t max_row_weight_ = 0;
  int64_t block_allowance_ = 0;
  int64_t granted_ = 0;
  int64_t allowance_ = 0;
  const char* damage_ = nullptr;
  const char* fault_ = nullptr;
  Value unused_;
  Arena* arena_ = nullptr;
  Arena scratch_;
  std::deque<NestedBuilder> builders_;  // One for each depth.
};

}  // namespace penstock::avro
