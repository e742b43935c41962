#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "operators/operator.h"
#include "runtime/sort/sorter.h"

namespace penstock {

// Keyed state is split into this many groups whatever the number of threads, so that results do not depend on that.
inline constexpr unsigned key_groups = 64;

// An Exchange while it runs: the rows gathered for it, and then the results of its operator.
class Gathering {
 public:
  Gathering(Exchange exchange, SortSpace& space);

  const Exchange& exchange() const { return exchange_; }
  bool keyed() const { return !exchange_.partition_by.empty(); }

  // Adds rows of an intake's values, or the combiner's, to a block. `key` is scratch. Any thread may call these.
  void pack(const Batch& values, size_t intake, Buffer& key, SortBlock& block) const;
  // Starts the row, leaving its payload to the caller.
  void begin_row(const Batch& values, Row row, size_t intake, Buffer& key, SortBlock& block) const;
  // The same for what the operator of a key group emits.
  void pack_results(const Batch& results, uint8_t group, Buffer& key, SortBlock& block) const;

  // Takes the rows of a block from `pack`.
  void add(SortBlock& block);
  // Whether no more rows are wanted.
  bool satisfied() const { return wanted_ == 0; }

  Sorter& gathered() { return *gathered_; }
  Sorter& results() { return results_ ? *results_ : *gathered_; }
  // These free the memory and files of rows that have been passed on.
  void drop_gathered() { gathered_.reset(); }
  void drop_results() { (results_ ? results_ : gathered_).reset(); }

 private:
  Exchange exchange_;
  std::atomic<uint64_t> wanted_;
  std::unique_ptr<Sorter> gathered_;
  std::unique_ptr<Sorter> results_;
};

// Adds packed rows, of `width` values each, to a builder that has room for them.
void unpack_rows(std::span<const std::string_view> payloads, size_t width, BatchBuilder& builder);

}  // namespace penstock
