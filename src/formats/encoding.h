#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/file_system.h"
#include "data/batch.h"
#include "data/row_assembler.h"
#include "data/row_shape.h"

namespace penstock {

using HeaderPtr = std::shared_ptr<const Header>;

// Turns rows into bytes that do not depend on the rows around them. For one thread.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;
  virtual void encode(const Batch& batch, Row row, Buffer& out) = 0;
  // The fields of the row encoded last, if files of this format need to know them; else null.
  virtual const HeaderPtr& header() const = 0;
};

// Lays encoded rows out as one file.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;
  // Whether rows with these fields can follow without the file's start having to change.
  virtual bool fits(const HeaderPtr& /*header*/) { return true; }
  // Whole rows that share a header; there may be none. They need not fit, if `rewrite` is used afterwards.
  virtual void append(const HeaderPtr& header, std::string_view rows, File& out) = 0;
  virtual void finish(File& /*out*/) {}

  // The fields that the file has so far, and then those of `header` that it lacks.
  virtual HeaderPtr header_with(const HeaderPtr& header) { return header; }
  // After `finish`: whether rows came that did not fit, so that the file must be written again from what it holds.
  virtual bool needs_rewrite() const { return false; }
  virtual void rewrite(File& /*written*/, File& /*out*/) {}
};

class OutputFormat {
 public:
  virtual ~OutputFormat() = default;
  // Whether rows come with a header.
  virtual bool has_header() const = 0;
  virtual std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const = 0;
  virtual std::unique_ptr<FileEncoder> make_file_encoder() const = 0;
};

}  // namespace penstock
