#include <algorithm>

#include "data/convert.h"
#include "data/nested.h"
#include "expr/paths.h"
#include "lang/dataflow/lambda.h"

namespace penstock::dataflow {
namespace {

using Arguments = std::span<const Value>;

// Shows each element to `visit` until that gives something other than absent, which is then the result.
Value for_each_item(Value array, const auto& visit) {
  if (array.type() != Type::array) return not_an_array();
  int64_t index = 0;
  for (const Value element : elements_of(array)) {
    if (const Value outcome = visit(Item{element, Value::integer(++index)}); !outcome.is_absent()) return outcome;
  }
  return Value::absent();
}

enum class Mapping : uint8_t { all, chosen, chosen_unchanged };

template <Mapping Kind>
Value map_items(Arguments arguments, Lambda& lambda, Workspace& out) {
  const Value stop = for_each_item(arguments[0], [&](const Item& item) {
    const Value chosen = Kind == Mapping::all ? Value::boolean(true) : to_boolean(lambda.apply(0, item));
    if (chosen.is_true())
      out.add(Kind == Mapping::chosen_unchanged ? item.value : lambda.apply(lambda.body_count() - 1, item));
    if (chosen.is_error()) return chosen;
    return out.failed() ? out.array() : Value::absent();
  });
  return stop.is_absent() ? out.array() : stop;
}

// Absent if there is none.
Value first_match(Value array, Lambda& lambda) {
  return for_each_item(array, [&](const Item& item) {
    const Value holds = to_boolean(lambda.apply(0, item));
    if (holds.is_true()) return item.value;
    return holds.is_error() ? holds : Value::absent();
  });
}

Value find_item(Arguments arguments, Lambda& lambda, Workspace& /*out*/) {
  const Value found = first_match(arguments[0], lambda);
  return found.is_null() ? Value() : found;
}

Value has_item(Arguments arguments, Lambda& lambda, Workspace& /*out*/) {
  const Value found = first_match(arguments[0], lambda);
  return found.is_error() ? found : Value::boolean(!found.is_absent());
}

Value map_counter(Arguments arguments, Lambda& lambda, Workspace& out) {
  const Value count = to_integer(arguments[0]);
  if (count.is_error()) return count;
  for (int64_t index = 1; index <= count.as_integer() && !out.failed(); ++index) {
    out.add(lambda.apply(0, {.index = Value::integer(index)}));
  }
  return out.array();
}

template <Type Result>
Value map_entries(Arguments arguments, Lambda& lambda, Workspace& out) {
  if (arguments[0].type() != Type::record) return Value::error("the value is not a map");
  for (const auto& [key, value] : fields_of(arguments[0])) {
    const Value mapped = lambda.apply(0, {.value = value, .other = Value::text(key)});
    Result == Type::record ? out.add(key, mapped) : out.add(mapped);
  }
  return Result == Type::record ? out.record() : out.array();
}

bool is_deeper_than(Value value, size_t depth) {
  if (!value.is_nested()) return false;
  if (depth == 0) return true;
  for (const Value item : elements_of(value)) {
    if (is_deeper_than(item, depth - 1)) return true;
  }
  return false;
}

class Reduce {
 public:
  Value operator()(Arguments arguments, Lambda& lambda, Workspace& out) {
    total_.assign(arguments[1]);
    const Value stop = for_each_item(arguments[0], [&](Item item) {
      item.other = total_.get();
      const Value next = lambda.apply(0, item);
      if (next.is_error()) return next;
      if (is_deeper_than(next, out.limits().max_depth))
        return Value::error("the result is nested deeper than max_depth allows");
      spare_.assign(next);  // It may be a view of the total.
      std::swap(total_, spare_);
      return Value::absent();
    });
    if (!stop.is_absent()) return stop;
    const Value result = lambda.apply(1, {.other = total_.get()});
    return result.has_bytes() ? result.moved_to(out.arena().copy(result.bytes())) : result;
  }

