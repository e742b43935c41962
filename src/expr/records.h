#pragma once

#include <string>
#include <vector>

#include "expr/function.h"

// Functions that reshape records, for steps. Names match in any case.
namespace penstock {

// Of a record and a value: the record with the value at `path`. Records on the way are made if they are missing.
FunctionPtr make_field_setter(std::vector<std::string> path);
// The same, but a record that has nothing there stays as it is.
FunctionPtr make_field_replacer(std::vector<std::string> path);
// Of a record: the record without what lies at `path`.
FunctionPtr make_field_remover(std::vector<std::string> path);
// The same, but the path also leads through each element of an array.
FunctionPtr make_elementwise_remover(std::vector<std::string> path);
// Of a record: the record with what lies at `path` under another name, which replaces any field that had it.
FunctionPtr make_field_renamer(std::vector<std::string> path, std::string name);

// Of a record and a separator: its fields, with those of inner records in their place under joined names.
FunctionPtr flatten_function();
// Of an array of records: all their fields, as one record.
FunctionPtr merge_function();
// Of names and values in turn: a record.
FunctionPtr record_function();

}  // namespace penstock
