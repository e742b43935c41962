#include "formats/json/object_reader.h"

#include <algorithm>
#include <bit>

namespace penstock {
namespace {

// Keys that never repeat must not fill memory.
constexpr size_t max_lead_bytes = size_t{1} << 20;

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

ObjectReader::ObjectReader(const DecodeRequest& request) : request_(request), scanner_(request.limits.max_depth) {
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

const char* ObjectReader::read(const char* at, const char* end, DecodeTarget* target) {
  if (lead_bytes_ > max_lead_bytes) [[unlikely]]
    forget();
  repeated_ = nullptr;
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
    at += lead->size;
    if (lead->field == Lead::closes) return at;
    const char* start = at = skip_json_space(at);
    if (lead->field == Lead::unwanted) {
      at = scanner_.skip_value(at, 1);
    } else if (Value& value = target->field(static_cast<size_t>(lead->field)); value.is_absent()) [[likely]] {
      at = scanner_.read_value(at, value, target->arena(), 1);
    } else {
      at = read_repeat(at, lead->field);
    }
    if (at == nullptr) return nullptr;
    at = lead->past_value(start, at);
  }
}

[[gnu::noinline]] const char* ObjectReader::read_repeat(const char* at, int32_t field) {
  const FieldRequest& request = request_.fields[static_cast<size_t>(field)].request;
  if (!request.may_repeat) repeated_ = &request;
  return scanner_.skip_value(at, 1);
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
