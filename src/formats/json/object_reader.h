#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <string>

#include "data/json_scanner.h"
#include "formats/decoding.h"
#include "formats/json/kept_fields.h"

namespace penstock {

// Checks JSON objects, and takes the requested fields out of them. For one thread.
//
// Records of a file mostly spell the same keys in the same order. So the bytes that lead from one value to the next,
// `,"name":` and any spaces, are remembered with those that came after them last time. When the guess holds, one vector
// comparison checks the syntax and identifies the field; when it does not, the bytes are parsed and learned.
class ObjectReader {
 public:
  explicit ObjectReader(const DecodeRequest& request);

  // Reads the object at `at`, and returns its end; null if it is bad JSON. With no target it only checks.
  // With `kept`, it adds all the fields to that.
  const char* read(const char* at, const char* end, DecodeTarget* target, const FieldLists* kept = nullptr) {
    return kept == nullptr ? walk<false>(at, end, target, kept) : walk<true>(at, end, target, kept);
  }
  // Of the object read last. Those of one version have the same names, whichever reader they came from. Never 0.
  uint64_t names_version() const { return first_version_ + 2 * surprises_ + (surprises_ == surprises_before_ ? 1 : 0); }

  JsonScanner& scanner() { return scanner_; }
  // The requested field that the last object had twice, in any case; null if none.
  const FieldRequest* repeated() const { return repeated_; }

 private:
  struct Lead {
    static constexpr int32_t unwanted = -1;
    static constexpr int32_t closes = -2;

    std::array<char, 2 * ByteBlock::size> start{};
    uint32_t beyond = 0;  // A bit for each byte of `start` past the lead's end.
    uint32_t size = 0;
    int32_t field = unwanted;
    uint32_t value_size = 0;  // Of the value that followed last time,
    uint32_t steady = 0;      // and for how many records it has been that.
    uint32_t name_start = 0;  // 0 if the name has escapes.
    uint32_t name_size = 0;
    Lead* next = nullptr;
    std::string text;

    bool matches(const char* at, const char* end) const;
    const char* past_value(const char* start_of_value, const char* end);
  };

  template <bool keeps>
  const char* walk(const char* at, const char* end, DecodeTarget* target, const FieldLists* kept);
  Lead*& recent_lead(const char* at);
  Lead* find_lead(Lead& previous, const char* at, const char* end, DecodeTarget* target);
  Lead* learn(std::string_view text, std::optional<std::string_view> name, DecodeTarget* target);
  void note_repeat(int32_t field);
  void forget();

  const DecodeRequest& request_;
  JsonScanner scanner_;
  Lead opening_;                      // Stands before every object.
  Lead unmatched_;                    // The guess before there is one.
  Lead uncached_;                     // Serves for leads beyond those that are remembered.
  std::array<Lead*, 1024> recent_{};  // The second guess, by a hash of a lead's start.
  std::deque<Lead> leads_;
  size_t lead_bytes_ = 0;
  absl::flat_hash_map<std::string_view, Lead*> leads_by_text_;
  absl::flat_hash_map<std::string, int32_t> fields_by_name_;
  Arena names_;
  uint64_t first_version_;
  uint64_t surprises_ = 0;         // Guesses that failed,
  uint64_t surprises_before_ = 0;  // and those before the last object.
  const FieldRequest* repeated_ = nullptr;
};

}  // namespace penstock
