#include "formats/parquet/column_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "base/error.h"
#include "formats/parquet/thrift.h"

namespace penstock::parquet {
namespace {

constexpr size_t group_size = 8;
constexpr size_t shortest_run = 17;
constexpr size_t distinct_run = 4096;
constexpr size_t max_slots = size_t{64} << 10;
constexpr size_t max_statistic_size = 256;

// Lowest bit first, and filled up to whole groups.
template <class Number>
void put_bits(std::span<const Number> numbers, int width, Buffer& out) {
  const size_t size = (numbers.size() + group_size - 1) / group_size * static_cast<size_t>(width);
  char* const start = out.room(size);
  // A whole group takes `width` bytes, and each half of it at most 64 bits.
  const auto put_group = [width](char* at, const Number* group) {
    const auto half = [width](const Number* four) {
      return four[0] | uint64_t{four[1]} << width | uint64_t{four[2]} << 2 * width | uint64_t{four[3]} << 3 * width;
    };
    store(at, half(group) | __uint128_t{half(group + 4)} << 4 * width);
  };
  char* at = start;
  for (; numbers.size() >= group_size; numbers = numbers.subspan(group_size), at += width)
    put_group(at, numbers.data());
  std::array<Number, group_size> last{};
  std::ranges::copy(numbers, last.begin());
  put_group(at, last.data());
  out.commit(start + size);
}

void put_run(uint32_t number, size_t count, int width, Buffer& out) {
  put_varint(out, count << 1);
  char* at = out.room(sizeof number);
  store(at, number);
  out.commit(at + (width + 7) / 8);
}

// The format's mixture of runs and packed groups.
void put_runs_and_groups(std::span<const uint16_t> numbers, int width, Buffer& out) {
  const auto run_at = [&](size_t start) {
    const auto rest = numbers.subspan(start);
    return static_cast<size_t>(std::ranges::find_if(rest, [&](uint16_t n) { return n != rest[0]; }) - rest.begin());
  };
  while (!numbers.empty()) {
    size_t packed = 0;
    for (; packed < numbers.size(); packed += group_size) {
      const auto rest = numbers.subspan(packed);
      const bool long_run =
          rest.size() >= shortest_run && std::memcmp(rest.data(), &rest[1], (shortest_run - 1) * sizeof rest[0]) == 0;
      if (long_run) break;
    }
    if (packed > 0) put_varint(out, packed / group_size << 1 | 1);
    put_bits(numbers.first(std::min(packed, numbers.size())), width, out);
    if (packed >= numbers.size()) return;
    const size_t run = run_at(packed);
    put_run(numbers[packed], run, width, out);
    numbers = numbers.subspan(packed + run);
  }
}

// No levels stand for `count` of the deepest.
void put_levels(std::span<const uint16_t> levels, uint16_t deepest, size_t count, Buffer& out) {
  if (deepest == 0) return;
  out.put(uint32_t{0});
  const size_t start = out.size();
  const int width = std::bit_width(deepest);
  levels.empty() ? put_run(deepest, count, width, out) : put_runs_and_groups(levels, width, out);
  store(out.data() + start - sizeof(uint32_t), static_cast<uint32_t>(out.size() - start));
}

size_t size_of(Physical number) {
  if (number == Physical::boolean) return 1;
  return number == Physical::int32 || number == Physical::float_ ? 4 : 8;
}

// An integer that sorts as the number does. It is its own inverse.
int64_t ordered(uint64_t bits, Physical physical) {
  const int64_t value = size_of(physical) == 4 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  if (value >= 0 || (physical != Physical::float_ && physical != Physical::double_)) return value;
  return value ^ (physical == Physical::float_ ? INT32_MAX : INT64_MAX);
}

}  // namespace

ColumnWriter::ColumnWriter(Physical physical, Levels deepest, Compression compression)
    : physical_(physical),
      deepest_(deepest),
      compression_(compression),
      keeps_levels_(deepest.repetition > 0),
      uses_dictionary_(physical != Physical::boolean),
      slots_(slot_mask_ + 1, vacant) {}

void ColumnWriter::recycle(ColumnWriter& finished) {
  const auto take = [&](auto member) {
    auto& theirs = finished.*member;
    theirs.clear();
    theirs.swap(this->*member);
  };
  take(&ColumnWriter::pages_);
  take(&ColumnWriter::plain_);
  take(&ColumnWriter::dictionary_);
  take(&ColumnWriter::indices_);
  take(&ColumnWriter::keys_);
  take(&ColumnWriter::slots_);
  slots_.assign(slot_mask_ + 1, vacant);
}

void ColumnWriter::keep_levels(Levels levels) {
  if (!std::exchange(keeps_levels_, true)) definitions_.assign(page_count_, deepest_.definition);
  definitions_.push_back(levels.definition);
  if (deepest_.repetition > 0) repetitions_.push_back(levels.repetition);
}

void ColumnWriter::add_plain_bytes(std::string_view bytes) {
  put_bytes(bytes, plain_);
  if (plain_.size() >= page_bytes) page_limit_ = 0;
}

void ColumnWriter::put_number(uint64_t bits, Buffer& out) {
  least_ = std::min(least_, ordered(bits, physical_));
  greatest_ = std::max(greatest_, ordered(bits, physical_));
  out.commit(store(out.room(sizeof bits), bits) - sizeof bits + size_of(physical_));
}

void ColumnWriter::put_bytes(std::string_view bytes, Buffer& out) {
  char* at = out.room(sizeof(uint32_t) + bytes.size());
  if (physical_ == Physical::bytes) at = store(at, static_cast<uint32_t>(bytes.size()));
  out.commit(copy_padded(at, bytes));

  // A fixed holds a decimal, whose first byte has a sign.
  uint64_t first = std::byteswap(load<uint64_t>(bytes.data()));
  if (bytes.size() < sizeof first) first &= ~(UINT64_MAX >> 8 * bytes.size());
  const auto key = static_cast<int64_t>(physical_ == Physical::fixed ? first : first ^ uint64_t{1} << 63);
  if (key > least_ && key < greatest_) return;
  if (!least_bytes_ || key < least_ || (key == least_ && bytes < *least_bytes_)) {
    least_ = key;
    least_bytes_ = bytes.substr(0, max_statistic_size + 1);
  }
  if (key > greatest_ || (key == greatest_ && bytes > greatest_bytes_)) {
    greatest_ = key;
    greatest_bytes_ = bytes.substr(0, max_statistic_size + 1);
  }
}

void ColumnWriter::note_entry(size_t slot, uint64_t key) {
  indices_.push_back(slots_[slot] = static_cast<uint16_t>(keys_.size()));
  keys_.push_back(key);
  entry_starts_.push_back(static_cast<uint32_t>(dictionary_.size()));
  // When thousands of values have all been different, those to come will hardly repeat them.
  const bool all_distinct = keys_.size() >= distinct_run && keys_.size() == indices_.size() && !any_dictionary_page_;
  if (all_distinct || keys_.size() >= max_entries || dictionary_.size() >= max_dictionary_bytes) {
    for (const uint16_t index : indices_) plain_.append(plain_entry(index));
    indices_.clear();
    uses_dictionary_ = false;
  } else if (keys_.size() * 16 > slots_.size() && slots_.size() < max_slots) {
    // A sparse table seldom needs a second probe, which the processor would not foresee.
    slots_.assign(std::min(slots_.size() * 4, max_slots), vacant);
    slot_mask_ = slots_.size() - 1;
    for (size_t index = 0; index < keys_.size(); ++index) {
      size_t at = home_of(keys_[index]);
      while (slots_[at] != vacant) at = (at + 1) & slot_mask_;
      slots_[at] = static_cast<uint16_t>(index);
    }
  }
}

void ColumnWriter::end_page() {
  thread_local Buffer body;
  body.clear();
  put_levels(repetitions_, deepest_.repetition, page_count_, body);
  put_levels(definitions_, deepest_.definition, page_count_, body);
  put_values(body);
  any_dictionary_page_ |= !indices_.empty();
  put_page(body.view(), indices_.empty() ? Encoding::plain : Encoding::dictionary, page_count_, pages_);
  summary_.values += std::exchange(page_count_, 0);
  page_limit_ = page_values;
  keeps_levels_ = deepest_.repetition > 0;
  definitions_.clear();
  repetitions_.clear();
  indices_.clear();
  plain_.clear();
}

void ColumnWriter::put_values(Buffer& body) {
  if (physical_ == Physical::boolean) {
    put_bits(std::span(reinterpret_cast<const uint8_t*>(plain_.data()), plain_.size()), 1, body);
  } else if (indices_.empty()) {
    body.append(plain_.view());
  } else {
    const int width = std::max(1, std::bit_width(keys_.size() - 1));
    body.put(static_cast<uint8_t>(width));
    put_runs_and_groups(indices_, width, body);
  }
}

void ColumnWriter::put_page(std::string_view body, std::optional<Encoding> data_encoding, size_t count, Buffer& out) {
  if (body.size() > size_t{1} << 30) throw Error::failure("A row is too large for a Parquet page");
  thread_local Buffer compressed;
  compressed.clear();
  compress(compression_, body, compressed);
  const size_t start = out.size();
  Thrift::write(out, [&](Thrift& header) {
    constexpr int data_page = 0;
    constexpr int dictionary_page = 2;
    header.i32(1, data_encoding ? data_page : dictionary_page);
    header.i32(2, body.size());
    header.i32(3, compressed.size());
    header.structure(data_encoding ? 5 : 7, [&](Thrift& page) {
      page.i32(1, count);
      page.i32(2, data_encoding.value_or(Encoding::plain));
      if (!data_encoding) return;
      page.i32(3, Encoding::run_length);  // Of the definition levels,
      page.i32(4, Encoding::run_length);  // and of the repetition levels.
    });
  });
  summary_.plain_size += out.size() - start + body.size();
  out.append(compressed.view());
}

void ColumnWriter::summarise_range() {
  if (least_bytes_) {
    if (std::max(least_bytes_->size(), greatest_bytes_.size()) > max_statistic_size) return;
    summary_.least = least_bytes_;
    summary_.greatest = greatest_bytes_;
  } else if (least_ <= greatest_) {
    // A range that ends in a float's zero must take in both of them.
    const bool is_float = physical_ == Physical::float_ || physical_ == Physical::double_;
    const auto bytes_of = [&](int64_t key) {
      const int64_t bits = ordered(static_cast<uint64_t>(key), physical_);
      return std::string(reinterpret_cast<const char*>(&bits), size_of(physical_));
    };
    summary_.least = bytes_of(is_float && least_ == 0 ? -1 : least_);
    summary_.greatest = bytes_of(is_float && greatest_ == -1 ? 0 : greatest_);
  }
}

ChunkSummary ColumnWriter::finish(Buffer& out) {
  end_page();
  const size_t start = out.size();
  if (any_dictionary_page_) put_page(dictionary_.view(), std::nullopt, keys_.size(), out);
  summary_.dictionary_size = out.size() - start;
  out.append(pages_.view());
  summary_.size = out.size() - start;
  summarise_range();
  return std::move(summary_);
}

}  // namespace penstock::parquet
