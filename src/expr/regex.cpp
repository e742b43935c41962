#include "expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/error.h"
#include "base/text.h"

namespace penstock {
namespace {

constexpr size_t max_backtracking_bytes = size_t{64} << 20;

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};
template <class T, auto Free>
using Owned = std::unique_ptr<T, Freer<Free>>;

// PCRE2 refuses a null pointer even for no bytes.
PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

Error bad_pattern(int code, size_t position) {
  std::array<PCRE2_UCHAR, 256> problem{};
  pcre2_get_error_message(code, problem.data(), problem.size());
  return Error::authoring(fmt::format("The regular expression is wrong at character {}: {}",
                                      std::max<size_t>(position, 1), reinterpret_cast<const char*>(problem.data())));
}

}  // namespace

struct Regex::Compiled {
  Owned<pcre2_code, pcre2_code_free> code;
  Owned<pcre2_match_data, pcre2_match_data_free> match;
  Owned<pcre2_match_context, pcre2_match_context_free> context;
  Owned<pcre2_jit_stack, pcre2_jit_stack_free> large_stack;  // Made when a match first outgrows the default.
  // The direct entry to machine code, unless the pattern or the system forbids that.
  decltype(&pcre2_match) entry = pcre2_match;

  int run(std::string_view text, size_t from) const {
    return entry(code.get(), units(text), text.size(), from, PCRE2_NO_UTF_CHECK, match.get(), context.get());
  }
};

Regex::Regex(std::string_view pattern, Options options, const Limits& limits)
    : compiled_(std::make_unique<Compiled>()) {
  // ALT_BSUX reads \uXXXX as Java and .NET do. \C could split a character.
  const uint32_t flags = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (pattern.contains("\\u") ? PCRE2_ALT_BSUX : 0) |
                         (options.whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0) |
                         (options.ignore_case ? PCRE2_CASELESS : 0) | (options.dot_matches_newline ? PCRE2_DOTALL : 0);
  int problem = 0;
  size_t offset = 0;
  Compiled& made = *compiled_;
  made.code.reset(pcre2_compile(units(pattern), pattern.size(), flags, &problem, &offset, nullptr));
  if (!made.code) throw bad_pattern(problem, count_characters(pattern.substr(0, offset)));

  size_t machine_code_size = 0;
  pcre2_jit_compile(made.code.get(), PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(made.code.get(), PCRE2_INFO_JITSIZE, &machine_code_size);
  if (machine_code_size > 0) made.entry = pcre2_jit_match;

  made.match.reset(pcre2_match_data_create_from_pattern(made.code.get(), nullptr));
  made.context.reset(pcre2_match_context_create(nullptr));
  if (!made.match || !made.context) throw std::bad_alloc();
  pcre2_set_match_limit(made.context.get(),
                        static_cast<uint32_t>(std::min<size_t>(limits.max_regex_steps, UINT32_MAX)));
  pcre2_set_heap_limit(made.context.get(), max_backtracking_bytes >> 10);
  group_count_ = pcre2_get_ovector_count(made.match.get()) - 1;
  offsets_ = pcre2_get_ovector_pointer(made.match.get());
}

Regex::Regex(Regex&& other) noexcept = default;
Regex& Regex::operator=(Regex&& other) noexcept = default;
Regex::~Regex() = default;

std::vector<std::string> Regex::group_names() const {
  uint32_t count = 0;
  uint32_t entry_size = 0;
  PCRE2_SPTR entry = nullptr;
  pcre2_pattern_info(compiled_->code.get(), PCRE2_INFO_NAMECOUNT, &count);
  pcre2_pattern_info(compiled_->code.get(), PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
  pcre2_pattern_info(compiled_->code.get(), PCRE2_INFO_NAMETABLE, static_cast<void*>(&entry));
  std::vector<std::string> names(group_count_ + 1);
  for (; count > 0; --count, entry += entry_size) {
    names[size_t{entry[0]} << 8 | entry[1]] = reinterpret_cast<const char*>(entry + 2);
  }
  return names;
}

Value Regex::match(std::string_view text, size_t from) {
  Compiled& compiled = *compiled_;
  int outcome = compiled.run(text, from);
  if (outcome == PCRE2_ERROR_JIT_STACKLIMIT && !compiled.large_stack) [[unlikely]] {
    compiled.large_stack.reset(pcre2_jit_stack_create(size_t{1} << 20, max_backtracking_bytes, nullptr));
    pcre2_jit_stack_assign(compiled.context.get(), nullptr, compiled.large_stack.get());
    outcome = compiled.run(text, from);
  }
  text_ = text.data();
  groups_set_ = static_cast<size_t>(std::max(outcome, 0));
  if (outcome >= PCRE2_ERROR_NOMATCH) return Value::boolean(outcome > 0);
  return Value::error(outcome == PCRE2_ERROR_MATCHLIMIT
                          ? "the regular expression needs more steps than max_regex_steps allows"
                          : "the regular expression needs over 64 MiB to match");
}

}  // namespace penstock
