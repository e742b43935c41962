#pragma once

#include <functional>
#include <string>
#include <vector>

#include "flow/options.h"

namespace penstock::flow {

class Lowering;

enum class Role : uint8_t { input, step, output };

// "input", "step" or "output".
std::string_view role_name(Role role);

// How many stages one reads from.
struct Arity {
  size_t least = 1;
  size_t most = 1;
};
inline constexpr size_t any_number = SIZE_MAX;

// The headings under which an editor offers stages.
namespace groups {
inline constexpr std::string_view storage = "Storage";
inline constexpr std::string_view streams = "Streams";
inline constexpr std::string_view rows = "Row modifiers";
inline constexpr std::string_view schema = "Schema modifiers";
inline constexpr std::string_view aggregates = "Aggregates";
inline constexpr std::string_view branches = "Multiple inputs and outputs";
inline constexpr std::string_view sql = "SQL";
}  // namespace groups

struct StageInfo {
  Role role = Role::step;
  std::string name;
  std::string description;
  std::string example;  // The stage's options as YAML. The reference prints it, and a test checks it.
  Arity from;
  bool watches = false;  // It reads what the stages in `from` reject, not what they yield.
  // If set, `NAME://REST` on the command line is a stage of this type. This adds the options that REST stands for.
  void (*read_url)(const Text& rest, Item& options) = nullptr;
  std::string_view title;  // For people.
  std::string_view group;
};

struct StageType : StageInfo {
  using Lower = std::function<void(Lowering&)>;

  std::function<Form()> form;
  // Checks a stage's options, and returns what adds it to a plan.
  std::function<Lower(const Item& options)> parse;
};

// `Config` has a static `info()` and `options()`, and `lower(Lowering&) const`.
template <class Config>
StageType describe_stage() {
  return {Config::info(), &Codec<Config>::form, [](const Item& options) -> StageType::Lower {
            return [config = Codec<Config>::read(options)](Lowering& stage) { config.lower(stage); };
          }};
}

// In the order of the reference page.
const std::vector<StageType>& stage_types();

}  // namespace penstock::flow