 private:
  OwnedValue total_;
  OwnedValue spare_;
};

// By merging, which is stable, and safe whatever the comparison says.
Value sort_items(Arguments arguments, Lambda& lambda, Workspace& out) {
  if (arguments[0].type() != Type::array) return not_an_array();
  const auto count = static_cast<size_t>(item_count(arguments[0]));
  auto* items = out.arena().allocate<Value>(count);
  auto* merged = out.arena().allocate<Value>(count);
  Value* next = items;
  for (const Value element : elements_of(arguments[0])) *next++ = element;
  const auto comes_before = [&](Value later, Value earlier) {
    const Value order = to_real(lambda.apply(0, {.value = later, .other = earlier}));
    if (order.is_error()) out.add(order);
    return order.type() == Type::real && order.as_real() < 0;
  };
  for (size_t width = 1; width < count; width *= 2, std::swap(items, merged)) {
    for (size_t start = 0; start < count; start += 2 * width) {
      Value* middle = items + std::min(start + width, count);
      std::merge(items + start, middle, middle, items + std::min(start + 2 * width, count), merged + start,
                 comes_before);
    }
  }
  for (const Value item : std::span(items, count)) out.add(item);
  return out.array();
}

// What a body calls the parts of its item; empty for those that it has not.
using Names = ItemOf<std::string_view>;
constexpr Names of_element = {"#item", "#index"};
constexpr Names of_entry = {.value = "#value", .other = "#key"};

// The function takes `argument_count` ordinary arguments, and then a body for each of `bodies`.
void add_lambda(Library& library, FunctionInfo info, LambdaRun run, std::vector<Names> bodies,
                size_t argument_count = 1) {
  const Arity arity{argument_count + bodies.size()};
  library.add(
      std::move(info), arity,
      [run = std::move(run), bodies = std::move(bodies), argument_count](Binder& binder, const Syntax& written) {
        const LambdaCall call(binder);
        std::vector<ExprPtr> arguments;
        std::vector<ExprPtr> bound;
        for (const Syntax& part : std::span(written.parts).first(argument_count))
          arguments.push_back(binder.bind(part));
        for (const Names& names : bodies) {
          std::vector<Variable> variables = {{std::string(names.value), call.item().value},
                                             {std::string(names.index), call.item().index},
                                             {std::string(names.other), call.item().other}};
          std::erase_if(variables, [](const Variable& variable) { return variable.name.empty(); });
          bound.push_back(binder.bind(written.parts[argument_count + bound.size()], variables));
        }
        return call.finish(written.name, std::move(arguments), std::move(bound), run);
      });
}

}  // namespace

void add_lambdas(Library& library) {
  library.start_family("For each element");
  add_lambda(library,
             {"map(array, expression)", "The expression for each `#item`.", "map([1, 2], #item * id)", "[7,14]"},
             map_items<Mapping::all>, {of_element});
  add_lambda(library,
             {"mapIndex(array, expression)", "The same, with `#index` counting from 1.",
              "mapIndex([5, 6], #item * #index)", "[5,12]"},
             map_items<Mapping::all>, {of_element});
  add_lambda(library,
             {"mapIf(array, condition, expression)", "The same, for the items that meet a condition.",
              "mapIf([1, 2, 3], #item > 1, -#item)", "[-2,-3]"},
             map_items<Mapping::chosen>, {of_element, of_element});
  add_lambda(library,
             {"mapLoop(count, expression)", "The expression for each `#index` from 1 to the count.",
              "mapLoop(3, #index * 10)", "[10,20,30]"},
             map_counter, {{.index = "#index"}});
  add_lambda(library, {"filter(array, condition)", "The items that meet it.", "filter([1, 2, 3], #item != 2)", "[1,3]"},
             map_items<Mapping::chosen_unchanged>, {of_element});
  add_lambda(library, {"find(array, condition)", "The first item that meets it.", "find([1, 2, 3], #item > 1)", "2"},
             find_item, {of_element});
  add_lambda(library,
             {"contains(array, condition)", "Whether any item meets it.", "contains([1, 2], #item > 5)", "false"},
             has_item, {of_element});
  add_lambda(library,
             {"reduce(array, start, step, finish)",
              "`step` makes the next `#acc` from the last and an `#item`; `finish` gets the final one as `#result`.",
              "reduce([1, 2, 3], 0, #acc + #item, #result / 3)", "2.0"},
             Reduce(), {{"#item", "#index", "#acc"}, {.other = "#result"}}, 2);
  add_lambda(library,
             {"sort(array, comparison)", "In order. The comparison is below 0 if `#item1` comes before `#item2`.",
              "sort([2, 3, 1], compare(#item2, #item1))", "[3,2,1]"},
             sort_items, {{.value = "#item1", .other = "#item2"}});
  add_lambda(library,
             {"reassociate(map, expression)", "The map with a new value for each `#key` and `#value`.",
              "reassociate(['a' -> 1], #value + 1)", R"({"a":2})"},
             map_entries<Type::record>, {of_entry});
  add_lambda(library,
             {"mapAssociation(map, expression)", "An array of the expression for each `#key` and `#value`.",
              "mapAssociation(['a' -> 1], #key)", R"(["a"])"},
             map_entries<Type::array>, {of_entry});
}

}  // namespace penstock::dataflow
