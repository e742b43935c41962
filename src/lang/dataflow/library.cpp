#include "lang/dataflow/library.h"

#include <algorithm>
#include <utility>

#include "expr/evaluator.h"
#include "lang/dataflow/binder.h"

namespace penstock::dataflow {
namespace {

// Changes the results of a kernel, but for errors that came in with the arguments.
template <class Change>
class ChangingKernel final : public Kernel {
 public:
  ChangingKernel(std::unique_ptr<Kernel> inner, Change change) : inner_(std::move(inner)), change_(std::move(change)) {}

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    inner_->run(arguments, rows, out, arena);
    for (const Row row : rows) {
      const auto is_error = [&](Column argument) { return argument[row].is_error(); };
      if (!out[row].is_error() || std::ranges::none_of(arguments, is_error)) out[row] = change_(out[row]);
    }
  }

 private:
  std::unique_ptr<Kernel> inner_;
  Change change_;
};

template <class Change>
Function with_results_changed(Function function, const Change& change) {
  function.make_kernel = [make = std::move(function.make_kernel),
                          change](const CallSite& site) -> std::unique_ptr<Kernel> {
    return std::make_unique<ChangingKernel<Change>>(make(site), change);
  };
  return function;
}

ExprPtr bind_lenient(Binder& binder, const Syntax& written) {
  Plan& plan = binder.plan();
  const FunctionPtr strict = library().functions().find(written.name);
  ExprPtr bound = checked_call(strict, binder.bind_arguments(written), plan.limits);
  if (bound->kind == Expr::Kind::constant) return bound;
  const auto count = std::make_shared<std::atomic<uint64_t>>();
  plan.failed_conversions.push_back({static_cast<StageId>(plan.stages.size() - 1), written.where, count});
  const auto counted = [count](Value value) {
    if (!value.is_error()) return value;
    count->fetch_add(1, std::memory_order_relaxed);
    return Value();
  };
  return call(std::make_shared<const Function>(with_results_changed(*strict, counted)), bound->arguments);
}

std::string name_in(const FunctionInfo& info) { return info.signature.substr(0, info.signature.find('(')); }

}  // namespace

void Library::add(FunctionInfo info, Arity arity, Form form) {
  forms_[name_in(info)] = std::move(form);
  add({.info = std::move(info), .min_arguments = arity.min, .max_arguments = arity.max});
}

void Library::add_rewrite(FunctionInfo info, Arity arity,
                          std::function<ExprPtr(Binder&, std::vector<ExprPtr>)> rewrite) {
  add(std::move(info), arity, [rewrite = std::move(rewrite)](Binder& binder, const Syntax& written) {
    return rewrite(binder, binder.bind_arguments(written));
  });
}

void Library::share(FunctionInfo info, std::string_view sql_name) {
  // The plan gets SQL's own function, so that the optimiser knows it.
  const FunctionPtr function = builtin_functions().find(sql_name);
  add_rewrite(std::move(info), {function->min_arguments, function->max_arguments},
              [function](Binder& binder, std::vector<ExprPtr> arguments) {
                return checked_call(function, std::move(arguments), binder.plan().limits);
              });
}

void Library::add_lenient(Function function, std::string_view type) {
  forms_[name_in(function.info)] = bind_lenient;
  result_types_[name_in(function.info)] = type;
  add(std::move(function));
}

void Library::add_test(FunctionInfo info, Function function) {
  function.info = std::move(info);
  add(with_results_changed(std::move(function),
                           [](Value value) { return Value::boolean(!value.is_null() && !value.is_error()); }));
}

const Form* Library::form_of(const Function& function) const {
  const auto found = forms_.find(function.name);
  return found == forms_.end() ? nullptr : &found->second;
}

std::string_view Library::result_type(const Function& function) const {
  const auto found = result_types_.find(function.name);
  return found == result_types_.end() ? "" : found->second;
}

FunctionPtr internal_function(std::string name, Function function) {
  function.name = std::move(name);
  return std::make_shared<const Function>(std::move(function));
}

Function shared_function(FunctionInfo info, std::string_view sql_name) {
  Function function = *builtin_functions().find(sql_name);
  function.info = std::move(info);
  return function;
}

const Library& library() {
  static const Library all = [] {
    Library made;
    add_logic(made);
    add_numbers(made);
    add_strings(made);
    add_matching(made);
    add_conversions(made);
    add_encodings(made);
    add_dates(made);
    add_collections(made);
    add_lambdas(made);
    add_schema(made);
    add_aggregates(made);
    add_window_functions(made);
    return made;
  }();
  return all;
}

}  // namespace penstock::dataflow
