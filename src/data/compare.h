#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "data/value.h"

// How values compare, sort and group. None of these takes an error or a raw row.
namespace penstock {

// SQL's `<` and its kin, for values that are not NULL. Text meeting a number or time is converted to one, and a cell
// acts as what it spells. Unordered when the two cannot be compared.
std::partial_ordering compare(Value a, Value b);

// SQL's `=`, for values that are not NULL. Two texts or cells are equal only letter for letter.
bool equal(Value a, Value b);
// Equal values have equal hashes, in every run.
uint64_t equality_hash(Value value);

// The total order of sorting: NULL, numbers, times, text, arrays, records, binary. A cell sorts as what it spells, and
// a decimal that is no bigint as the nearest real.
std::weak_ordering sort_order(Value a, Value b);
// Appends bytes that `memcmp` orders in the same way. No key is the start of another.
void append_sort_key(Buffer& key, Value value, bool descending = false);

// Appends bytes that are the same for values of one group: numbers by value, text and cells by their letters.
void append_group_key(Buffer& key, Value value);

// The same in every run, so that saved state can depend on it.
uint64_t hash_bytes(std::string_view bytes, uint64_t seed = 0);

}  // namespace penstock
