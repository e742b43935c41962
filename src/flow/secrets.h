#pragma once

#include <string>
#include <vector>

#include "flow/document.h"
#include "runtime/job.h"

namespace penstock::flow {

// Keeps the values of sensitive parameters out of all that is shown.
class Secrets {
 public:
  void add(std::string value);
  // Any message about this text is replaced by `instead`, since a parser may quote any piece of it.
  void shield(Text& text, Diagnostic instead);

  std::string conceal(std::string text) const;
  Diagnostic conceal(Diagnostic diagnostic) const;
  Error conceal(const Error& error) const;
  void conceal(RunReport& report) const;
  // Renames the columns of fields that a shielded text asked for.
  void conceal_field_names(Plan& plan) const;

  // Calls `action`, concealing what it throws.
  template <class Action>
  decltype(auto) guard(Action&& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw conceal(error);
    }
  }

 private:
  struct Shield {
    Location code;
    Diagnostic instead;
  };

  std::vector<std::string> values_;  // Longest first, as one may hold another.
  std::vector<Shield> shields_;
};

// For a stage whose options hold a secret: rewords its formulas, whose text is given as the reason for a rejected row.
void conceal_formula_texts(Plan& plan, StageId stage);
// Blanks the stage's constants too, which leaves the plan fit only to be shown.
void conceal_constants(Plan& plan, StageId stage);

}  // namespace penstock::flow
