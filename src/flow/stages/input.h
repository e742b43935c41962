#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "flow/fields.h"

namespace penstock::flow {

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
             "Each row's event time. Without it, the time the run started.");
  }

  // Makes the source's rows the stage's. `place` names it for people.
  void add_source(Lowering& stage, std::unique_ptr<Source> source, std::string place) const;
};

}  // namespace penstock::flow
