#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "flow/fields.h"

namespace penstock::flow {

struct SourceTraits {
  std::string place;  // For people.
  Liveness liveness = Liveness::bounded;
  std::string risk;           // What a crash can lose or repeat, if the source cannot be read again.
  bool has_messages = false;  // Its rows have the attributes of messages, not those of files.
  // If set, turns the stage's rows into those that its options speak of.
  std::function<void()> parse;
};

// What every type of input has.
struct InputOptions : DeclaredFields {
  bool reference = false;
  std::optional<Expression> timestamp_by;

  template <class Input>
  static Options<Input> add_input_options(Options<Input> options) {
    return add_field_options(std::move(options),
                             "Fields to convert, by name or nested path. A row in which one does not fit is rejected.")
        .add("reference", &InputOptions::reference, "Makes it a table that streams are joined to, held in memory.")
        .by_default("false")
        .add("timestamp_by", &InputOptions::timestamp_by,
             "Each row's event time. Without it, its arrival if the input is live, else the start of the run.");
  }

  // Makes the source's rows the stage's.
  void add_source(Lowering& stage, std::unique_ptr<Source> source, SourceTraits traits) const;
};

}  // namespace penstock::flow
