#include "expr/javascript.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "expr/characters.h"
#include "expr/javascript/values.h"

namespace penstock {
namespace {

using javascript::Handle;

constexpr size_t stack_size = size_t{1} << 20;
constexpr int max_timeouts_in_a_row = 5;
constexpr std::string_view script_name = "<source>";

// Functions written for Stream Analytics may log. What they log could be a row's data, so it goes nowhere.
constexpr const char* prelude =
    "Object.defineProperty(globalThis, 'console', "
    "{writable: true, configurable: true, value: {log() {}, info() {}, warn() {}, error() {}}})";
// Gives the function to call, from its name and the value of the script.
constexpr const char* entry_finder = R"((name, last) => {
  const declared = Object.values(globalThis).filter(value => typeof value == 'function');
  const named = wanted => { try { return (0, eval)(wanted); } catch { } };
  return [named('main'), declared.find(found => found.name == name), declared.length == 1 && declared[0], last]
      .find(value => typeof value == 'function');
})";

Duration thread_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * one_second + now.tv_nsec / 100;
}

// Both count from 1; 0 if unknown.
struct Place {
  size_t line = 0;
  size_t column = 0;

  auto operator<=>(const Place&) const = default;
};

// The innermost place in the user's source that an exception's stack names.
Place place_of(const Handle& exception) {
  const std::string stack = exception.text_of("stack");
  const size_t found = stack.find(script_name);
  Place place;
  if (found == std::string::npos || found + script_name.size() == stack.size()) return place;
  const char* end = stack.data() + stack.size();
  const char* after = std::from_chars(&stack[found + script_name.size() + 1], end, place.line).ptr;
  if (after != end) std::from_chars(after + 1, end, place.column);
  return place;
}

Location locate(const Location& source, Place place) {
  if (place.line == 0) return source;
  std::string_view rest = source.text();
  for (; place.line > 1 && rest.contains('\n'); --place.line) rest.remove_prefix(rest.find('\n') + 1);
  for (; place.column > 1 && !rest.empty() && rest.front() != '\n'; --place.column) take_character(rest);
  return {source.source, source.offset + source.length - rest.size(), std::min<size_t>(rest.size(), 1)};
}

