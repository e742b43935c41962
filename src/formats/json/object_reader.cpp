#include "formats/json/object_reader.h"

#include <utility>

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
  opening_.next = opening_.next_before = uncached_.next = uncached_.next_before = &unmatched_;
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

[[gnu::noinline]] ObjectReader::Lead* ObjectReader::find_lead(Lead& previous, const char* at, const char* end,
                                                              DecodeTarget* target) {
  if (previous.next_before->matches(at, end)) {
    std::swap(previous.next, previous.next_before);
    return previous.next;
  }
  const bool first = &previous == &opening_;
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
  if (lead != &uncached_) previous.next_before = std::exchange(previous.next, lead);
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
    lead.next = lead.next_before = &unmatched_;
    lead_bytes_ += sizeof(Lead) + text.size();
    leads_by_text_[lead.text] = &lead;
  }
  return &lead;
}

}  // namespace penstock
