#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/guard/contents.h"

namespace penstock::server {

// Gives a flow's parameters their values. A sensitive one is filled in as a placeholder, which only `fill_secrets`
// replaces, so its value can get nowhere but into a secret option that sends it where it was meant to go.
class ParameterFiller {
 public:
  struct Declared : flow::ParameterConfig {
    flow::Text name;
    const ParameterValue* given = nullptr;  // Null unless it counts.
    std::string problem;                    // Why what was set does not.
    std::set<std::string> destinations;     // Of the options seen so far.

    std::optional<std::string> value() const;
  };

  explicit ParameterFiller(const std::vector<ParameterValue>& values) : values_(values) {}

  // Those to substitute.
  std::vector<flow::Parameter> declare(const flow::Item& declarations);
  // For the complete options of a stage. A parameter that is unset, or bound elsewhere, leaves an incomplete text.
  void fill_secrets(flow::Item& options, const flow::Form& form, flow::Secrets& secrets);
  // Only notes where they would go.
  void note_destinations(flow::Item& options, const flow::Form& form);
  // Throws if the text holds a sensitive parameter.
  static void require_no_secret(const flow::Text& text);

  const std::vector<Declared>& declared() const { return declared_; }
  // As they stand once all stages are filled. The value of a sensitive one is blanked.
  std::vector<flow::Parameter> parameters() const;

 private:
  Declared* find_sensitive(const flow::Text& text);

  const std::vector<ParameterValue>& values_;
  std::vector<Declared> declared_;
  std::map<std::string, size_t> by_placeholder_;
};

}  // namespace penstock::server
