#include "formats/avro/resolution.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "data/convert.h"
#include "data/nested.h"
#include "formats/avro/container.h"
#include "formats/avro/datum_reader.h"

namespace penstock::avro {
namespace {

bool is_named(Kind kind) { return kind == Kind::record || kind == Kind::enum_ || kind == Kind::fixed; }

bool promotes(Kind from, Kind to) {
  const auto is_bytes = [](Kind kind) { return kind == Kind::bytes || kind == Kind::string; };
  return (from >= Kind::int_ && from < to && to <= Kind::double_) || (is_bytes(from) && is_bytes(to));
}

// Without looking at what they contain.
bool same_type(const Node& writer, const Node& reader) {
  if (writer.kind != reader.kind || writer.size != reader.size) return false;
  return !is_named(writer.kind) || writer.name == reader.name || std::ranges::contains(reader.aliases, writer.name);
}

// The reader's type for values of the writer's, which is no union; null if it has none.
const Node* counterpart(const Node& writer, const Node& reader) {
  const Node* const self = &reader;
  const auto choices = reader.kind == Kind::union_ ? std::span(reader.children) : std::span(&self, 1);
  auto found = std::ranges::find_if(choices, [&](const Node* choice) { return same_type(writer, *choice); });
  if (found == choices.end()) {
    found = std::ranges::find_if(choices, [&](const Node* choice) { return promotes(writer.kind, choice->kind); });
  }
  return found == choices.end() ? nullptr : *found;
}

// A default spells each byte as the character of that number.
bool put_default_bytes(Value json, const Node& type, Buffer& out) {
  std::string bytes;
  for (std::string_view rest = json.bytes(); !rest.empty();) {
    utf8proc_int32_t point = 0;
    const auto* from = reinterpret_cast<const uint8_t*>(rest.data());
    rest.remove_prefix(static_cast<size_t>(utf8proc_iterate(from, std::ssize(rest), &point)));
    if (point > UINT8_MAX) return false;
    bytes += static_cast<char>(point);
  }
  if (type.kind == Kind::bytes) put_zigzag(out, std::ssize(bytes));
  out.append(bytes);
  return type.kind == Kind::bytes || bytes.size() == type.size;
}

}  // namespace

bool put_default(Value json, const Node& type, Buffer& out, size_t depth) {
  if (depth > Limits().max_depth) return false;
  switch (type.kind) {
    case Kind::null: return json.is_null() && !json.is_absent();
    case Kind::boolean: out.put(json.is_true()); return json.type() == Type::boolean;
    case Kind::int_:
    case Kind::long_: put_zigzag(out, json.as_integer()); return json.type() == Type::integer;
    case Kind::float_:
    case Kind::double_:
      if ((json.type() != Type::integer && json.type() != Type::numeral) || to_number(json).is_error()) return false;
      type.kind == Kind::float_ ? out.put(static_cast<float>(stored_real(json))) : out.put(stored_real(json));
      return true;
    case Kind::string:
      if (json.is_textual()) put_sized(out, json.bytes());
      return json.is_textual();
    case Kind::bytes:
    case Kind::fixed: return json.is_textual() && put_default_bytes(json, type, out);
    case Kind::enum_:
      if (!json.is_textual()) return false;
      put_zigzag(out, std::ranges::find(type.symbols, json.bytes()) - type.symbols.begin());
      return std::ranges::contains(type.symbols, json.bytes());
    case Kind::array:
      if (json.type() != Type::array) return false;
      for (const Value element : elements_of(json)) {
        put_zigzag(out, 1);
        if (!put_default(element, *type.children[0], out, depth + 1)) return false;
      }
      put_zigzag(out, 0);
      return true;
    case Kind::map:
      if (json.type() != Type::record) return false;
      for (const Field& entry : fields_of(json)) {
        put_zigzag(out, 1);
        put_sized(out, entry.name);
        if (!put_default(entry.value, *type.children[0], out, depth + 1)) return false;
      }
      put_zigzag(out, 0);
      return true;
    case Kind::record:
      return json.type() == Type::record && std::ranges::all_of(type.fields, [&](const Node::Field& field) {
               const Value given = member(json, field.name);
               return put_default(given.is_absent() ? field.default_json : given, *field.type, out, depth + 1);
             });
    case Kind::union_:
      for (size_t branch = 0, start = out.size(); branch < type.children.size(); ++branch, out.resize(start)) {
        put_zigzag(out, static_cast<int64_t>(branch));
        if (put_default(json, *type.children[branch], out, depth + 1)) return true;
      }
  }
  return false;
}

namespace {

class Resolver {
 public:
  Resolver(std::deque<Step>& steps, Arena& arena) : steps_(steps), arena_(arena) {}

  // The names of the outermost records need not agree, as in Avro's own libraries.
  const Step* resolve_all(const Node& writer, const Node& reader) {
    const Step* root = step_for(writer, reader, {});
    // A queue, since named types can be chained to any length.
    for (; !pending_.empty(); pending_.pop_front()) fill(pending_.front());
    for (const auto& [record, place, field, step] : defaults_) {
      record->values[place] = read_default(*field, *step);
      record->has_defaults = true;
      record->weight += packed_size_bound(record->values[place]);
    }
    return root;
  }

 private:
  struct Pending {
    Step* step;
    const Node* writer;
    const Node* reader;
    std::string_view field;  // The nearest, for messages.
  };
  struct Default {
    Step* record;
    size_t place;
    const Node::Field* field;
    const Step* step;
  };

