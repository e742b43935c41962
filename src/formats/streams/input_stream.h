#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/file_system.h"
#include "formats/streams/compression.h"

namespace penstock {

// Reads a file from start to end as decoders want it: decompressed and, if it is text, in UTF-8 with line feeds.
// Memory does not grow with what the bytes expand to. Damage throws an Error that names the file.
class InputStream {
 public:
  struct Options {
    Compression compression = Compression::none;
    bool is_text = false;
    std::string encoding;  // Of text with no byte-order mark; empty for UTF-8.
    // If set, it is asked whenever the file gives no bytes, and true makes that a pause instead of the end.
    std::function<bool()> may_grow;
  };
  class Layer;

  // Reads the first bytes. The file outlives the stream, and is read by offset unless `is_stream`.
  InputStream(File& file, bool is_stream, const std::string& name, const Options& options);
  ~InputStream();

  // Whether the bytes are the file's own, so that they could as well be read from there.
  bool is_verbatim() const { return verbatim_; }
  // Fills `into` unless the bytes end or pause first, and returns the count.
  size_t read(std::span<char> into);
  // After a read that fell short: whether that was for good.
  bool ended() const;
  // Before any read: passes this many bytes, which means reading them unless they are the file's own. Throws if there
  // are fewer.
  void skip(uint64_t count);
  // Writes all that is left, and returns its size.
  uint64_t copy_to(File& out);
  // Of the file's own bytes.
  uint64_t bytes_taken() const { return taken_; }

 private:
  // These return false while a pause leaves too few bytes to go by.
  bool add_text_layers();
  bool choose_encoding();
  bool choose_line_ends();

  std::string name_;
  std::string encoding_;
  bool is_stream_;
  bool knows_encoding_;
  bool knows_line_ends_;
  uint64_t taken_ = 0;
  std::unique_ptr<Layer> top_;
  bool verbatim_ = true;
};

// Throws an authoring Error if text cannot be read from this encoding.
void check_encoding(const std::string& encoding);

}  // namespace penstock
