#include "formats/json/object_reader.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace penstock {
namespace {

// Keys that never repeat must not fill memory.
constexpr size_t max_lead_bytes = size_t{1} << 20;

// The first of a range that no other reader has.
uint64_t unused_versions() {
  static std::atomic<uint64_t> readers = 0;
  return (++readers << 40) + 1;
}

}  // namespace

[[gnu::always_inline]] inline bool ObjectReader::Lead::matches(const char* at, const char* end) const {
  const uint32_t same = ByteBlock(at).same_as(ByteBlock(start.data())) |
                        ByteBlock(at + ByteBlock::size).same_as(ByteBlock(start.data() + ByteBlock::size)) << 16;
  if ((same | beyond) != UINT32_MAX) return false;
  return size <= start.size() || std::string_view(at, end).starts_with(text);
}

// Returns `end`. Finding that takes the processor a while, during which it cannot start on the next field; but many
// fields have one length, and then it can run ahead on that guess, which it checks later like any branch.
[[gnu::always_inline]] inline const char* ObjectReader::Lead::past_value(const char* start_of_value, const char* end) {
  constexpr uint32_t trusted_after = 32;
  const char* guess = start_of_value + value_size;
  if (steady >= trusted_after) {
    const char* opaque = guess;
    asm("" : "+r"(opaque));  // Or the compiler, knowing the two equal, would use `end`.
    if (guess == end) [[likely]]
      return opaque;
  }
  steady = (steady + 1) * uint32_t{guess == end};
  value_size = static_cast<uint32_t>(end - start_of_value);
  return end;
}

ObjectReader::ObjectReader(const DecodeRequest& request)
    : request_(request), scanner_(request.limits.max_depth), first_version_(unused_versions()) {
  for (size_t i = 0; i < request.fields.size(); ++i) {
    fields_by_name_[fold_name(request.fields[i].request.name)] = static_cast<int32_t>(i);
  }
  unmatched_.size = UINT32_MAX;
  unmatched_.text = "\xFF";
  forget();
}

void ObjectReader::forget() {
  leads_by_text_.clear();
  leads_.clear();
  lead_bytes_ = 0;
  opening_.next = uncached_.next = &unmatched_;
  recent_.fill(&unmatched_);
}

template <bool keeps>
const char* ObjectReader::walk(const char* at, const char* end, DecodeTarget* target, const FieldLists* kept) {
  if (lead_bytes_ > max_lead_bytes) [[unlikely]]
    forget();
  repeated_ = nullptr;
  surprises_before_ = surprises_;
  if (target != nullptr) {
    for (size_t i = 0, count = request_.fields.size(); i < count; ++i) target->field(i) = Value::absent();
  }
  for (Lead* previous = &opening_;;) {
    Lead* lead = previous->next;
    if (!lead->matches(at, end)) [[unlikely]] {
      lead = find_lead(*previous, at, end, target);
      if (lead == nullptr) return nullptr;
    }
    previous = lead;
    if (lead->field == Lead::closes) return at + lead->size;
    if constexpr (keeps) {
      kept->names.emplace_back(at + lead->name_start, lead->name_size);
      if (lead->name_start == 0) [[unlikely]]
        scanner_.read_key(std::find(at, end, '"'), kept->names.back(), &kept->arena);
    }
    const char* start = skip_json_space(at + lead->size);
    Value* wanted = lead->field == Lead::unwanted ? nullptr : &target->field(static_cast<size_t>(lead->field));
    if (wanted != nullptr && !wanted->is_absent()) [[unlikely]] {
      note_repeat(lead->field);
      wanted = nullptr;
    }
    if constexpr (keeps) {
      Value& value = kept->values.emplace_back();
      at = scanner_.read_value(start, value, kept->arena, 1);
      if (wanted != nullptr) *wanted = value;
    } else {
      at = wanted == nullptr ? scanner_.skip_value(start, 1) : scanner_.read_value(start, *wanted, target->arena(), 1);
    }
    if (at == nullptr) return nullptr;
    at = lead->past_value(start, at);
  }
}

template const char* ObjectReader::walk<false>(const char*, const char*, DecodeTarget*, const FieldLists*);
template const char* ObjectReader::walk<true>(const char*, const char*, DecodeTarget*, const FieldLists*);

[[gnu::noinline]] void ObjectReader::note_repeat(int32_t field) {
  const FieldRequest& request = request_.fields[static_cast<size_t>(field)].request;
  if (!request.may_repeat) repeated_ = &request;
}

[[gnu::always_inline]] inline ObjectReader::Lead*& ObjectReader::recent_lead(const char* at) {
  const uint32_t ends = ByteBlock(at).any_of(':', '}') | ByteBlock(at + ByteBlock::size).any_of(':', '}') << 16;
  const auto size = static_cast<size_t>(std::countr_zero(ends | 1U << 31)) + 1;
  // The first and last eight bytes, which are the same ones in a short lead.
  const size_t unused_bits = size < 8 ? 64 - 8 * size : 0;
  const uint64_t head = load<uint64_t>(at) << unused_bits;
  const uint64_t tail = load<uint64_t>(at + std::max<size_t>(size, 8) - 8) << unused_bits;
  return recent_[((head + size) * 0x9E3779B97F4A7C15 + tail) * 0xD6E8FEB86659FD93 >> 54];
}

[[gnu::noinline]] ObjectReader::Lead* ObjectReader::find_lead(Lead& previous, const char* at, const char* end,
                                                              DecodeTarget* target) {
  ++surprises_;
  const bool first = &previous == &opening_;
  Lead*& recent = recent_lead(at);
  if (recent->matches(at, end) && first == (*at == '{')) return previous.next = recent;
  const char* stop = skip_json_space(first ? at + 1 : at);
  std::optional<std::string_view> name;
  if (*stop == '}') {
    ++stop;
  } else {
    if (!first && *stop != ',') {
      scanner_.fail(stop, "a comma or '}' is missing");
      return nullptr;
    }
    names_.reset();
    stop = scanner_.read_key(first ? stop : skip_json_space(stop + 1), name.emplace(), &names_);
    if (stop == nullptr) return nullptr;
  }
  const auto known = leads_by_text_.find(std::string_view(at, stop));
  Lead* lead = known != leads_by_text_.end() ? known->second : learn({at, stop}, name, target);
  if (lead != &uncached_) previous.next = recent = lead;
  return lead;
}

ObjectReader::Lead* ObjectReader::learn(std::string_view text, std::optional<std::string_view> name,
                                        DecodeTarget* target) {
  Lead& lead = lead_bytes_ > max_lead_bytes ? uncached_ : leads_.emplace_back();
  lead.size = static_cast<uint32_t>(text.size());
  lead.field = name ? Lead::unwanted : Lead::closes;
  lead.name_start = name && !text.contains('\\') ? static_cast<uint32_t>(name->data() - text.data()) : 0;
  lead.name_size = name ? static_cast<uint32_t>(name->size()) : 0;
  if (name && target != nullptr) {
    target->note_name(*name);
    if (const auto wanted = fields_by_name_.find(fold_name(*name)); wanted != fields_by_name_.end()) {
      lead.field = wanted->second;
    }
  }
  if (&lead != &uncached_) {
    lead.text = text;
    text.copy(lead.start.data(), lead.start.size());
    lead.beyond = text.size() < lead.start.size() ? UINT32_MAX << text.size() : 0;
    lead.next = &unmatched_;
    lead_bytes_ += sizeof(Lead) + text.size();
    leads_by_text_[lead.text] = &lead;
  }
  return &lead;
}

}  // namespace penstock
