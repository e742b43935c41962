#include "lang/dataflow/functions/escapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "base/error.h"
#include "data/json_scanner.h"
#include "expr/characters.h"
#include "expr/patterns/scan.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;

struct Entity {
  char32_t point;
  Text name;
};

// XML has the first five. HTML has the others, and reads the first.
constexpr auto entities = std::to_array<Entity>({
    {U'\'', "apos"}, {U'"', "quot"},   {U'&', "amp"},    {U'<', "lt"},     {U'>', "gt"},     {U'–', "ndash"},
    {U'—', "mdash"}, {U'‘', "lsquo"},  {U'’', "rsquo"},  {U'“', "ldquo"},  {U'”', "rdquo"},  {U'„', "bdquo"},
    {U'•', "bull"},  {U'…', "hellip"}, {U'′', "prime"},  {U'″', "Prime"},  {U'€', "euro"},   {U'™', "trade"},
    {U'Œ', "OElig"}, {U'œ', "oelig"},  {U'Š', "Scaron"}, {U'š', "scaron"}, {U'†', "dagger"}, {U'‰', "permil"},
    {U'←', "larr"},  {U'→', "rarr"},   {U'≤', "le"},     {U'≥', "ge"},     {U'≠', "ne"},
});
constexpr size_t xml_entity_count = 5;

constexpr char32_t first_latin = 0xA0;
const std::vector<Text>& latin_entities() {
  static const std::vector<Text> names = split(
      "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute "
      "micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig "
      "Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times "
      "Oslash "
      "Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute "
      "ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute "
      "ucirc "
      "uuml yacute thorn yuml",
      ' ');
  return names;
}

// 0 unless all of `digits` spell a number.
char32_t number_in(Text digits, int base) {
  uint32_t number = 0;
  const char* end = digits.data() + digits.size();
  return std::from_chars(digits.data(), end, number, base).ptr == end ? number : 0;
}

// `text` follows a backslash.
char32_t take_backslash_escape(Text& text) {
  const auto take_unit = [&]() -> std::optional<char32_t> {
    if (text.size() < 5 || text[0] != 'u' || (number_in(text.substr(1, 4), 16) == 0 && !text.starts_with("u0000")))
      return std::nullopt;
    return number_in(std::exchange(text, text.substr(5)).substr(1, 4), 16);
  };
  if (const std::optional<char32_t> unit = take_unit()) {
    const bool starts_pair =
        *unit >> 10 == 0x36 && text.starts_with("\\u") && number_in(text.substr(2, 4), 16) >> 10 == 0x37;
    if (!starts_pair) return *unit;
    text.remove_prefix(1);
    return 0x10000 + ((*unit & 0x3FF) << 10 | (*take_unit() & 0x3FF));
  }
  if (take_text(text, "'")) return U'\'';
  const size_t known = text.empty() ? Text::npos : json_escape_letters.find(text.front());
  if (known == Text::npos) return U'\\';
  text.remove_prefix(1);
  return static_cast<char32_t>(json_escaped_characters[known]);
}

}  // namespace

Escaping::Escaping(Text format) {
  const std::vector<std::string> names = {"json", "java", "ecmascript", "xml", "html"};
  const auto found = std::ranges::find(names, fold_name(format));
  if (found == names.end()) {
    throw Error::authoring(fmt::format("There is no escaping called '{}'", format), {}, suggest(format, names));
  }
  format_ = static_cast<Format>(found - names.begin());
}

void Escaping::escape_with_backslash(char32_t point, Workspace& out) const {
  const auto append_unit = [&](uint32_t unit) { out.append(fmt::format("\\u{:04X}", unit)); };
  const size_t known = point < 0x80 ? json_escaped_characters.find(static_cast<char>(point)) : Text::npos;
  if (known != Text::npos && (point != U'/' || format_ != Format::java)) {
    out.append("\\");
    out.append(json_escape_letters.substr(known, 1));
  } else if (point == U'\'' && format_ == Format::ecmascript) {
    out.append("\\'");
  } else if (point > 0xFFFF) {
    append_unit(0xD800 + ((point - 0x10000) >> 10));
    append_unit(0xDC00 + (point & 0x3FF));
  } else if (point < 0x20 || point > 0x7F) {
    append_unit(point);
  } else {
    out.append_character(point);
  }
}

Text Escaping::entity_for(char32_t point) const {
  if (format_ == Format::html && point >= first_latin && point <= 0xFF) return latin_entities()[point - first_latin];
  const std::span<const Entity> all = entities;
  const auto known = format_ == Format::xml ? all.first(xml_entity_count) : all.subspan(1);
  const auto found = std::ranges::find(known, point, &Entity::point);
  return found == known.end() ? "" : found->name;
}

// `text` follows an ampersand.
char32_t Escaping::take_entity(Text& text) const {
  const size_t end = text.substr(0, 12).find(';');
  if (end == Text::npos) return U'&';
  Text name = text.substr(0, end);
  char32_t point = 0;
  const auto known =
      std::span<const Entity>(entities).first(format_ == Format::xml ? xml_entity_count : entities.size());
  if (take_text(name, "#")) {
    const int base = take_word(name, "x") ? 16 : 10;
    point = number_in(name, base);
  } else if (const auto found = std::ranges::find(known, name, &Entity::name); found != known.end()) {
    point = found->point;
  } else if (const auto latin = std::ranges::find(latin_entities(), name);
             format_ == Format::html && latin != latin_entities().end()) {
    point = first_latin + static_cast<char32_t>(latin - latin_entities().begin());
  }
  if (point == 0) return U'&';
  text.remove_prefix(end + 1);
  return point;
}

Value Escaping::escape(Text text, Workspace& out) const {
  while (!text.empty()) {
    const Text character = take_character(text);
    if (format_ < Format::xml) {
      escape_with_backslash(code_point_of(character), out);
    } else if (const Text name = entity_for(code_point_of(character)); !name.empty()) {
      for (const Text piece : {Text("&"), name, Text(";")}) out.append(piece);
    } else {
      out.append(character);
    }
  }
  return out.text();
}

Value Escaping::unescape(Text text, Workspace& out) const {
  const bool has_entities = format_ >= Format::xml;
  for (size_t mark = 0; (mark = text.find(has_entities ? '&' : '\\')) != Text::npos;) {
    out.append(text.substr(0, mark));
    text.remove_prefix(mark + 1);
    out.append_character(has_entities ? take_entity(text) : take_backslash_escape(text));
  }
  out.append(text);
  return out.text();
}

}  // namespace penstock::dataflow
