#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/time.h"
#include "samples/samples.h"

// What the kinds of sample are built from.
namespace penstock::samples {

// SplitMix64. The standard distributions differ between libraries, so they are not used.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }
  // Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(__uint128_t{bits()} * static_cast<uint64_t>(high - low + 1) >> 64);
  }
  // The same, with low numbers far more common.
  int64_t skewed(int64_t low, int64_t high) { return between(low, between(low, high)); }
  bool chance(double share) { return static_cast<double>(bits() >> 11) < share * 0x1p53; }

  const auto& pick(const auto& choices) { return choices[static_cast<size_t>(between(0, std::ssize(choices) - 1))]; }
  const auto& pick_skewed(const auto& choices) {
    return choices[static_cast<size_t>(skewed(0, std::ssize(choices) - 1))];
  }

 private:
  uint64_t state_;
};

// The last `count` digits of `value`.
struct Digits {
  int64_t value;
  int count;
};
// `value` with a point before its last `places` digits.
struct Decimal {
  int64_t value;
  int places;
};
struct IsoTime {
  Time time;
};

// Writes the parts of a row, left to right, where there is known to be room.
class Line {
 public:
  static constexpr size_t max_size = 1024;

  explicit Line(char* start) : end_(start) {}
  char* end() const { return end_; }

  [[gnu::always_inline]] Line& operator<<(std::string_view text) {
    std::memcpy(end_, text.data(), text.size());
    return advance(end_ + text.size());
  }
  Line& operator<<(char c) {
    *end_ = c;
    return advance(end_ + 1);
  }
  Line& operator<<(int64_t number) { return advance(std::to_chars(end_, end_ + 20, number).ptr); }
  Line& operator<<(IsoTime time) { return advance(format_time(time.time, end_)); }
  Line& operator<<(Digits digits) {
    auto rest = static_cast<uint64_t>(digits.value);
    for (int i = digits.count - 1; i >= 0; --i, rest /= 10) end_[i] = static_cast<char>('0' + rest % 10);
    return advance(end_ + digits.count);
  }
  Line& operator<<(Decimal number) {
    int64_t unit = 1;
    for (int i = 0; i < number.places; ++i) unit *= 10;
    if (number.value < 0) *this << '-';
    const int64_t size = number.value < 0 ? -number.value : number.value;
    return *this << size / unit << '.' << Digits{size, number.places};
  }

 private:
  Line& advance(char* end) {
    end_ = end;
    return *this;
  }

  char* end_;
};

class Generator {
 public:
  explicit Generator(const SampleOptions& options) : options_(options), random_(Random(options.seed).bits()) {}
  virtual ~Generator() = default;
  // With its line end; empty for JSON.
  virtual std::string_view header() const { return ""; }
  // Writes the row numbered `index`, without its line end. Rows are asked for in order, from 0.
  void write_row(int64_t index, Line& line) {
    if (options_.rate > 0) {
      due_ = options_.start + static_cast<Duration>(static_cast<double>(index) * one_second / options_.rate);
    }
    write(index, line);
  }
  // With a rate: when the last row happens.
  Time due() const { return due_; }

 protected:
  virtual void write(int64_t index, Line& line) = 0;
  // When the row's event happened, if one comes every `gap` and each may be up to `jitter` later. A rate
  // takes the place of both.
  Time event_time(int64_t index, Duration gap, Duration jitter) {
    if (options_.rate > 0) return due_;
    return options_.start + index * gap + random_.between(0, jitter / one_millisecond) * one_millisecond;
  }

  SampleOptions options_;
  Random random_;
  Time due_ = 0;
};

std::unique_ptr<Generator> make_calls(const SampleOptions& options);
std::unique_ptr<Generator> make_tolls(const SampleOptions& options);
std::unique_ptr<Generator> make_syslog(const SampleOptions& options);
std::unique_ptr<Generator> make_taxi(const SampleOptions& options);
std::unique_ptr<Generator> make_products(const SampleOptions& options);

}  // namespace penstock::samples
