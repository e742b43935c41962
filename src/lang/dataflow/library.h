#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "expr/expr.h"
#include "expr/function.h"
#include "lang/dataflow/syntax.h"

namespace penstock::dataflow {

class Binder;

// Binds a call that is more than a function of its arguments' values. Their count has been checked.
using Form = std::function<ExprPtr(Binder& binder, const Syntax& call)>;

struct Arity {
  size_t min = 0;
  size_t max = min;
};
inline constexpr size_t any_number = SIZE_MAX;

// The functions of the language.
class Library {
 public:
  void start_family(std::string family) { functions_.start_family(std::move(family)); }
  void add(Function function) { functions_.add(std::move(function)); }
  void add(FunctionInfo info, Arity arity, Form form);
  // The same, for a form that needs only its bound arguments.
  void add_rewrite(FunctionInfo info, Arity arity, std::function<ExprPtr(Binder&, std::vector<ExprPtr>)> rewrite);
  // One that SQL has too, as a function or an operator, under another description.
  void share(FunctionInfo info, std::string_view sql_name);
  // Where the function fails, a call gives NULL instead, and is counted. It makes values of `type`, if that is given.
  void add_lenient(Function function, std::string_view type = {});
  // A test of whether `function` would give a value.
  void add_test(FunctionInfo info, Function function);

  const FunctionRegistry& functions() const { return functions_; }
  // Null for a plain function.
  const Form* form_of(const Function& function) const;
  // The type that all of a lenient function's values have; empty if unknown.
  std::string_view result_type(const Function& function) const;

 private:
  FunctionRegistry functions_;
  std::map<std::string, Form, std::less<>> forms_;
  std::map<std::string, std::string_view, std::less<>> result_types_;
};

const Library& library();

// One that only the binder calls.
FunctionPtr internal_function(std::string name, Function function);
// A function of SQL's under another description.
Function shared_function(FunctionInfo info, std::string_view sql_name);

// Each family, in a file of its own.
void add_logic(Library& library);
void add_numbers(Library& library);
void add_strings(Library& library);
void add_matching(Library& library);
void add_conversions(Library& library);
void add_encodings(Library& library);
void add_dates(Library& library);
void add_collections(Library& library);
void add_lambdas(Library& library);
void add_schema(Library& library);
void add_aggregates(Library& library);
void add_window_functions(Library& library);

}  // namespace penstock::dataflow
