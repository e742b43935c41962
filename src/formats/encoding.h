#pragma once

#include <memory>
#include <optional>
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
  // Comes before `append`. The size of the first rows whose values the file can hold; `refusal` says why not the next.
  virtual size_t admit(const HeaderPtr& /*header*/, std::string_view rows) { return rows.size(); }
  virtual std::string refusal() const { return {}; }
  // Whole rows that share a header; there may be none. They need not fit, if `rewrite` is used afterwards.
  virtual void append(const HeaderPtr& header, std::string_view rows, File& out) = 0;
  virtual void finish(File& /*out*/) {}
  // The size so far before compression, if it is not the number of bytes written.
  virtual std::optional<uint64_t> plain_size() const { return std::nullopt; }

  // The fields that the file has so far, and then those of `header` that it lacks.
  virtual HeaderPtr header_with(const HeaderPtr& header) { return header; }
  // After `finish`: whether rows came that did not fit, so that the file must be written again from what it holds.
  virtual bool needs_rewrite() const { return false; }
  // With types, it may also be called when it is not needed, and then copies.
  virtual void rewrite(File& /*written*/, File& /*out*/) {}
};

class OutputFormat {
 public:
  virtual ~OutputFormat() = default;
  // Whether rows come with a header.
  virtual bool has_header() const = 0;
  // Whether that also tells of their types, so that they cannot go without the one they came with, and a file may need
  // rewriting even if all its rows fit.
  virtual bool has_types() const { return false; }
  virtual std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const = 0;
  virtual std::unique_ptr<FileEncoder> make_file_encoder() const = 0;
  // Does work that file encoders have put off, such as compressing. Any thread may call it at any time.
  virtual void work_off_backlog() const {}
};

}  // namespace penstock
