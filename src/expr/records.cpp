#include "expr/records.h"

#include <deque>
#include <utility>

#include "base/text.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/unlisted.h"

namespace penstock {
namespace {

enum class Edit : uint8_t { set, replace, remove, remove_elementwise, rename };

class RecordEditor {
 public:
  RecordEditor(Edit edit, std::vector<std::string> path, std::string new_name = {})
      : edit_(edit), path_(std::move(path)), new_name_(std::move(new_name)) {}

  Value operator()(Nullable record, std::optional<Nullable> value, Arena& arena) {
    return edited(record, 0, 0, value.value_or(Nullable()), arena);
  }

 private:
  // `depth` counts the records around this one, and `level` the arrays as well.
  Value edited(Value record, size_t depth, size_t level, Value value, Arena& arena) {
    if (depth == path_.size()) return value;
    if (level == builders_.size()) builders_.emplace_back();
    NestedBuilder& copy = builders_[level];
    if (edit_ == Edit::remove_elementwise && record.type() == Type::array) {
      for (const Value element : elements_of(record)) copy.add(edited(element, depth, level + 1, value, arena));
      return copy.finish_array(arena);
    }
    const bool is_record = record.type() == Type::record;
    if (!is_record && edit_ != Edit::set) return record;
    if (!is_record && !record.is_null()) return Value::error("the field would lie inside a value that is not a record");
    if (edit_ == Edit::rename && depth + 1 == path_.size()) return renamed(record, copy, arena);

    Value failure;
    bool found = false;
    const auto add_edited = [&](std::string_view name, Value field) {
      if ((edit_ == Edit::remove || edit_ == Edit::remove_elementwise) && depth + 1 == path_.size()) return;
      const Value inner = edited(field, depth + 1, level + 1, value, arena);
      if (inner.is_error()) failure = inner;
      copy.add(name, inner);
    };
    for (const auto& [name, field] : fields_of(is_record ? record : Value::of_bytes(Type::record, {}))) {
      const bool is_it = same_name(name, path_[depth]);
      found |= is_it;
      is_it ? add_edited(name, field) : copy.add(name, field);
    }
    if (!found && edit_ == Edit::set) add_edited(path_[depth], Value());
    const Value result = copy.finish_record(arena);
    return failure.is_error() ? failure : result;
  }

  Value renamed(Value record, NestedBuilder& copy, Arena& arena) const {
    if (field_of(record, path_.back()).is_absent()) return record;
    for (const auto& [name, field] : fields_of(record)) {
      const bool is_it = same_name(name, path_.back());
      if (is_it || !same_name(name, new_name_)) copy.add(is_it ? std::string_view(new_name_) : name, field);
    }
    return copy.finish_record(arena);
  }

  Edit edit_;
  std::vector<std::string> path_;
  std::string new_name_;
  std::deque<NestedBuilder> builders_;  // One for each level.
};

FunctionPtr make_editor(std::string name, Edit edit, std::vector<std::string> path) {
  return unlisted(std::move(name), define({}, RecordEditor(edit, std::move(path))));
}

struct Flattener {
  Value operator()(Value record, std::string_view separator, Workspace& out) {
    name.clear();
    add_fields(record, separator, out);
    return out.record();
  }

  void add_fields(Value record, std::string_view separator, Workspace& out) {
    const size_t outer = name.size();
    for (const Field& field : fields_of(record)) {
      if (out.failed()) return;
      name.resize(outer);
      name.append(field.name);
      if (field.value.type() == Type::record && !field.value.bytes().empty()) {
        name.append(separator);
        add_fields(field.value, separator, out);
      } else {
        out.add(name.view(), field.value);
      }
    }
  }

  Buffer name;
};

}  // namespace

FunctionPtr make_field_setter(std::vector<std::string> path) {
  return make_editor("$set_field", Edit::set, std::move(path));
}

FunctionPtr make_field_replacer(std::vector<std::string> path) {
  return make_editor("$replace_field", Edit::replace, std::move(path));
}

FunctionPtr make_field_remover(std::vector<std::string> path) {
  return make_editor("$remove_field", Edit::remove, std::move(path));
}

FunctionPtr make_elementwise_remover(std::vector<std::string> path) {
  return make_editor("$remove_each_field", Edit::remove_elementwise, std::move(path));
}

FunctionPtr make_field_renamer(std::vector<std::string> path, std::string name) {
  return unlisted("$rename_field", define({}, RecordEditor(Edit::rename, std::move(path), std::move(name))));
}

FunctionPtr flatten_function() { return unlisted("$flatten", define({}, Flattener())); }

FunctionPtr merge_function() {
  return unlisted("$merge", define({}, [](Value records, Workspace& out) {
                    for (const Value record : elements_of(records)) {
                      for (const Field& field : fields_of(record)) out.add(field.name, field.value);
                    }
                    return out.record();
                  }));
}

FunctionPtr record_function() {
  return unlisted("$record_of", define({}, [](Rest parts, Workspace& out) {
                    for (size_t i = 0; i + 1 < parts.size(); i += 2) out.add(parts[i].bytes(), parts[i + 1]);
                    return out.record();
                  }));
}

}  // namespace penstock
