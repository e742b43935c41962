#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "data/batch.h"

namespace penstock {

// Computes one call for the rows of a batch. Each thread has its own, so it may keep scratch state.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // Sets `out[row]` for each of `rows`.
  virtual void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) = 0;
};

// What is known of a call before any row is.
struct CallSite {
  std::vector<std::optional<Value>> constants;  // For each argument, its value if that is the same in every row.
  Limits limits;
};

struct FunctionInfo {
  // With its parameters, as the reference shows it: "LEFT(text, count)". A name that is not a word, or starts with
  // `$`, cannot be called by name.
  std::string signature;
  std::string description;
  // A SQL expression, and its value as JSON. The reference prints them, and a test runs them.
  std::string example;
  std::string example_result;
  // The first argument is a bare word, such as a date part, which the function receives as constant text.
  bool keyword_first = false;
  // The same arguments may give another result, so a call is never computed ahead of its rows.
  bool varies = false;
};

struct Function {
  std::string name;
  std::string family;
  FunctionInfo info;
  size_t min_arguments = 0;
  size_t max_arguments = 0;
  // Throws an authoring Error if the constant arguments can never work.
  std::function<std::unique_ptr<Kernel>(const CallSite&)> make_kernel;
};

using FunctionPtr = std::shared_ptr<const Function>;

class FunctionRegistry {
 public:
  // Functions added from now on are listed under this heading.
  void start_family(std::string family) { family_ = std::move(family); }
  // Fills in the name and family. See expr/define.h for the usual way to make a function.
  void add(Function function);

  // Ignores case. Null if there is none.
  FunctionPtr find(std::string_view name) const;
  // Those that users can call by name, in the order added.
  const std::vector<FunctionPtr>& callable() const { return callable_; }

 private:
  std::string family_;
  std::map<std::string, FunctionPtr, std::less<>> by_name_;
  std::vector<FunctionPtr> callable_;
};

const FunctionRegistry& builtin_functions();

}  // namespace penstock
