#pragma once

#include <absl/container/flat_hash_set.h>

#include <span>
#include <vector>

#include "connectors/messages/message_input.h"
#include "data/nested.h"

namespace penstock {

struct RowOrigin {
  const Message* message = nullptr;
  uint32_t place = 0;  // Among the rows of that message.
};

// Fills the columns that tell of rows' messages, not of their values. For one thread.
class EnvelopeColumns {
 public:
  explicit EnvelopeColumns(const Scan& scan);

  // What rows that lack a field of this name get from their message instead, if anything.
  static std::optional<Attribute> stand_in_for(std::string_view field);

  void fill(Batch& batch, const MessagePartition& partition, std::span<const RowOrigin> origins);
  // All of them, named by `attribute_key`. They last until the next call.
  std::span<const Field> attributes_of(const MessagePartition& partition, const Message& message);

 private:
  struct Wanted {
    ColumnId column;
    Attribute attribute;
    bool is_stand_in;
  };

  Value value_of(Attribute attribute, const MessagePartition& partition, const Message& message, Arena& arena);
  Value record_of(std::string_view headers, Arena& arena);

  std::vector<Wanted> wanted_;
  std::vector<MessageHeader> headers_;
  absl::flat_hash_set<std::string_view> names_;
  NestedBuilder record_;
  std::vector<Field> attributes_;
  Arena arena_;
};

}  // namespace penstock
