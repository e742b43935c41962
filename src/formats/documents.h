#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

// Decoding many small documents that each stand alone, such as the values of messages.
namespace penstock {

// For one thread. It keeps what it learns of their form from call to call.
class DocumentDecoder {
 public:
  virtual ~DocumentDecoder() = default;
  // None is empty. They lie in order in one padded buffer, each followed by a NUL. `document_at` tells from the
  // position of a row or a reject which it is in. A bad one is rejected, never thrown. The caller flushes.
  virtual void decode(std::span<const std::string_view> documents, DecodeTarget& target) = 0;
  // While it rejects one of a document's several records: that record's format.
  virtual RecordFormat format() const { return {}; }
};

inline constexpr int document_position_bits = 44;

inline size_t document_at(Position position) { return position >> document_position_bits; }
inline void start_document(DecodeTarget& target, size_t index, std::string_view bytes, int bits_per_byte = 0) {
  target.start_chunk(bytes.data(), Position{index} << document_position_bits, bits_per_byte);
}

// The request outlives these decoders.
std::unique_ptr<DocumentDecoder> json_documents(const DecodeRequest& request);
// Each is one row, however many lines it has.
std::unique_ptr<DocumentDecoder> text_documents(const DecodeRequest& request);
// If they have no header, `columns` are their fields' names, if those are known.
std::unique_ptr<DocumentDecoder> csv_documents(const FormatOptions& options, const std::vector<std::string>& columns,
                                               const DecodeRequest& request);
// Each is a container.
std::unique_ptr<DocumentDecoder> avro_documents(const FormatOptions& options, const DecodeRequest& request);

// What decoders call a document.
inline constexpr const char* document_name = "the message";
// What a decoder threw for a whole document, as the reason to reject it.
std::string reason_from(const Error& error);

}  // namespace penstock
