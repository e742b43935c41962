// Syslog messages, after RFC 5424 and RFC 3164.

#include <algorithm>
#include <array>

#include "data/nested.h"
#include "expr/calendar.h"
#include "expr/define.h"
#include "expr/parsers.h"
#include "expr/patterns/scan.h"
#include "expr/patterns/time_zone.h"
#include "expr/unlisted.h"

namespace penstock {
namespace {

constexpr auto field_names =
    std::to_array<std::string_view>({"priority", "facility", "severity", "version", "timestamp", "hostname", "appName",
                                     "procid", "messageid", "structuredData", "body"});

// Removes and returns what comes before the first of `ends`.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_token(std::string_view& text) {
  const std::string_view token = take_until(text, " ");
  take_text(text, " ");
  return token;
}

Value text_or_nil(std::string_view token) { return token.empty() || token == "-" ? Value() : Value::text(token); }

class SyslogParser {
 public:
  explicit SyslogParser(TimeZone zone) : zone_(zone) {}

  Value operator()(std::string_view text, Instant now, Workspace& out) {
    const std::optional<int> priority = take_text(text, "<") ? take_digits(text, 3) : std::nullopt;
    if (!priority || *priority > 191 || !take_text(text, ">")) {
      return Value::error("the text does not start with a syslog priority, such as <34>");
    }
    Message message;
    if (!(take_text(text, "1 ") ? read_5424(text, message, out.arena()) : read_3164(text, now.time, message))) {
      return Value::error("the text is not a syslog message after RFC 5424 or RFC 3164");
    }
    const std::array values = {Value::integer(*priority),
                               Value::integer(*priority / 8),
                               Value::integer(*priority % 8),
                               message.version,
                               message.time,
                               message.host,
                               message.app,
                               message.process,
                               message.id,
                               message.data,
                               message.body};
    for (size_t i = 0; i < values.size(); ++i) out.add(field_names[i], values[i]);
    return out.record();
  }

 private:
  struct Message {
    Value version, time, host, app, process, id, data, body;
  };

  bool read_5424(std::string_view text, Message& message, Arena& arena) {
    message.version = Value::integer(1);
    if (const std::string_view stamp = take_token(text); stamp != "-") {
      const std::optional<Time> time = parse_time(stamp);
      if (!time) return false;
      message.time = Value::time(*time);
    }
    for (Value* part : {&message.host, &message.app, &message.process, &message.id})
      *part = text_or_nil(take_token(text));
    if (!take_text(text, "-")) {
      bool whole = text.starts_with('[');
      while (whole && take_text(text, "[")) whole = read_element(text, arena);
      message.data = elements_.finish_record(arena);
      if (!whole) return false;
    }
    if (text.empty()) return true;
    if (!take_text(text, " ")) return false;
    take_text(text, byte_order_mark);
    message.body = Value::text(text);
    return true;
  }

  // `id name="value" ...]`
  bool read_element(std::string_view& text, Arena& arena) {
    const std::string_view id = take_until(text, " ]");
    bool whole = !id.empty();
    while (whole && take_text(text, " ")) {
      const std::string_view name = take_until(text, "= ]");
      whole = take_text(text, "=\"");
      unescaped_.clear();
      for (unescaped_.append(take_until(text, "\\\"")); take_text(text, "\\");
           unescaped_.append(take_until(text, "\\\""))) {
        const bool is_escape = !text.empty() && std::string_view("\\\"]").contains(text.front());
        unescaped_.put(is_escape ? text.front() : '\\');
        if (is_escape) text.remove_prefix(1);
      }
      whole = whole && take_text(text, "\"");
      parameters_.add(name, Value::text(unescaped_.view()));
    }
    elements_.add(id, parameters_.finish_record(arena));
    return whole && take_text(text, "]");
  }

  bool read_3164(std::string_view text, Time now, Message& message) const {
    // Many senders put an ISO 8601 time in the place of the original.
    const std::optional<Time> time =
        !text.empty() && is_digit(text.front()) ? parse_time(take_token(text)) : take_yearless_time(text, now);
    if (!time) return false;
    message.time = Value::time(*time);
    if (std::string_view rest = text; !take_token(rest).ends_with(':')) message.host = text_or_nil(take_token(text));

    std::string_view rest = text;
    const std::string_view tag = take_until(rest, " [:");
    const std::string_view process = take_text(rest, "[") ? take_until(rest, "] ") : std::string_view();
    take_text(rest, "]");
    if (take_text(rest, ":")) {
      take_text(rest, " ");
      message.app = text_or_nil(tag);
      message.process = text_or_nil(process);
      text = rest;
    }
    message.body = Value::text(text);
    return true;
  }

  // `Dec 31 23:59:58 `
  std::optional<Time> take_yearless_time(std::string_view& text, Time now) const {
    const auto* month =
        std::ranges::find_if(month_names, [&](std::string_view name) { return take_word(text, name.substr(0, 3)); });
    if (month == month_names.end()) return std::nullopt;
    CivilTime civil{.month = static_cast<int>(month - month_names.begin()) + 1};
    if (text.starts_with("  ")) text.remove_prefix(1);
    for (const auto& [before, part] :
         {std::pair{" ", &civil.day}, {" ", &civil.hour}, {":", &civil.minute}, {":", &civil.second}}) {
      const std::optional<int> number = take_text(text, before) ? take_digits(text, 2) : std::nullopt;
      if (!number) return std::nullopt;
      *part = *number;
    }
    if (!take_text(text, " ")) return std::nullopt;
    // The last 29 February can lie eight years back.
    const int this_year = to_civil(now).year;
    for (civil.year = this_year + 1; civil.year >= this_year - 8; --civil.year) {
      const std::optional<Time> reading = from_civil(civil);
      if (!reading || *reading > now + 2 * one_day) continue;
      if (const Time time = zone_.from_wall_clock(*reading); time >= 0 && time <= now + one_day) return time;
    }
    return std::nullopt;
  }

  TimeZone zone_;
  NestedBuilder elements_;
  NestedBuilder parameters_;
  Buffer unescaped_{""};
};

}  // namespace

RecordParser make_syslog_parser(const std::string& zone) {
  return {unlisted("$parse_syslog", define({}, SyslogParser(zone.empty() ? TimeZone() : TimeZone(zone)))),
          {field_names.begin(), field_names.end()}};
}

}  // namespace penstock