class JavaScriptKernel final : public Kernel {
 public:
  JavaScriptKernel(std::string name, const Location& source, const JavaScriptLimits& limits, const Limits& data_limits)
      : name_(std::move(name)),
        limits_(limits),
        runtime_(made(JS_NewRuntime()), JS_FreeRuntime),
        context_(made(JS_NewContext(runtime_.get())), JS_FreeContext),
        reader_(context_.get(), data_limits),
        entry_(hold(JS_UNDEFINED)) {
    evaluate(prelude, JS_EVAL_TYPE_GLOBAL, "<prelude>");
    const Handle finder = evaluate(entry_finder, JS_EVAL_TYPE_GLOBAL, "<prelude>");
    JS_SetMemoryLimit(runtime_.get(), limits.memory);
    JS_SetMaxStackSize(runtime_.get(), stack_size);
    JS_SetInterruptHandler(
        runtime_.get(), [](JSRuntime*, void* self) { return int{static_cast<JavaScriptKernel*>(self)->out_of_time()}; },
        this);
    load(source, finder);
  }

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    JS_UpdateStackTop(runtime_.get());
    for (const Row row : rows) {
      deadline_.reset();
      timed_out_ = false;
      out[row] = call(arguments, row, arena);
      timeouts_in_a_row_ = timed_out_ ? timeouts_in_a_row_ + 1 : 0;
      if (timeouts_in_a_row_ == max_timeouts_in_a_row) {
        throw Error::failure(fmt::format("The function {} ran for over {} on each of {} rows in a row", name_,
                                         format_duration(limits_.time_per_call), max_timeouts_in_a_row),
                             "Look for a loop that never ends.");
      }
    }
  }

 private:
  template <class T>
  static T* made(T* object) {
    if (object == nullptr) throw std::bad_alloc();
    return object;
  }

  Handle hold(JSValue value) const { return {context_.get(), value}; }
  Handle take_exception() const { return hold(JS_GetException(context_.get())); }
  Handle evaluate(const std::string& code, int flags, const char* file) const {
    return hold(JS_Eval(context_.get(), code.c_str(), code.size(), file, flags));
  }

  // Asked every few thousand instructions, so a short call never reads the clock.
  bool out_of_time() {
    const Duration now = thread_time();
    if (!deadline_) deadline_ = now + limits_.time_per_call;
    return timed_out_ = now > *deadline_;
  }

  Handle compile(const Location& source) {
    const std::string text(source.text());
    Handle script = evaluate(text, JS_EVAL_FLAG_COMPILE_ONLY, script_name.data());
    if (!script.threw()) return script;
    const Handle script_problem = take_exception();
    // A function with no name is valid only as an expression.
    Handle expression = evaluate("0,\n" + text, JS_EVAL_FLAG_COMPILE_ONLY, script_name.data());
    if (!expression.threw()) {
      extra_lines_ = 1;
      return expression;
    }
    const Handle expression_problem = take_exception();
    Place place = place_of(expression_problem);
    place.line -= std::min<size_t>(place.line, 1);
    const Handle& further = place > place_of(script_problem) ? expression_problem : script_problem;
    throw Error::authoring(fmt::format("The JavaScript of {} is wrong: {}", name_, further.text_of("message")),
                           locate(source, std::max(place, place_of(script_problem))));
  }

  void load(const Location& source, const Handle& finder) {
    const Handle last = hold(JS_EvalFunction(context_.get(), compile(source).release()));
    if (last.threw()) {
      throw Error::authoring(fmt::format("The JavaScript of {} cannot be loaded: {}", name_, failure_reason()), source);
    }
    const Handle name = hold(JS_NewString(context_.get(), name_.c_str()));
    std::array arguments = {name.get(), last.get()};
    entry_ = hold(JS_Call(context_.get(), finder.get(), JS_UNDEFINED, arguments.size(), arguments.data()));
    if (!entry_.is_function()) {
      throw Error::authoring(fmt::format("The JavaScript of {} does not say which function to call", name_), source,
                             "Call it main, as in: function main(x) { return x + 1; }");
    }
  }

  Value call(std::span<const Column> arguments, Row row, Arena& arena) {
    for (const Column argument : arguments) {
      if (argument[row].is_error()) return argument[row];
    }
    bool converted = true;
    for (const Column argument : arguments) {
      values_.push_back(javascript::to_javascript(context_.get(), argument[row]));
      converted &= JS_IsException(values_.back()) == 0;
    }
    const int count = static_cast<int>(values_.size());
    const Handle result =
        hold(converted ? JS_Call(context_.get(), entry_.get(), JS_UNDEFINED, count, values_.data()) : JS_EXCEPTION);
    for (const JSValue value : values_) JS_FreeValue(context_.get(), value);
    values_.clear();
    const Value value = reader_.read(result.get(), arena);
    if (!value.is_error() || JS_HasException(context_.get()) == 0) return value;
    return Value::error(reasons_.insert(failure_reason()).first->c_str());
  }

  // Takes the pending exception. Its message is left out, since that may quote the row.
  std::string failure_reason() {
    const Handle exception = take_exception();
    if (timed_out_) return fmt::format("the function ran for over {}", format_duration(limits_.time_per_call));
    const std::string message = exception.text_of("message");
    const std::string kind = exception.text_of("name");
    const Place place = place_of(exception);
    take_exception();  // Any that reading those threw.
    if (message == "stack overflow") return "the function's calls are nested too deeply";
    // With no memory left even for the exception, null is thrown.
    if (message == "out of memory" || message == "string too long" || JS_IsNull(exception.get()) != 0) {
      JS_RunGC(runtime_.get());
      return fmt::format("the function needs over {} of memory", format_size(limits_.memory));
    }
    constexpr std::array standard = {"RangeError", "ReferenceError", "SyntaxError", "TypeError", "URIError"};
    const std::string what = std::ranges::contains(standard, kind) ? "a " + kind : "an exception";
    if (place.line <= extra_lines_) return "the function threw " + what;
    return fmt::format("the function threw {} at its line {}", what, place.line - extra_lines_);
  }

  std::string name_;
  JavaScriptLimits limits_;
  std::unique_ptr<JSRuntime, decltype(&JS_FreeRuntime)> runtime_;
  std::unique_ptr<JSContext, decltype(&JS_FreeContext)> context_;
  javascript::ResultReader reader_;
  Handle entry_;
  size_t extra_lines_ = 0;  // Put before the source to compile it.
  std::vector<JSValue> values_;
  std::set<std::string> reasons_;
  std::optional<Duration> deadline_;
  bool timed_out_ = false;
  int timeouts_in_a_row_ = 0;
};

}  // namespace

FunctionPtr make_javascript_function(std::string name, const Location& source, const JavaScriptLimits& limits) {
  Function function{
      .name = name, .info = {.signature = "udf." + name + "(...)", .varies = true}, .max_arguments = SIZE_MAX};
  function.make_kernel = [name = std::move(name), source, limits](const CallSite& site) -> std::unique_ptr<Kernel> {
    return std::make_unique<JavaScriptKernel>(name, source, limits, site.limits);
  };
  function.make_kernel({});  // Checks the source.
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace penstock
