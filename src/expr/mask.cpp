#include "expr/mask.h"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "data/convert.h"
#include "data/nested.h"
#include "expr/characters.h"
#include "expr/define.h"
#include "expr/regex.h"
#include "expr/unlisted.h"

namespace penstock {
namespace {

using Method = MaskRule::Method;
using Path = std::span<const std::string>;

// Applies a rule to single values.
class Masker {
 public:
  Masker(MaskRule rule, const Limits& limits) : rule_(std::move(rule)) {
    if (rule_.method == Method::regex) {
      if (rule_.pattern.empty()) throw Error::authoring("The mask's regular expression is empty");
      regex_.emplace(rule_.pattern, Regex::Options{.whole = true}, limits);
      for (const uint64_t group : rule_.show_groups) check_group(group);
    } else if (rule_.method == Method::custom && rule_.pattern.empty()) {
      throw Error::authoring("The custom mask is empty", {}, "Write # for each character to show, as in ###-xx-xxxx.");
    } else if (rule_.method == Method::hash) {
      if (rule_.key.empty()) {
        throw Error::authoring("The mask's key is empty", {}, "Give a long random key through a sensitive parameter.");
      }
      crypto_auth_hmacsha256_init(&keyed_, reinterpret_cast<const uint8_t*>(rule_.key.data()), rule_.key.size());
    }
  }

  Value operator()(Value value, Arena& arena) {
    if (value.is_null() || value.is_error()) return value;
    if (rule_.method == Method::fixed_length) return Value::text(arena.copy("xxxxxxxxxx"));
    if (rule_.method == Method::variable_length || value.is_nested()) return mask_whole(value, arena);
    const std::string_view text = (value.is_textual() ? value : to_text(value, arena)).bytes();
    if (rule_.method == Method::regex) return show_groups(text, arena);
    return rule_.method == Method::custom ? overlay(text, arena) : hash(text, arena);
  }

 private:
  void check_group(uint64_t group) const {
    if (group >= 1 && group <= regex_->group_count()) return;
    throw Error::authoring(fmt::format("There is no group {} to show: the regular expression has {}", group,
                                       format_count(regex_->group_count(), "group")),
                           {}, "Groups are the parts in parentheses, counted from 1.");
  }

  Value show_groups(std::string_view text, Arena& arena) {
    char* out = arena.allocate(text.size());
    std::memset(out, 'x', text.size());
    if (regex_->match(text).is_true()) {
      for (const uint64_t number : rule_.show_groups) {
        if (const auto shown = regex_->group(number)) std::ranges::copy(*shown, out + (shown->data() - text.data()));
      }
    }
    if (is_ascii(text)) return Value::text({out, text.size()});
    // A hidden character keeps the `x` of its first byte alone.
    char* end = out;
    for (size_t i = 0; i < text.size(); ++i) {
      if (out[i] != 'x' || !is_continuation_byte(text[i])) *end++ = out[i];
    }
    return Value::text({out, end});
  }

  Value overlay(std::string_view text, Arena& arena) const {
    std::string_view mask = rule_.pattern;
    char* out = arena.allocate(4 * std::min(mask.size(), text.size()));
    char* end = out;
    while (!mask.empty() && !text.empty()) {
      const std::string_view original = take_character(text);
      const std::string_view cover = take_character(mask);
      end = std::ranges::copy(cover == "#" ? original : cover, end).out;
    }
    return Value::text({out, end});
  }

  Value hash(std::string_view text, Arena& arena) const {
    crypto_auth_hmacsha256_state state = keyed_;
    std::array<uint8_t, crypto_auth_hmacsha256_BYTES> digest{};
    crypto_auth_hmacsha256_update(&state, reinterpret_cast<const uint8_t*>(text.data()), text.size());
    crypto_auth_hmacsha256_final(&state, digest.data());
    const size_t size = 2 * digest.size();
    return Value::text({sodium_bin2hex(arena.allocate(size + 1), size + 1, digest.data(), digest.size()), size});
  }

  MaskRule rule_;
  std::optional<Regex> regex_;
  crypto_auth_hmacsha256_state keyed_{};
};

class MaskKernel final : public Kernel {
 public:
  MaskKernel(const MaskRule& rule, std::vector<std::string> path, const Limits& limits)
      : masker_(rule, limits), path_(std::move(path)) {}

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    const Column values = arguments[0];
    if (path_.empty()) {
      for (const Row row : rows) out[row] = masker_(values[row], arena);
    } else {
      for (const Row row : rows) out[row] = mask_inside(values[row], path_, 0, arena);
    }
  }

 private:
  Value mask_inside(Value value, Path path, size_t depth, Arena& arena) {
    if (!value.is_nested()) return value;
    if (depth == builders_.size()) builders_.emplace_back();
    NestedBuilder& copy = builders_[depth];
    if (value.type() == Type::array) {
      for (const Value element : elements_of(value)) copy.add(mask_inside(element, path, depth + 1, arena));
      return copy.finish_array(arena);
    }
    bool repeated = false;
    for (const auto& [name, field] : fields_of(value)) {
      if (!same_name(name, path.front())) {
        copy.add(name, field);
      } else if (path.size() > 1) {
        copy.add(name, mask_inside(field, path.subspan(1), depth + 1, arena));
      } else {
        copy.add(name, std::exchange(repeated, true) ? mask_whole(field, arena) : masker_(field, arena));
      }
    }
    return copy.finish_record(arena);
  }

  Masker masker_;
  std::vector<std::string> path_;
  std::deque<NestedBuilder> builders_;  // One for each level.
};

bool lies_at(Value value, Path path) {
  if (path.empty()) return true;
  if (value.type() == Type::array) {
    for (const Value element : elements_of(value)) {
      if (lies_at(element, path)) return true;
    }
  } else if (value.type() == Type::record) {
    for (const auto& [name, field] : fields_of(value)) {
      if (same_name(name, path.front()) && lies_at(field, path.subspan(1))) return true;
    }
  }
  return false;
}

}  // namespace

FunctionPtr make_mask_function(const MaskRule& rule, std::vector<std::string> path) {
  Function function{.name = "$mask",
                    .min_arguments = 1,
                    .max_arguments = 1,
                    .make_kernel = [rule, path = std::move(path)](const CallSite& site) -> std::unique_ptr<Kernel> {
                      return std::make_unique<MaskKernel>(rule, path, site.limits);
                    }};
  function.make_kernel({});  // Checks the rule.
  return std::make_shared<const Function>(std::move(function));
}

FunctionPtr make_path_probe(std::vector<std::string> path) {
  return unlisted("$has_path", define({}, [path = std::move(path)](Fallible value) {
                    return !value.is_absent() && lies_at(value, path) ? Value::boolean(true) : Value::absent();
                  }));
}

}  // namespace penstock
