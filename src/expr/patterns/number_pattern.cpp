#include "expr/patterns/number_pattern.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "data/convert.h"
#include "expr/characters.h"
#include "expr/patterns/scan.h"

namespace penstock {
namespace {

// In an affix these bytes, which are never in UTF-8, stand for the locale's symbols.
constexpr char minus_mark = '\xFE';
constexpr char currency_mark = '\xFF';
constexpr int max_pattern_digits = 400;

std::string_view spelled(const char& byte, const Locale& locale) {
  if (byte == minus_mark) return locale.minus;
  return byte == currency_mark ? locale.currency : std::string_view(&byte, 1);
}

void write_affix(std::string_view affix, const Locale& locale, Workspace& out) {
  for (const char& byte : affix) out.append(spelled(byte, locale));
}

bool take_spelled(std::string_view& text, std::string_view affix, const Locale& locale) {
  return std::ranges::all_of(affix, [&](const char& byte) {
    return take_text(text, spelled(byte, locale)) || (byte == minus_mark && take_text(text, "-"));
  });
}

// Where a locale groups with a space, data has all kinds of them.
bool take_group_separator(std::string_view& text, const Locale& locale) {
  std::string_view rest = text;
  const std::string_view found = take_character(rest);
  const bool fits = found == locale.group_separator ||
                    (is_white_space(code_point_of(found)) && is_white_space(code_point_of(locale.group_separator)));
  if (!fits || rest.empty() || !is_digit(rest.front())) return false;
  text = rest;
  return true;
}

Error bad_pattern() {
  return Error::authoring("The number pattern is wrong", {}, "Write one such as #,##0.00, $0.## or 0.0E0.");
}

}  // namespace

NumberPattern::NumberPattern(std::string_view pattern) {
  positive_.prefix = take_affix(pattern);
  take_number(pattern);
  positive_.suffix = take_affix(pattern);
  negative_ = {minus_mark + positive_.prefix, positive_.suffix};
  if (take_text(pattern, ";") && !pattern.empty()) {
    negative_.prefix = take_affix(pattern);
    while (!pattern.empty() && (std::string_view("#0,.").contains(pattern.front()) || pattern.starts_with("E0"))) {
      pattern.remove_prefix(1);
    }
    negative_.suffix = take_affix(pattern);
  }
  if (!pattern.empty() || max_whole_ + max_places_ == 0) throw bad_pattern();
  if (max_whole_ + max_places_ + exponent_digits_ > max_pattern_digits) throw bad_pattern();
}

std::string NumberPattern::take_affix(std::string_view& pattern) {
  std::string affix;
  while (!pattern.empty() && !std::string_view("#0,.;").contains(pattern.front())) {
    if (pattern.front() == '\'') {
      affix += take_quoted(pattern);
      continue;
    }
    const std::string_view character = take_character(pattern);
    if (character == "%" || character == "‰") shift_ = character == "%" ? 2 : 3;
    if (character == "-" || character == "¤") {
      affix += character == "-" ? minus_mark : currency_mark;
    } else {
      affix += character;
    }
  }
  return affix;
}

void NumberPattern::take_number(std::string_view& pattern) {
  std::optional<int> last_comma;
  for (; !pattern.empty() && std::string_view("#0,").contains(pattern.front()); pattern.remove_prefix(1)) {
    if (pattern.front() == ',') last_comma = max_whole_;
    max_whole_ += int{pattern.front() != ','};
    min_whole_ += int{pattern.front() == '0'};
  }
  group_size_ = max_whole_ - last_comma.value_or(max_whole_);
  if (take_text(pattern, ".")) {
    while (take_text(pattern, "0")) max_places_ = ++min_places_;
    while (take_text(pattern, "#")) ++max_places_;
    always_has_point_ = max_places_ == 0;
    // As in Java, `#.##` writes the zero of 0.5, which `#.00` leaves out.
    if (min_whole_ == 0 && min_places_ == 0 && max_whole_ > 0) min_whole_ = 1;
  }
  if (pattern.starts_with("E0")) {
    pattern.remove_prefix(1);
    while (take_text(pattern, "0")) ++exponent_digits_;
  }
}

// Leaves the digits to write, and returns their exponent.
int NumberPattern::round(Digits& digits) const {
  digits.shift(shift_);
  if (exponent_digits_ == 0) {
    digits.round(max_places_, Rounding::half_even);
    return 0;
  }
  const bool in_steps = max_whole_ > 1 && max_whole_ > min_whole_;
  digits.round((in_steps ? max_whole_ : min_whole_) + max_places_ - digits.magnitude(), Rounding::half_even);
  if (digits.is_zero()) return 0;
  const int exponent = in_steps ? static_cast<int>(floor_div(digits.magnitude() - 1, max_whole_)) * max_whole_
                                : digits.magnitude() - min_whole_;
  digits.shift(-exponent);
  return exponent;
}

void NumberPattern::write_digits(const Digits& digits, const Locale& locale, Workspace& out) const {
  const int places = std::max(digits.places(), min_places_);
  const int whole = std::max({digits.magnitude(), min_whole_, places == 0 ? 1 : 0});
  for (int exponent = whole - 1; exponent >= -places; --exponent) {
    if (exponent == -1) out.append(locale.decimal_point);
    out.append_character(static_cast<char32_t>('0' + digits.at(exponent)));
    if (group_size_ > 0 && exponent > 0 && exponent % group_size_ == 0) out.append(locale.group_separator);
  }
  if (always_has_point_ && places == 0) out.append(locale.decimal_point);
}

Value NumberPattern::format(Value number, const Locale& locale, Workspace& out) const {
  std::optional<Digits> digits = Digits::of(number);
  if (!digits) return to_number(number);
  // A float that reads as a tie is seldom exactly one.
  if (number.type() == Type::real && shift_ == 0 && exponent_digits_ == 0 && digits->places() == max_places_ + 1 &&
      digits->at(-max_places_ - 1) == 5) {
    digits = Digits::exactly(number.as_real());
  }
  const Affixes& affixes = digits->is_negative() ? negative_ : positive_;
  const int exponent = round(*digits);
  write_affix(affixes.prefix, locale, out);
  write_digits(*digits, locale, out);
  if (exponent_digits_ > 0) {
    out.append(fmt::format("E{}{:0{}}", exponent < 0 ? locale.minus : "", std::abs(exponent), exponent_digits_));
  }
  write_affix(affixes.suffix, locale, out);
  return out.text();
}

// Copies the number at the start of `text` in the spelling of JSON, and says whether it had any digits.
bool NumberPattern::read_digits(std::string_view& text, const Locale& locale, Workspace& plain) const {
  const auto copy_digits = [&] {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789"));
    plain.append(run);
    text.remove_prefix(run.size());
    return !run.empty();
  };
  bool found = copy_digits();
  while (found && group_size_ > 0 && !text.empty() && take_group_separator(text, locale)) copy_digits();
  if (take_text(text, locale.decimal_point)) {
    plain.append(".");
    found |= copy_digits();
  }
  if (text.size() > 1 && text[0] == 'E' && (is_digit(text[1]) || text[1] == '-')) {
    text.remove_prefix(1);
    plain.append(take_text(text, "-") ? "E-" : "E");
    found &= copy_digits();
  }
  return found;
}

Value NumberPattern::parse(std::string_view text, const Locale& locale, Workspace& scratch) const {
  for (const Affixes* affixes : {&positive_, &negative_}) {
    std::string_view rest = trim(text);
    if (affixes == &negative_) scratch.append("-");
    const bool fits = take_spelled(rest, affixes->prefix, locale) && read_digits(rest, locale, scratch) &&
                      take_spelled(rest, affixes->suffix, locale) && rest.empty();
    std::optional<Digits> digits = Digits::of(scratch.text());
    if (!fits || !digits) continue;
    digits->shift(-shift_);
    return digits->to_decimal(std::min(digits->places(), max_pattern_digits), scratch.arena());
  }
  return {};
}

}  // namespace penstock
