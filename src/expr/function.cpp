#include "expr/function.h"

#include <cctype>
#include <utility>

#include "base/text.h"

namespace penstock {

void FunctionRegistry::add(Function function) {
  function.name = function.info.signature.substr(0, function.info.signature.find('('));
  function.family = family_;
  const auto added = std::make_shared<const Function>(std::move(function));
  by_name_[fold_name(added->name)] = added;
  if (std::isalpha(static_cast<unsigned char>(added->name.front())) != 0) callable_.push_back(added);
}

FunctionPtr FunctionRegistry::find(std::string_view name) const {
  const auto found = by_name_.find(fold_name(name));
  return found == by_name_.end() ? nullptr : found->second;
}

}  // namespace penstock
