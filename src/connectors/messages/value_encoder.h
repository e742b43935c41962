#pragma once

#include <memory>
#include <string>

#include "connectors/messages/message.h"
#include "connectors/messages/payload.h"
#include "data/batch.h"
#include "data/row_shape.h"
#include "runtime/connector.h"

namespace penstock {

// Binary as it is, none for NULL, and anything else as text.
MaybeBytes bytes_of(Value value, Arena& arena);

// Makes the value of one message after another. For one thread.
class ValueEncoder {
 public:
  virtual ~ValueEncoder() = default;
  // Appends to the value, and perhaps to the packed headers. Returns the reason to reject the row instead, or nothing.
  virtual std::string encode(const Batch& batch, Row row, Buffer& value, Buffer& headers) = 0;
};

// What an output's encoders share. It outlives them, as the arguments that it was made with outlive it.
class ValueFormat {
 public:
  virtual ~ValueFormat() = default;
  // Any thread may call it.
  virtual std::unique_ptr<ValueEncoder> make_encoder(const RowShape& shape) = 0;
};

// For JSON, CSV and text.
std::unique_ptr<ValueFormat> textual_values(const PayloadFormat& format);
// Throws if a schema that is known beforehand cannot be had or registered.
std::unique_ptr<ValueFormat> avro_values(const PayloadFormat& format, const Surroundings& surroundings);

}  // namespace penstock