  const Step* step_for(const Node& writer, const Node& reader, std::string_view field) {
    Step*& step = known_[{&writer, &reader}];
    if (step != nullptr) return step;
    step = &steps_.emplace_back(writer.kind, reader.kind);
    pending_.push_back({step, &writer, &reader, field});
    return step;
  }

  // Null if the types do not match.
  const Step* try_resolve(const Node& writer, const Node& reader, std::string_view field) {
    const Node* chosen = &writer == &reader || writer.kind == Kind::union_ ? &reader : counterpart(writer, reader);
    return chosen == nullptr ? nullptr : step_for(writer, *chosen, field);
  }

  const Step* resolve(const Node& writer, const Node& reader, std::string_view field) {
    if (const Step* step = try_resolve(writer, reader, field)) return step;
    const auto describe = [](const Node& type) {
      return fmt::format("{}{}{}", name_of(type.kind), type.name.empty() ? "" : " ", type.name);
    };
    throw Error::failure(
        fmt::format("'{}' was written as {}, and cannot be read as {}", field, describe(writer), describe(reader)));
  }

  void fill(const Pending& pending) {
    const auto& [step, writer, reader, field] = pending;
    step->size = writer->size;
    // The writer's unit or scale is the one that the stored numbers have.
    const bool both_logical =
        writer->logical.meaning != Logical::Meaning::none && reader->logical.meaning != Logical::Meaning::none;
    step->logical = both_logical ? writer->logical : reader->logical;
    if (writer->kind == Kind::array || writer->kind == Kind::map) {
      step->children = {resolve(*writer->children[0], *reader->children[0], field)};
    } else if (writer->kind == Kind::union_) {
      for (const Node* branch : writer->children) {
        const Step* matched = try_resolve(*branch, writer == reader ? *branch : *reader, field);
        if (matched == nullptr) {
          steps_.push_back(
              {.written = Kind::union_, .mismatched = true, .children = {resolve(*branch, *branch, field)}});
          matched = &steps_.back();
        }
        step->children.push_back(matched);
      }
    } else if (writer->kind == Kind::enum_) {
      fill_symbols(*step, *writer, *reader);
    } else if (writer->kind == Kind::record) {
      fill_fields(*step, *writer, *reader);
    }
  }

  void fill_symbols(Step& step, const Node& writer, const Node& reader) {
    const absl::flat_hash_set<std::string_view> known(reader.symbols.begin(), reader.symbols.end());
    const Value unknown = reader.default_symbol ? Value::text(arena_.copy(*reader.default_symbol))
                                                : Value::error("the reader's schema lacks the symbol");
    for (const std::string& symbol : writer.symbols) {
      step.values.push_back(known.contains(symbol) ? Value::text(arena_.copy(symbol)) : unknown);
      step.weight = std::max(step.weight, packed_size_bound(step.values.back()));
    }
  }

  void fill_fields(Step& step, const Node& writer, const Node& reader) {
    absl::flat_hash_map<std::string_view, size_t> unread;
    for (const Node::Field& field : writer.fields) {
      if (!unread.emplace(field.name, unread.size()).second) {
        throw Error::failure(fmt::format("'{}' has two fields named '{}'", writer.name, field.name));
      }
    }
    step.fields.resize(writer.fields.size());
    step.values.resize(reader.fields.size());
    std::vector<bool> matched(reader.fields.size());
    const auto match = [&](size_t place, std::string_view name) {
      const auto found = unread.find(name);
      if (matched[place] || found == unread.end()) return;
      const Node::Field& field = reader.fields[place];
      step.fields[found->second] = {resolve(*writer.fields[found->second].type, *field.type, field.name), place};
      matched[place] = true;
      unread.erase(found);
    };
    for (size_t place = 0; place < matched.size(); ++place) match(place, reader.fields[place].name);
    for (size_t place = 0; place < matched.size(); ++place) {
      const Node::Field& field = reader.fields[place];
      for (const std::string& alias : field.aliases) match(place, alias);
      if (!matched[place]) defaults_.push_back({&step, place, &field, resolve(*field.type, *field.type, field.name)});
      step.names.push_back(field.true_name);
      step.weight += field.true_name.size() + 2;
    }
    for (const auto& [name, index] : unread) {
      step.fields[index].step = resolve(*writer.fields[index].type, *writer.fields[index].type, name);
    }
  }

  Value read_default(const Node::Field& field, const Step& step) {
    if (field.default_json.is_absent()) {
      throw Error::failure(fmt::format("'{}' was not written, and has no default", field.name));
    }
    Buffer encoded;
    Value value;
    if (put_default(field.default_json, *field.type, encoded, 0)) {
      const std::string_view bytes = arena_.copy(encoded.view());
      DatumReader reader;
      reader.start_block(bytes, Limits());
      if (reader.check(step, bytes.data()) != nullptr && reader.take_fault() == nullptr) {
        reader.read(step, bytes.data(), value, arena_);
        return value;
      }
    }
    throw Error::failure(fmt::format("the default of '{}' is not of its type", field.name));
  }

  std::deque<Step>& steps_;
  Arena& arena_;
  absl::flat_hash_map<std::pair<const Node*, const Node*>, Step*> known_;
  std::deque<Pending> pending_;
  std::vector<Default> defaults_;
};

}  // namespace

Resolution::Resolution(const Schema& writer, const Schema& reader)
    : root_(Resolver(steps_, arena_).resolve_all(writer.root(), reader.root())) {}

}  // namespace penstock::avro
