#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/time.h"
#include "flow/document.h"

// A struct describes its options once, in a static `options()`. That yields its parsing and validation, and the Form
// from which the JSON Schema and the reference page are made.
namespace penstock::flow {

struct OptionInfo;

// What may be written for a value.
struct Form {
  enum class Kind : uint8_t { scalar, choice, list, map, record };

  Kind kind = Kind::scalar;
  std::string name;  // Of a scalar, for people: "duration".
  std::vector<std::string> choices;
  std::vector<Form> element;  // Of a list or map: exactly one.
  std::vector<OptionInfo> options;
};

struct OptionInfo {
  std::string name;
  std::string description;
  Form form;
  bool required = false;
  bool shorthand = false;  // A bare value may stand for a record that sets only this option.
  std::string default_text;
  std::function<void(void* record, const Item&)> read;
};

[[noreturn]] void refuse_key(const Entry& entry, std::span<const std::string> known);
void require_known_keys(const Item& item, const std::vector<OptionInfo>& options);
// Sets the options that `item` gives, and the defaults of the rest.
void read_record(const std::vector<OptionInfo>& options, const Item& item, void* record);
size_t read_choice(std::span<const std::string> choices, const Text& text);
// The entries of a map whose keys differ by more than case. In a list, each name is also its own value.
std::vector<Entry> named_entries(const Item& item);

// Names of scalars that are plain text to the engine, but more to an editor or a server.
namespace kinds {
inline constexpr std::string_view secret = "secret";
inline constexpr std::string_view path = "path";
inline constexpr std::string_view topic = "topic";
inline constexpr std::string_view address = "address";  // HOST:PORT, several of them, or a URL.
inline constexpr std::string_view query = "query";
inline constexpr std::string_view schema = "schema";  // Its JSON, or a path.
}  // namespace kinds

// Scalars. One of another type has a `form_name` and a static `parse(const Text&)`.
struct Expression : Text {
  static constexpr std::string_view form_name = "expression";
  static Expression parse(const Text& text) { return {text}; }
};
struct Period {
  static constexpr std::string_view form_name = "duration";
  static Period parse(const Text& text);
  Duration ticks = 0;
};
struct Size {
  static constexpr std::string_view form_name = "size";
  static Size parse(const Text& text);
  uint64_t bytes = 0;
};
// The name of a field, or of one within it: `a.b`. Square brackets hold a name that has a dot.
struct FieldPath : Text {
  static constexpr std::string_view form_name = "field";
  static FieldPath parse(const Text& text);
  std::vector<std::string> names;
};

template <class T>
struct Named {
  Text name;
  T value;
};

// An enum lists its spellings by specialising `choices`.
template <class Enum>
using Choices = std::initializer_list<std::pair<std::string_view, Enum>>;
template <class Enum>
inline constexpr Choices<Enum> choices;

template <class Enum>
  requires std::is_enum_v<Enum>
std::string_view spelling(Enum value) {
  return std::ranges::find(choices<Enum>, value, &std::pair<std::string_view, Enum>::second)->first;
}

// How a type is read and described.
template <class T>
struct Codec {
  static Form form() {
    if constexpr (std::is_enum_v<T>) {
      Form form{.kind = Form::Kind::choice};
      for (const auto& choice : choices<T>) form.choices.emplace_back(choice.first);
      return form;
    } else if constexpr (requires { T::options(); }) {
      return {.kind = Form::Kind::record, .options = T::options().infos};
    } else {
      return {.name = std::string(T::form_name)};
    }
  }
  static T read(const Item& item) {
    if constexpr (std::is_enum_v<T>) {
      return choices<T>.begin()[read_choice(form().choices, item.as_scalar())].second;
    } else if constexpr (requires { T::options(); }) {
      static const auto options = T::options();
      T record{};
      read_record(options.infos, item, &record);
      if constexpr (requires { record.where; }) record.where = item.text.where;
      return record;
    } else {
      return T::parse(item.as_scalar());
    }
  }
};

template <>
struct Codec<Text> {
  static Form form() { return {.name = "text"}; }
  static Text read(const Item& item) { return item.as_scalar(); }
};
template <>
struct Codec<bool> {
  static Form form() { return {.name = "boolean"}; }
  static bool read(const Item& item);
};
template <>
struct Codec<uint64_t> {
  static Form form() { return {.name = "count"}; }
  static uint64_t read(const Item& item);
};
// A part that is read later, or not at all.
template <>
struct Codec<Item> {
  static Form form() { return {.kind = Form::Kind::record}; }
  static Item read(const Item& item) { return item; }
};

template <class T>
struct Codec<std::optional<T>> : Codec<T> {};

// A single value stands for a list of one.
template <class T>
struct Codec<std::vector<T>> {
  static Form form() { return {.kind = Form::Kind::list, .element = {Codec<T>::form()}}; }
  static std::vector<T> read(const Item& item) {
    std::vector<T> values;
    for (const Item& element : item.kind == Item::Kind::list ? std::span(item.items) : std::span(&item, 1)) {
      values.push_back(located(element.text.where, [&] { return Codec<T>::read(element); }));
    }
    return values;
  }
};

template <class T>
struct Codec<std::vector<Named<T>>> {
  static Form form() { return {.kind = Form::Kind::map, .element = {Codec<T>::form()}}; }
  static std::vector<Named<T>> read(const Item& item) {
    std::vector<Named<T>> values;
    for (const Entry& entry : named_entries(item)) {
      values.push_back({entry.key, located(entry.value.text.where, [&] { return Codec<T>::read(entry.value); })});
    }
    return values;
  }
};

// The options of `Record`, in the order that the reference lists them. The modifiers apply to the last one added.
template <class Record>
struct Options {
  template <class T, class Owner>
  Options& add(std::string_view name, T Owner::* member, std::string_view description) {
    OptionInfo& info = infos.emplace_back(std::string(name), std::string(description), Codec<T>::form());
    info.read = [member](void* record, const Item& item) {
      static_cast<Record*>(record)->*member = Codec<T>::read(item);
    };
    return *this;
  }
  // A required list or map must not be empty.
  Options& required() {
    infos.back().required = true;
    return *this;
  }
  Options& shorthand() {
    infos.back().shorthand = true;
    return *this;
  }
  // One of `kinds`, for a text or a list of texts.
  Options& holds(std::string_view kind) {
    Form& form = infos.back().form;
    (form.element.empty() ? form : form.element.front()).name = kind;
    return *this;
  }
  // As a user would write it.
  Options& by_default(std::string_view text) {
    infos.back().default_text = text;
    return *this;
  }

  std::vector<OptionInfo> infos;
};

}  // namespace penstock::flow
